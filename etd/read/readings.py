"""What every layout turns a file into, before any reading is interpreted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from etd.read.quality.account import Tally

NO_DAY = np.iinfo(np.int32).min
KEY_SEPARATOR = "\x1f"
"""A series is named by its meter's id, or by id, channel and serial number joined with this."""


def constant(value: Any, rows: int) -> np.ndarray:
    """A column of one value, which takes no memory and no disk."""
    return np.broadcast_to(value, rows)


def is_constant(column: np.ndarray) -> bool:
    return column.strides == (0,) and len(column) > 0


def compact(column: np.ndarray) -> np.ndarray:
    """A constant column as one value that broadcasts, so that arithmetic on it is free."""
    return column[:1] if is_constant(column) else column


def _join(columns: list[np.ndarray]) -> np.ndarray:
    if all(is_constant(column) and column[0] == columns[0][0] for column in columns):
        return constant(columns[0][0], sum(map(len, columns)))
    return np.concatenate(columns)


@dataclass(frozen=True)
class Columns:
    """Arrays of one length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: np.ndarray | slice) -> Self:
        if isinstance(rows, slice):
            return replace(self, **{name: column[rows] for name, column in vars(self).items()})
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        taken = {
            name: constant(column[0], len(rows)) if is_constant(column) else column[rows]
            for name, column in vars(self).items()
        }
        return replace(self, **taken)

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        filled = [piece for piece in pieces if len(piece)] or pieces[:1]
        if len(filled) == 1:
            return filled[0]
        return cls(*(_join([getattr(p, column.name) for p in filled]) for column in fields(cls)))


@dataclass(frozen=True)
class Readings(Columns):
    series: np.ndarray
    """One meter's one channel."""
    stamp_s: np.ndarray
    """Seconds since 1970 on the local clock."""
    value: np.ndarray
    """kWh, or kW."""
    length_s: np.ndarray
    """The time covered from the stamp on, or 0 if the file does not say."""
    rows: np.ndarray
    """How many of the raw files' readings this one stands for."""
    step_s: np.ndarray
    """The meter's interval, or 0 until it is measured."""
    meaning: np.ndarray
    file: np.ndarray

    @classmethod
    def of(
        cls,
        series: Any,
        stamp_s: np.ndarray,
        value: np.ndarray,
        length_s: Any = 0,
        rows: Any = 1,
        step_s: Any = 0,
    ) -> Self:
        """Any column but the stamps and values may be a single number."""
        given = (series, length_s, rows, step_s, 0, 0)
        series, *rest = (constant(np.asarray(column, np.int32), len(value)) for column in given)
        return cls(series, stamp_s, value, *rest)


@dataclass(frozen=True)
class Meaning:
    """What a column's numbers and stamps stand for. None leaves it to the data."""

    column: str
    is_power: bool = False
    is_register: bool | None = False
    may_be_register: bool = False
    """Whether the header hints at a register, so that a few rising values prove one."""
    stamps: str | None = "start"
    is_utc: bool = False
    is_dataset: bool = False


@dataclass(frozen=True)
class FactRows:
    """What rows say about their meters."""

    keys: np.ndarray
    labels: np.ndarray | None = None
    inspection_days: np.ndarray | None = None
    attributes: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)
    """Each attribute's distinct texts, and every row's position among them."""


@dataclass
class Batch:
    """One block of a file. Series and facts point into `keys`."""

    keys: list[str]
    tally: Tally = field(default_factory=Tally)
    readings: list[tuple[Meaning, Readings]] = field(default_factory=list)
    facts: FactRows | None = None
    are_meters: np.ndarray | bool = True
    """False for keys that are only named, as in a table of labels."""


@dataclass
class Understood:
    """A table that a layout has recognised."""

    descriptions: list[dict[str, Any]]
    batches: Iterator[Batch]
    has_readings: bool = True
    timezone: str | None = None
    is_dataset: bool = False
