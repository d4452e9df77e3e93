"""Dated facts: the columns that may vary between a meter's bills or readings."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from etd.read.arrays import Texts, distinct, distinct_rows, run_starts
from etd.read.cells import names
from etd.read.cells.numbers import AmbiguousNumberError, is_number, parse_numbers
from etd.read.columns import choose
from etd.read.columns.details import DetailColumns, attribute_name
from etd.read.files.table import Block
from etd.read.readings import FactRows

# Beside readings finer than a day, a column with more values than this is another measurement.
_MAX_CODES = 12


@dataclass(frozen=True)
class FactColumns:
    details: DetailColumns
    texts: list[int]
    numbers: list[int]
    serial: int | None
    decimal: str | None
    is_billing: bool
    """Whether each row is a bill or a day, and so a fact of its own."""

    @property
    def wanted(self) -> list[int]:
        return self.texts + self.numbers

    def describe(self) -> dict[str, str]:
        varying = choose.without(self.wanted, self.details.attributes)
        return {"dated facts": choose.listed(self.details.table, varying)} if varying else {}

    def _numbers(self, block: Block, column: int) -> np.ndarray | Texts:
        try:
            values = parse_numbers(
                block.columns[column], self.decimal, self.details.table.delimiter
            )
        except AmbiguousNumberError:
            return distinct(block.columns[column])
        return np.where(np.isfinite(values), values, np.nan)

    def read(self, block: Block) -> dict[str, np.ndarray | Texts]:
        table = self.details.table
        cells: dict[str, np.ndarray | Texts] = {}
        cells |= {attribute_name(table, c): self._numbers(block, c) for c in self.numbers}
        cells |= {attribute_name(table, c): self.details.texts(block, c) for c in self.texts}
        if self.serial is not None:
            cells["serial"] = distinct(block.columns[self.serial])
        return cells

    def rows(self, every_row: FactRows, is_kept: np.ndarray) -> FactRows | None:
        """The kept rows. Of readings finer than a day, one for each day's different cells."""
        if not every_row.columns:
            return None
        rows = np.flatnonzero(is_kept)
        if not self.is_billing:
            codes = [c[1] if isinstance(c, tuple) else c for c in every_row.columns.values()]
            keys = [column[rows] for column in (every_row.keys, every_row.days, *codes)]
            starts = run_starts(*keys)
            rows = rows[starts[np.sort(distinct_rows(*(key[starts] for key in keys))[0])]]
        columns = {
            name: (cells[0], cells[1][rows]) if isinstance(cells, tuple) else cells[rows]
            for name, cells in every_row.columns.items()
        }
        return FactRows(every_row.keys[rows], every_row.days[rows], columns)


def fact_columns(
    details: DetailColumns,
    spare: Collection[int],
    *,
    serial: int | None,
    decimal: str | None,
    is_billing: bool,
) -> FactColumns:
    """The candidates. Those that never vary within a meter are dropped once all is read."""
    table = details.table

    def is_fact(column: int) -> bool:
        name = table.names[column]
        if not name or choose.holds_dates(table, column):
            return False
        is_measured = names.unit_in(name) or names.has(names.NOT_ELECTRICITY, name)
        is_code = choose.variety(table, column) <= _MAX_CODES and not names.has(names.TIME, name)
        return is_billing or (is_code and not is_measured)

    def is_amount(column: int) -> bool:
        is_code = names.has(names.CODE, table.names[column])
        return is_billing and not is_code and choose.always(table, column, is_number)

    unrelated = (names.ROW_NUMBER, names.ABOUT_INSPECTION)
    taken = details.roles + [c for kind in unrelated for c in choose.named(table, kind, spare)]
    candidates = list(filter(is_fact, choose.without(spare, taken)))
    numbers = list(filter(is_amount, candidates))
    texts = choose.without(candidates, numbers)
    return FactColumns(details, texts, numbers, serial, decimal, is_billing)
