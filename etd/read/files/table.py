"""A table in any container: its names, its first rows, and its blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa

from etd.errors import EtdError
from etd.read.arrays import distinct, text_array, to_arrow
from etd.read.files.inputs import InputFile
from etd.read.limits import MAX_COLUMNS

Result = TypeVar("Result")
SAMPLE_ROWS = 400


@dataclass
class Block:
    columns: dict[int, pa.Array]
    lines: np.ndarray
    """Each row's line in the file."""
    ragged: list[tuple[int, list[str]]] = field(default_factory=list)
    """The line and cells of each row that does not fit the header."""

    def __len__(self) -> int:
        return len(self.lines)

    def filter(self, is_kept: np.ndarray) -> "Block":
        mask = to_arrow(is_kept.view(np.uint8)).cast(pa.bool_())
        columns = {column: array.filter(mask) for column, array in self.columns.items()}
        return Block(columns, self.lines[is_kept], self.ragged)

    @classmethod
    def of_rows(cls, rows: Sequence[list[str]], lines: Sequence[int], width: int) -> "Block":
        columns = {column: text_array([row[column] for row in rows]) for column in range(width)}
        return cls(columns, np.array(lines, int))


class CellTable(ABC):
    file: InputFile
    names: list[str]
    sample: list[list[str]]
    """The first filled rows as clean text, each as wide as the header."""
    sheet = ""
    title: Sequence[str] = ()
    """The filled cells above the header."""
    delimiter = ","

    @abstractmethod
    def map_blocks(
        self, columns: Sequence[int], work: Callable[[Block], Result], is_logger: bool = False
    ) -> Iterator[Result]:
        """Run `work`, perhaps on several threads, on each block of rows in turn.

        `is_logger` says that the columns are the first two: a stamp and a number.
        """

    def timezone(self, column: int) -> str | None:
        """The zone that the container itself gives a column."""
        return None

    def texts(self, column: int) -> list[str]:
        """A column's filled cells in the sample."""
        return [row[column] for row in self.sample if row[column]]

    def all_texts(self, column: int) -> set[str]:
        """A column's distinct filled cells, from one more pass over the whole table."""
        blocks = self.map_blocks([column], lambda block: distinct(block.columns[column])[0])
        return {text for texts in blocks for text in texts if text}

    @cached_property
    def sample_block(self) -> Block:
        return Block.of_rows(self.sample, [0] * len(self.sample), len(self.names))

    def name(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def error(self, cause: object, line: int | None = None) -> EtdError:
        return EtdError(f"{self.place(line, str(self.file))}: {cause}")

    def ask(self, doubt: str, *options: str, line: int | None = None) -> EtdError:
        """The one way to ask: what the file leaves open, and each option that would settle it."""
        return self.error(f"{doubt}. Settle it with {' or '.join(options)}.", line)

    def place(self, line: int | None = None, file: str = "") -> str:
        """Where something is, for a message."""
        parts = (
            file or self.file.name,
            self.sheet and f"sheet {self.sheet}",
            line and f"line {line}",
        )
        return ", ".join(str(part) for part in parts if part)

    def misfit(self, cells: list[str]) -> str:
        return f"has {len(cells)} cells, but the header has {len(self.names)}"

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.error(f"has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
