"""What every layout turns a file into, before any reading is interpreted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from etd.read.arrays import Texts
from etd.read.tally import Tally

NO_DAY = np.iinfo(np.int32).min
ACTUAL, ESTIMATE, CANCELLED = range(3)
_KEY_SEPARATOR = "\x1f"


def series_key(meter_id: str, channel: str = "", serial: str = "") -> str:
    """The name of a series: the readings of one channel of one device at one meter id."""
    return _KEY_SEPARATOR.join((meter_id, channel, serial)) if channel or serial else meter_id


def split_key(key: str) -> list[str]:
    """The meter id, channel and serial number."""
    return key.split(_KEY_SEPARATOR) if _KEY_SEPARATOR in key else [key, "", ""]


def constant(value: Any, rows: int) -> np.ndarray:
    """A column of one value, which takes no memory and no disk."""
    return np.broadcast_to(value, rows)


def is_constant(column: np.ndarray) -> bool:
    return column.strides == (0,) and len(column) > 0


def compact(column: np.ndarray) -> np.ndarray:
    """A constant column as one value that broadcasts, so that arithmetic on it is free."""
    return column[:1] if is_constant(column) else column


def relabel(column: np.ndarray, new_of_old: np.ndarray) -> np.ndarray:
    return constant(new_of_old.take(compact(column)), len(column))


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
    """The number of the series. See `series_key`."""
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
    read_type: np.ndarray
    """ACTUAL, ESTIMATE or CANCELLED."""
    revision: np.ndarray
    """Of two readings for one time, the one with the higher number replaces the other."""
    meaning: np.ndarray
    file: np.ndarray

    @classmethod
    def of(cls, series: Any, stamp_s: np.ndarray, value: np.ndarray, **others: Any) -> Self:
        """Any column but the stamps and values may be one number. `rows` is 1, and the rest 0."""
        given = {column.name: 0 for column in fields(cls)[3:]} | {"series": series, "rows": 1}
        columns = {
            name: constant(
                np.asarray(cells, np.int64 if name == "revision" else np.int32), len(value)
            )
            for name, cells in (given | others).items()
        }
        return cls(stamp_s=stamp_s, value=value, **columns)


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
    is_newest_first: bool = False
    has_months: bool = False
    """Whether each reading's step is the length of its own bill."""
    is_export: bool = False
    is_dataset: bool = False


@dataclass(frozen=True)
class DetailRows:
    """What rows say about their meters: labels, inspections, attributes and events."""

    keys: np.ndarray
    labels: np.ndarray | None = None
    inspection_days: np.ndarray | None = None
    """Days since 1970, or NO_DAY."""
    ends_record: bool = False
    """Whether the readings end at that day, whatever the inspection found."""
    attributes: dict[str, Texts] = field(default_factory=dict)
    events: Texts | None = None
    event_s: np.ndarray | None = None


@dataclass(frozen=True)
class FactRows:
    """Dated facts: what bills, or days of readings, say besides their energy."""

    keys: np.ndarray
    days: np.ndarray
    columns: dict[str, np.ndarray | Texts]


@dataclass
class Batch:
    """One block of a file. The series of readings, details and facts point into `keys`."""

    keys: list[str]
    tally: Tally = field(default_factory=Tally)
    readings: list[tuple[Meaning, Readings]] = field(default_factory=list)
    details: DetailRows | None = None
    facts: FactRows | None = None
    are_meters: np.ndarray | bool = True
    """False for keys that are only named, as in a table of labels."""
    offsets: np.ndarray | None = None
    """Rows of an instant, and the UTC offset that a stamp showed then."""


@dataclass
class ParsedTable:
    """A table that a layout has recognised."""

    place: str
    """Its file, and its sheet, for messages."""
    descriptions: list[dict[str, Any]]
    batches: Iterator[Batch]
    tally: Tally
    """What the layout found, and the options that it followed, before any batch was read."""
    has_readings: bool = True
    timezone: str | None = None
    is_dataset: bool = False
    stored: Any = None
    """For a dataset that can be served as it lies: the `StoredDataset`."""
    differences: Callable[[str, int], dict[str, list[str]]] | None = None
    """For a meter and stamp with several rows: the columns in which they differ, and the cells."""
