"""Meters by time, a bounded number of cells at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etd.clock import DAY_S
from etd.intervals import MIN_SEEN
from etd.meters import Meters
from etd.read.arrays import run_starts
from etd.read.collect.spill import Shelf, Shelved
from etd.read.collection import Collection
from etd.read.energy.grid import Intervals
from etd.read.readings import NO_DAY, Columns

CHUNK_CELLS = 20_000_000


@dataclass(frozen=True)
class _Cells(Columns):
    index: np.ndarray
    kwh: np.ndarray


@dataclass(frozen=True)
class _Group:
    meters: np.ndarray
    bounds: np.ndarray
    """Where each meter's cells start, and where the last one's end."""
    cells: Shelved[_Cells]


class MeterSource:
    def __init__(self, collection: Collection, shelf: Shelf) -> None:
        self._shelf, self._calendar = shelf, collection.calendar
        self._groups = [self._store(cells) for cells in collection.groups()]
        collection.require_readings()
        self.quality = collection.quality()
        self.interval = self._calendar.interval
        first, last = collection.index_range or (0, 0)
        per_day = max(1, DAY_S // self._calendar.interval_s)
        self._first = first // per_day * per_day
        self.columns = (last // per_day + 1) * per_day - self._first
        start = np.datetime64(int(self._calendar.start_s(np.array(self._first))), "s")
        self.start = start.astype("M8[M]" if self._calendar.is_monthly else "M8[D]")
        census = collection.census
        self._ids = np.array(census.ids[: census.meter_count], object)
        self._labels = census.facts.labels
        days = census.facts.inspection_days
        self._inspected_on = np.where(
            days == NO_DAY, np.datetime64("NaT", "D"), days.astype("M8[D]")
        )
        attributes = {name: found.column() for name, found in census.facts.attributes.items()}
        self._attributes = pd.DataFrame(attributes, index=range(len(census.ids)))

    def _store(self, cells: Intervals) -> _Group:
        kwh = cells.kwh
        if self._calendar.is_monthly:
            kwh = np.where(cells.seen >= MIN_SEEN, kwh / cells.seen, np.nan)
        starts = run_starts(cells.owner)
        stored = self._shelf.put(_Cells(cells.index.astype(np.uint32), kwh.astype(np.float32)))
        return _Group(cells.owner[starts], np.append(starts, len(cells)), stored)

    def __len__(self) -> int:
        return len(self._ids)

    def _kwh(self, first: int, end: int) -> np.ndarray:
        kwh = np.full((end - first, self.columns), np.nan, np.float32)
        for group in self._groups:
            low, high = np.searchsorted(group.meters, [first, end])
            if low < high:
                cells = self._shelf.get(group.cells, group.bounds[low], group.bounds[high])
                row_starts = (group.meters[low:high].astype(np.int64) - first) * self.columns
                offsets = np.repeat(row_starts - self._first, np.diff(group.bounds[low : high + 1]))
                kwh.reshape(-1)[offsets + cells.index] = cells.kwh
        return kwh

    def chunks(self, max_cells: int = CHUNK_CELLS) -> Iterator[Meters]:
        """Every meter once, in id order and on one calendar. A chunk has at least one meter."""
        size = max(1, max_cells // self.columns)
        for first in range(0, len(self), size):
            rows = slice(first, min(first + size, len(self)))
            yield Meters(
                self._ids[rows],
                self.start,
                self.interval,
                self._kwh(rows.start, rows.stop),
                self._labels[rows],
                self._attributes.iloc[rows].reset_index(drop=True),
                self._inspected_on[rows],
            )
