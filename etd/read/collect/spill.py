"""Readings wait on disk, and come back a few whole meters at a time."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import run_starts
from etd.read.readings import Columns, Readings, compact, constant, is_constant

PART_ROWS = 1_000_000
# A meter with too many readings for one part is cut into windows of time.
WINDOW_S = 8 * DAY_S
Stored = TypeVar("Stored", bound=Columns)


@dataclass(frozen=True)
class Shelved(Generic[Stored]):
    kind: type[Stored]
    rows: int
    places: list[tuple[int, np.dtype] | np.generic]
    """For each column, its offset and type, or its one value."""


class Shelf:
    """Columns in a temporary file that has no name, so that no crash can leave it behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def put(self, columns: Stored, over: Shelved[Stored] | None = None) -> Shelved[Stored]:
        """Store columns, perhaps in the place of the same rows in another order."""
        places: list[tuple[int, np.dtype] | np.generic] = []
        for at, column in enumerate(vars(columns).values()):
            if is_constant(column):
                places.append(column[0])
                continue
            old = over.places[at] if over else None
            offset = (
                self._file.seek(old[0])
                if isinstance(old, tuple)
                else self._file.seek(0, os.SEEK_END)
            )
            self._file.write(np.ascontiguousarray(column).data)
            places.append((offset, column.dtype))
        return Shelved(type(columns), len(columns), places)

    def get(self, shelved: Shelved[Stored], first: int = 0, end: int | None = None) -> Stored:
        rows = (shelved.rows if end is None else end) - first
        columns = []
        for place in shelved.places:
            if isinstance(place, tuple):
                columns.append(np.empty(rows, place[1]))
                self._file.seek(place[0] + first * place[1].itemsize)
                self._file.readinto(columns[-1].data)
            else:
                columns.append(constant(place, rows))
        return shelved.kind(*columns)


def relabel(column: np.ndarray, new_of_old: np.ndarray) -> np.ndarray:
    return constant(new_of_old[compact(column)], len(column))


class Spill:
    """Takes readings in any order. After `arrange`, gives them in the order of the meters."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._runs: list[Shelved[Readings]] = []
        self._slices: dict[int, list[tuple[Shelved[Readings], int, int]]] = {}

    def add(self, readings: Readings) -> None:
        # Every permitted year fits 32 bits.
        narrow = replace(readings, stamp_s=readings.stamp_s.astype(np.uint32))
        self._runs.append(self._shelf.put(narrow))

    def arrange(
        self, series_of_key: np.ndarray, meter_of_key: np.ndarray, rows_of_meter: np.ndarray
    ) -> None:
        """Cut the meters into groups of about PART_ROWS readings, and sort each run by group."""
        is_huge = rows_of_meter > 2 * PART_ROWS
        starts = run_starts(
            (np.cumsum(rows_of_meter) - rows_of_meter) // PART_ROWS, np.cumsum(is_huge)
        )
        group_of_meter = np.searchsorted(starts, np.arange(len(rows_of_meter)), "right")
        group_of_key, is_huge_key = group_of_meter[meter_of_key], is_huge[meter_of_key]
        self._series_of_key = series_of_key
        for run in self._runs:
            if len(starts) == 1 and not is_huge.any():
                self._slices.setdefault(0, []).append((run, 0, run.rows))
                continue
            readings = self._shelf.get(run)
            keys = compact(readings.series)
            part = group_of_key[keys] << 16
            if is_huge_key[keys].any():
                part = part + is_huge_key[keys] * (readings.stamp_s // WINDOW_S)
            if (part[1:] < part[:-1]).any():
                order = np.argsort(part, kind="stable")
                part = part[order]
                self._shelf.put(readings.take(order), over=run)
            firsts = run_starts(part)
            for first, end in zip(firsts, [*firsts[1:], run.rows], strict=True):
                self._slices.setdefault(int(part[first]), []).append((run, int(first), int(end)))

    def groups(self) -> list[list[int]]:
        """The parts that make up each group of meters."""
        groups: dict[int, list[int]] = {}
        for part in sorted(self._slices):
            groups.setdefault(part >> 16, []).append(part)
        return list(groups.values())

    def parts(self, numbers: list[int]) -> Iterator[Readings]:
        """Readings sorted by series and stamp, and otherwise in the order that they came."""
        for number in numbers:
            readings = Readings.join([self._shelf.get(*where) for where in self._slices[number]])
            series = relabel(readings.series, self._series_of_key)
            readings = replace(readings, series=series, stamp_s=readings.stamp_s.astype(np.int64))
            key = (compact(series).astype(np.int64) << 32) | readings.stamp_s
            is_sorted = (key[1:] >= key[:-1]).all()
            yield readings if is_sorted else readings.take(np.argsort(key, kind="stable"))
