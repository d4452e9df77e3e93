"""Labels, inspection dates and attributes: the columns that describe a meter."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import distinct
from etd.read.cells import columns, names
from etd.read.cells.numbers import MISSING_WORDS
from etd.read.cells.stamps import NO_TIME, parse_stamps
from etd.read.cells.times import check_years, date_order
from etd.read.files.table import Block, Table
from etd.read.options import ReadOptions
from etd.read.readings import NO_DAY, FactRows

_LABEL_OF = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "theft", "thief", "fraud"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "honest", "normal"), 0.0),
    **dict.fromkeys((*MISSING_WORDS, "unknown"), np.nan),
}


@dataclass(frozen=True)
class FactColumns:
    table: Table
    label: int | None
    inspection: int | None
    inspection_order: str
    attributes: list[int]

    @property
    def wanted(self) -> list[int]:
        return [c for c in (self.label, self.inspection, *self.attributes) if c is not None]

    def describe(self) -> dict[str, str]:
        roles = {"label": self.label, "inspection date": self.inspection}
        found = {role: self.table.name(c) for role, c in roles.items() if c is not None}
        if self.attributes:
            found["attributes"] = columns.listed(self.table, self.attributes)
        return found

    def without_varying(self, id_column: int | None) -> Self:
        """Where a meter has many rows, an attribute is a column that stays the same in them."""
        if id_column is None:
            return replace(self, attributes=[])
        rows = self.table.sample
        meters = len({row[id_column] for row in rows})
        unrelated = columns.named(self.table, names.ABOUT_READING, self.attributes)
        steady = [
            column
            for column in self.attributes
            if column not in unrelated
            and not names.unit_in(self.table.names[column])
            and len({(row[id_column], row[column]) for row in rows if row[column]}) <= meters
        ]
        return replace(self, attributes=steady)

    def read(self, block: Block, keys: np.ndarray, is_meter: np.ndarray) -> FactRows | None:
        if not self.wanted:
            return None
        labels = days = None
        if self.label is not None:
            labels = self._labels(block, self.label, is_meter)[is_meter]
        if self.inspection is not None:
            seconds = parse_stamps(block.columns[self.inspection], self.inspection_order)
            check_years(self.table, block, seconds)
            days = np.where(seconds == NO_TIME, NO_DAY, seconds // DAY_S)[is_meter]
        cells = {self.table.name(c): distinct(block.columns[c]) for c in self.attributes}
        attributes = {name: (texts, at[is_meter]) for name, (texts, at) in cells.items()}
        return FactRows(keys[is_meter], labels, days, attributes)

    def _labels(self, block: Block, column: int, is_meter: np.ndarray) -> np.ndarray:
        texts, positions = distinct(block.columns[column])
        labels = np.array([_LABEL_OF.get(text.lower(), -1.0) for text in texts])[positions]
        for row in np.flatnonzero((labels < 0) & is_meter)[:1]:
            raise self.table.error(
                f"the label '{texts[positions[row]][:40]}' under '{self.table.name(column)}' is "
                "not 1 (theft), 0 (honest) or empty. If the labels are in another column, name "
                "it with --label-column.",
                block.lines[row],
            )
        return labels


def label_column(
    table: Table, options: ReadOptions, among: Collection[int], is_per_meter: bool
) -> int | None:
    if options.label_column is not None:
        column = columns.chosen(table, options.label_column)
        return column if column in among else None
    found = columns.named(table, names.LABEL, among)
    if not found and is_per_meter:
        found = columns.named(table, names.METER_LABEL, among)
    if len(found) > 1:
        raise table.error(
            f"{columns.listed(table, found)} could each be the label. Choose with --label-column."
        )
    return found[0] if found else None


def fact_columns(
    table: Table, options: ReadOptions, spare: Collection[int], is_per_meter: bool
) -> FactColumns:
    """Give a role to each column that the layout has no use for."""
    label = label_column(table, options, spare, is_per_meter)
    inspection = columns.inspection_column(table, spare)
    order = "ymd" if inspection is None else date_order(table, inspection, options)
    taken = {label, inspection, *columns.named(table, names.ROW_NUMBER, spare)}
    return FactColumns(table, label, inspection, order, [c for c in spare if c not in taken])
