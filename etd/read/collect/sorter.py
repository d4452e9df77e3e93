"""An external sort: rows come in any order, and go out a few whole meters at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import run_starts
from etd.read.collect.scratch import ScratchFile, StoredRows
from etd.read.readings import Columns, compact, relabel

PART_ROWS = 1_000_000
# A meter with too many readings for one part is cut into windows of time.
WINDOW_S = 8 * DAY_S
_WINDOW_BITS = 16


@dataclass(frozen=True)
class MeterGroups:
    """Runs of meters with about PART_ROWS readings in each."""

    bounds: np.ndarray
    """Each group's first meter, and the end of the last group."""
    is_huge: np.ndarray
    """For each meter, whether it is a group of its own, in several parts."""

    @classmethod
    def of(cls, rows_of_meter: np.ndarray) -> "MeterGroups":
        is_huge = rows_of_meter > 2 * PART_ROWS
        rows_before = np.cumsum(rows_of_meter) - rows_of_meter
        starts = run_starts(rows_before // PART_ROWS, np.cumsum(is_huge))
        return cls(np.append(starts, len(rows_of_meter)), is_huge)

    def __len__(self) -> int:
        return len(self.bounds) - 1


@dataclass(frozen=True)
class _Keys(Columns):
    """The first column alone."""

    series: np.ndarray


class Sorter:
    """Takes `Columns` that have a `series` and a `stamp_s`. After `arrange`, gives them sorted."""

    def __init__(self, scratch: ScratchFile) -> None:
        self._scratch = scratch
        self._runs: list[StoredRows] = []
        self._slices: dict[int, dict[int, list[tuple[StoredRows, int, int]]]] = {}
        """For each group and window of time, the runs' rows that belong to it."""

    def add(self, rows: Any) -> None:
        # Every permitted year fits 32 bits.
        self._runs.append(self._scratch.put(replace(rows, stamp_s=rows.stamp_s.astype(np.uint32))))

    def arrange(
        self, groups: MeterGroups, meter_of_key: np.ndarray, series_of_key: np.ndarray
    ) -> None:
        """Sort each run by group, in its place. Rows name keys so far, and series from now on."""
        group_of_key = np.searchsorted(groups.bounds, meter_of_key, "right") - 1
        is_huge_key, self._series_of_key = groups.is_huge[meter_of_key], series_of_key
        for run in self._runs:
            keys = self._scratch.get(replace(run, kind=_Keys, places=run.places[:1])).series
            part = group_of_key[compact(keys)] << _WINDOW_BITS
            if is_huge_key.any():
                part = part + is_huge_key[keys] * (self._scratch.get(run).stamp_s // WINDOW_S)
            if (part[1:] < part[:-1]).any():
                order = np.argsort(part, kind="stable")
                part = part[order]
                self._scratch.put(self._scratch.get(run).take(order), over=run)
            firsts = run_starts(part).tolist()
            for first, end in zip(firsts, [*firsts[1:], run.rows], strict=True):
                group, window = divmod(int(part[first]), 1 << _WINDOW_BITS)
                windows = self._slices.setdefault(group, defaultdict(list))
                windows[window].append((run, first, end))

    def parts(self, group: int) -> Iterator[Any]:
        """A group's rows, sorted by series and stamp, and otherwise in the order that they came."""
        for _, slices in sorted(self._slices.get(group, {}).items()):
            rows = slices[0][0].kind.join([self._scratch.get(*where) for where in slices])
            series = relabel(rows.series, self._series_of_key)
            rows = replace(rows, series=series, stamp_s=rows.stamp_s.astype(np.int64))
            key = (compact(series).astype(np.int64) << 32) | rows.stamp_s
            is_sorted = (key[1:] >= key[:-1]).all()
            yield rows if is_sorted else rows.take(np.argsort(key, kind="stable"))
