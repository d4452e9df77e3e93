"""Columns that wait on disk, so that memory does not grow with the number of readings."""

import os
import tempfile
import threading
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from etd.files import writing_to
from etd.read.readings import Columns, constant, is_constant

Stored = TypeVar("Stored", bound=Columns)


@dataclass(frozen=True)
class StoredRows(Generic[Stored]):
    """Where some columns lie in a `ScratchFile`."""

    kind: type[Stored]
    rows: int
    places: list[tuple[int, np.dtype] | np.generic]
    """For each column, its offset and the type of one row, or else its one value."""


class ScratchFile:
    """A temporary file that has no name, so that no crash can leave it behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._reading = threading.Lock()

    def close(self) -> None:
        self._file.close()

    def write(self, data: Any, offset: int | None = None) -> int:
        """Store bytes, by default at the end, and give their offset."""
        with writing_to(tempfile.gettempdir()):
            start = self._file.seek(0, os.SEEK_END) if offset is None else self._file.seek(offset)
            self._file.write(data)
            self._file.flush()
        return start

    def read(self, offset: int, size: int) -> bytes:
        with self._reading:
            self._file.seek(offset)
            return self._file.read(size)

    def put(self, columns: Stored, over: StoredRows[Stored] | None = None) -> StoredRows[Stored]:
        """Store columns, perhaps in the place of the same rows in another order."""
        places: list[tuple[int, np.dtype] | np.generic] = []
        for at, column in enumerate(vars(columns).values()):
            if is_constant(column):
                places.append(column[0])
                continue
            old = over.places[at] if over else None
            offset = self.write(
                np.ascontiguousarray(column), old[0] if isinstance(old, tuple) else None
            )
            places.append((offset, np.dtype((column.dtype, column.shape[1:]))))
        return StoredRows(type(columns), len(columns), places)

    def get(self, stored: StoredRows[Stored], first: int = 0, end: int | None = None) -> Stored:
        rows = (stored.rows if end is None else end) - first
        columns = []
        for place in stored.places:
            if isinstance(place, tuple):
                columns.append(np.empty(rows, place[1]))
                with self._reading:
                    self._file.seek(place[0] + first * place[1].itemsize)
                    self._file.readinto(columns[-1].data)
            else:
                columns.append(constant(place, rows))
        return stored.kind(*columns)
