"""Dated facts wait on disk, and come back as a table for each group of meters."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from etd.clock import DAY_S
from etd.read.arrays import Texts, distinct_rows, run_starts, text_array, to_arrow
from etd.read.cells.numbers import MISSING_WORDS
from etd.read.collect.scratch import ScratchFile
from etd.read.collect.sorter import MeterGroups, Sorter
from etd.read.readings import Columns, FactRows

OWN_TEXTS = {"read_type", "quality"}
OWN_COLUMNS = OWN_TEXTS | {
    "kwh",
    "days",
    "exported_kwh",
    "is_exchange",
    "old_register",
    "new_register",
    "register_fall_kwh",
    "register_gap_kwh",
    "register_mismatch_kwh",
}
"""The facts that etd names itself. They are kept even if they never vary."""
_EMPTY = -np.inf
"""Stands for NaN where cells are compared."""


class DerivedFact(NamedTuple):
    """Something that the readings themselves show, for some meters on some days."""

    name: str
    meters: np.ndarray
    days: np.ndarray
    values: np.ndarray
    combine: np.ufunc = np.add
    """What makes one value of several for a meter and day."""


@dataclass(frozen=True)
class _Rows(Columns):
    series: np.ndarray
    stamp_s: np.ndarray
    cells: np.ndarray
    """Rows by the columns met so far. A text is its number in its column's `code_of`."""

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        width = max(piece.cells.shape[1] for piece in pieces)
        return super().join(
            [replace(piece, cells=_widened(piece.cells, width)) for piece in pieces]
        )


def _widened(cells: np.ndarray, width: int) -> np.ndarray:
    more = width - cells.shape[1]
    return np.pad(cells, ((0, 0), (0, more)), constant_values=np.nan) if more else cells


@dataclass
class _Column:
    code_of: dict[str, int] | None
    """None for a column of numbers."""
    varies: bool
    cell_of_key: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Until the column is seen to vary: each key's one cell, or NaN."""

    def encode(self, cells: np.ndarray | Texts) -> np.ndarray:
        if isinstance(cells, np.ndarray) or self.code_of is None:
            return np.asarray(cells)
        code_of = self.code_of
        codes = [
            np.nan if text.lower() in MISSING_WORDS else code_of.setdefault(text, len(code_of))
            for text in cells[0]
        ]
        return np.array(codes, float)[cells[1]]

    def watch(self, keys: np.ndarray, cells: np.ndarray) -> None:
        if self.varies:
            return
        if (more := keys.max() + 1 - len(self.cell_of_key)) > 0:
            self.cell_of_key = np.pad(self.cell_of_key, (0, 2 * more), constant_values=np.nan)
        cells, is_new = np.where(np.isnan(cells), _EMPTY, cells), np.isnan(self.cell_of_key[keys])
        self.cell_of_key[keys[is_new]] = cells[is_new]
        self.varies = bool((self.cell_of_key[keys] != cells).any())

    def varies_within(self, meter_of_key: np.ndarray) -> bool:
        keys = np.flatnonzero(~np.isnan(self.cell_of_key))
        pairs = distinct_rows(meter_of_key[keys], self.cell_of_key[keys])[0]
        return self.varies or len(pairs) > len(np.unique(meter_of_key[keys]))


class FactStore:
    def __init__(self, scratch: ScratchFile) -> None:
        self._sorter = Sorter(scratch)
        self._columns: dict[str, _Column] = {}
        self._kept: dict[str, int] = {}
        """The position of each column that the result has."""
        self._texts: dict[str, pa.Array] = {}

    def _column(self, name: str, is_text: bool) -> str:
        """Text and numbers under one name, from different files, stay apart."""
        is_taken = name in OWN_COLUMNS and is_text != (name in OWN_TEXTS)
        if is_taken or name in ("meter", "meter_id", "date"):
            name = f"{name} (as given)"
        column = self._columns.setdefault(
            name, _Column({} if is_text else None, name in OWN_COLUMNS)
        )
        if (column.code_of is not None) == is_text:
            return name
        return self._column(f"{name} ({'text' if is_text else 'number'})", is_text)

    def add(self, keys: np.ndarray, rows: FactRows) -> None:
        if not len(keys):
            return
        given = {self._column(n, isinstance(c, tuple)): c for n, c in rows.columns.items()}
        cells = np.full((len(self._columns), len(keys)), np.nan)
        for at, (name, column) in enumerate(self._columns.items()):
            if name in given:
                cells[at] = column.encode(given[name])
                column.watch(keys, cells[at])
        self._sorter.add(_Rows(keys, rows.days * DAY_S, cells.T))

    def arrange(self, groups: MeterGroups, meter_of_key: np.ndarray, keeps_all: bool) -> None:
        """`keeps_all` keeps the columns that never vary too, for a join with other files."""
        for at, (name, column) in enumerate(self._columns.items()):
            if keeps_all or column.varies_within(meter_of_key):
                self._kept[name] = at
                if column.code_of is not None:
                    self._texts[name] = text_array(list(column.code_of))
        if self._kept:
            whole = replace(groups, is_huge=np.zeros_like(groups.is_huge))
            self._sorter.arrange(whole, meter_of_key, meter_of_key)

    def _stored(self, group: int) -> dict[str, np.ndarray]:
        """The group's rows, without those that overlapping exports repeat."""
        rows = next(self._sorter.parts(group), None)
        if rows is None:
            return {"meter": np.empty(0, np.int32), "date": np.empty(0, np.int64)}
        cells = _widened(rows.cells, len(self._columns)).T
        table = {"meter": rows.series, "date": rows.stamp_s // DAY_S}
        table |= {name: cells[at] for name, at in self._kept.items()}
        is_again = np.append(False, (np.diff(table["meter"]) == 0) & (np.diff(table["date"]) == 0))
        shared = np.flatnonzero(is_again | np.roll(is_again, -1))
        firsts = distinct_rows(*(np.nan_to_num(c[shared], nan=_EMPTY) for c in table.values()))[0]
        is_kept = np.ones(len(rows), bool)
        is_kept[np.delete(shared, firsts)] = False
        return {name: column[is_kept] for name, column in table.items()}

    def table(self, group: int, derived: list[DerivedFact]) -> pa.Table | None:
        """`meter`, `date` and the facts, sorted by the first two; or None if there are none."""
        table = _with_derived(_with_sequences(self._stored(group)), derived)
        if not len(table["meter"]):
            return None
        meters, days = table.pop("meter"), table.pop("date")
        arrays = {
            "meter": to_arrow(meters.astype(np.int32)),
            "date": to_arrow((days * DAY_S).view("M8[s]")),
        }
        for name, cells in sorted(table.items()):
            if name in self._texts:
                codes = pa.array(np.nan_to_num(cells).astype(np.int32), mask=np.isnan(cells))
                arrays[name] = self._texts[name].take(codes)
            else:
                arrays[name] = to_arrow(cells)
        return pa.table(arrays)


def _with_sequences(table: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add what shows from one bill to the next: a new device, or a jump in the register."""
    meters, days = table["meter"], table["date"]
    if "serial" not in table and "old_register" not in table:
        return table
    serials = np.nan_to_num(table.get("serial", np.zeros(len(meters))), nan=-1)
    order = np.lexsort((table.get("old_register", days), days, serials, meters))
    firsts = order[run_starts(meters[order], serials[order])]
    if "old_register" in table:
        gap_kwh = np.empty(len(meters))
        gap_kwh[order] = table["old_register"][order] - np.roll(table["new_register"][order], 1)
        gap_kwh[firsts] = np.nan
        table = table | {"register_gap_kwh": gap_kwh}
    if "serial" in table:
        is_later = days[firsts] > days[np.searchsorted(meters, meters[firsts])]
        is_exchange = table.get("is_exchange", np.full(len(meters), np.nan)).copy()
        is_exchange[firsts[is_later & (serials[firsts] >= 0)]] = 1
        table = table | {"is_exchange": is_exchange}
    return table


def _with_derived(
    table: dict[str, np.ndarray], derived: list[DerivedFact]
) -> dict[str, np.ndarray]:
    """Add each fact to its meter's first row of that day, which is made if there is none."""
    if not derived:
        return table

    def key(meters: np.ndarray, days: np.ndarray) -> np.ndarray:
        return meters.astype(np.int64) << 32 | days

    old = key(table["meter"], table["date"])
    new = np.setdiff1d(np.concatenate([key(fact.meters, fact.days) for fact in derived]), old)
    places = np.searchsorted(old, new)
    keys = np.insert(old, places, new)
    grown = {name: np.insert(cells.astype(float), places, np.nan) for name, cells in table.items()}
    for fact in derived:
        cells = grown.setdefault(fact.name, np.full(len(keys), np.nan))
        rows = np.searchsorted(keys, key(fact.meters, fact.days))
        cells[rows] = np.nan_to_num(cells[rows])
        fact.combine.at(cells, rows, fact.values)
    return grown | {"meter": keys >> 32, "date": keys & 0xFFFFFFFF}
