"""Headers in the middle of a table, below which the rows may measure something else."""

import numpy as np

from etd.read.arrays import distinct
from etd.read.cells import names
from etd.read.cells.names import Quantity
from etd.read.cells.numbers import GARBLED
from etd.read.columns.values import ValueColumns
from etd.read.files.table import Block, CellTable


class Sections:
    """Follows the headers of a report that lists energy delivered, and then energy received."""

    def __init__(self, table: CellTable, values: ValueColumns) -> None:
        self._column, self._quantity = values.columns[0], values.quantity
        self._header = table.names[self._column]
        self.may_change = bool(table.title) or names.has(names.IMPORT, self._header)
        """Whether a later header may name another quantity, so that blocks are read in order."""

    def _quantity_below(self, text: str) -> Quantity:
        """What the rows below a cell measure, or UNKNOWN if the cell is no header."""
        is_header = text == self._header or (self.may_change and names.has(names.VALUE, text))
        return max(names.quantity_in(text), Quantity.CONSUMPTION) if is_header else Quantity.UNKNOWN

    def read(
        self, block: Block, values: np.ndarray, is_undated: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The quantity of each row, or of them all, and the values with the headers emptied."""
        quantity = np.full(1, self._quantity)
        if not is_undated.any():
            return quantity, values
        texts, positions = distinct(block.columns[self._column])
        rows = np.flatnonzero(is_undated & (values[:, 0] == GARBLED))
        below = np.array([self._quantity_below(texts[at]) for at in positions[rows]], int)
        rows, below = rows[below > 0], below[below > 0]
        values = values.copy()
        values[rows] = np.nan
        if self.may_change and len(rows):
            section = np.searchsorted(rows, np.arange(len(block)), "right")
            quantity, self._quantity = np.append(quantity, below)[section], Quantity(below[-1])
        return quantity, values
