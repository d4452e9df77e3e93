"""Labels, inspection dates and attributes: the columns that describe a meter as a whole."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from etd.clock import DAY_S
from etd.errors import EtdError
from etd.read.arrays import Texts, distinct, text_array
from etd.read.cells import codes, names
from etd.read.cells.numbers import MISSING_WORDS
from etd.read.cells.stamps import NO_TIME, parse_stamps
from etd.read.columns import choose
from etd.read.columns.times import TimeColumns, date_order, one_date_column
from etd.read.files.table import Block, CellTable
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.readings import NO_DAY, DetailRows

_UNKNOWN_LABEL = -1.0
_ACCOUNT_DATES = ("status_date", "move_in", "meter_exchange")


def attribute_name(table: CellTable, column: int) -> str:
    """The column's header, or etd's own name for an attribute that has a meaning."""
    for name, pattern in names.ACCOUNT_COLUMNS.items():
        if names.has(pattern, table.names[column]):
            is_first = choose.named(table, pattern, choose.every(table))[0] == column
            return name if is_first and name not in table.names else table.name(column)
    return table.name(column)


@dataclass(frozen=True)
class DetailColumns:
    table: CellTable
    codes: tuple[str, ...]
    label: int | None
    inspection: TimeColumns | None
    attributes: list[int]
    date_orders: dict[int, str]
    """The attributes that are dates, and how to read each."""
    ends_record: bool = False

    @property
    def roles(self) -> list[int]:
        """The columns of the label and the inspection's date."""
        label = [] if self.label is None else [self.label]
        return label + (self.inspection.wanted if self.inspection else [])

    @property
    def wanted(self) -> list[int]:
        return self.roles + self.attributes

    def describe(self) -> dict[str, str]:
        found = {} if self.label is None else {"label": self.table.name(self.label)}
        if self.inspection:
            found["inspection date"] = self.inspection.name
        if self.attributes:
            found["attributes"] = choose.listed(self.table, self.attributes)
        return found

    def without_varying(self, id_column: int | None) -> Self:
        """Where a meter has many rows, an attribute is a column that stays the same in them."""
        if id_column is None:
            return replace(self, attributes=[])
        table, meters = self.table, choose.variety(self.table, id_column)

        def is_steady(column: int) -> bool:
            name = table.names[column]
            is_account = attribute_name(table, column) in names.ACCOUNT_COLUMNS
            if not is_account and (names.has(names.ABOUT_READING, name) or names.unit_in(name)):
                return False
            pairs = {(row[id_column], row[column]) for row in table.sample if row[column]}
            return len(pairs) <= meters

        return replace(self, attributes=list(filter(is_steady, self.attributes)))

    def read(self, block: Block, keys: np.ndarray, is_meter: np.ndarray) -> DetailRows | None:
        if not self.wanted:
            return None
        labels = days = None
        if self.label is not None:
            labels = self._labels(block, self.label, is_meter)[is_meter]
        if self.inspection:
            days = self._days(block, self.inspection, is_meter)[is_meter]
        attributes = {}
        for column in self.attributes:
            texts, positions = self.texts(block, column)
            attributes[attribute_name(self.table, column)] = texts, positions[is_meter]
        return DetailRows(keys[is_meter], labels, days, self.ends_record, attributes)

    def texts(self, block: Block, column: int) -> Texts:
        """A column's cells, with dates as 2024-01-31 and statuses by etd's names."""
        texts, positions = distinct(block.columns[column])
        if column in self.date_orders:
            dates = parse_stamps(text_array(texts), self.date_orders[column]).view("M8[s]")
            spelled = np.datetime_as_string(dates, "D").tolist()
            texts = [
                text if new == "NaT" else new for text, new in zip(texts, spelled, strict=True)
            ]
        elif attribute_name(self.table, column) == "status":
            texts = [codes.name_of(text, codes.STATUSES, self.codes) or text for text in texts]
        return texts, positions

    def _label(self, text: str) -> float:
        outcome = codes.name_of(text, codes.OUTCOMES, self.codes)
        if outcome is None and text.lower() not in MISSING_WORDS:
            return _UNKNOWN_LABEL
        return {"theft": 1.0, "clean": 0.0}.get(outcome or "", np.nan)

    def _labels(self, block: Block, column: int, is_meter: np.ndarray) -> np.ndarray:
        texts, positions = distinct(block.columns[column])
        labels = np.array([self._label(text) for text in texts])[positions]
        unknown = np.flatnonzero((labels == _UNKNOWN_LABEL) & is_meter)
        if len(unknown):
            text = texts[positions[unknown[0]]][:40]
            raise self.table.ask(
                f"the label '{text}' under '{self.table.name(column)}' is not 1 (theft), "
                "0 (honest) or empty",
                f"--code '{text}=NAME', where NAME is one of {', '.join(codes.OUTCOMES)}",
                "--label-column if the labels are in another column",
                line=block.lines[unknown[0]],
            )
        return labels

    def _days(self, block: Block, dates: TimeColumns, is_meter: np.ndarray) -> np.ndarray:
        seconds = dates.read(block).seconds
        if not self.ends_record and (seconds == NO_TIME).any():
            # Without its date, a label would be learnt from readings that came after it.
            texts, positions = distinct(block.columns[dates.date[0]])
            is_filled = np.array([text.lower() not in MISSING_WORDS for text in texts])[positions]
            is_date = parse_stamps(block.columns[dates.date[0]], dates.order) != NO_TIME
            if (unread := np.flatnonzero(is_filled & ~is_date & is_meter)).size:
                cause = f"'{texts[positions[unread[0]]][:40]}' under '{dates.name}' is not a date."
                raise self.table.error(cause, block.lines[unread[0]])
        return np.where(seconds == NO_TIME, NO_DAY, seconds // DAY_S)


def label_column(
    table: CellTable, options: ReadOptions, among: Collection[int], is_per_meter: bool
) -> int | None:
    if options.label_column is not None:
        column = choose.by_option(table, options.label_column)
        return column if column in among else None
    found = choose.named(table, names.LABEL, among)
    if not found and is_per_meter:
        found = choose.named(table, names.METER_LABEL, among)
    return choose.only_one(table, found, "the label", "--label-column")


def inspection_column(table: CellTable, among: Collection[int]) -> int | None:
    named = choose.named(table, names.INSPECTION, among)
    return next((column for column in named if choose.holds_dates(table, column)), None)


def _date_orders(table: CellTable, options: ReadOptions, among: list[int]) -> dict[int, str]:
    """A column's own dates settle its order. Only a date that has a meaning is asked about."""
    orders = {}
    for column in (column for column in among if choose.holds_dates(table, column)):
        with contextlib.suppress(EtdError):
            orders[column] = date_order(table, column, DEFAULTS)
        has_meaning = attribute_name(table, column) in _ACCOUNT_DATES
        if column not in orders and (has_meaning or options.date_order):
            orders[column] = date_order(table, column, options)
    return orders


def detail_columns(
    table: CellTable, options: ReadOptions, spare: Collection[int], label: int | None
) -> DetailColumns:
    """Give a role to each column that the layout has no use for."""
    inspection = inspection_column(table, spare)
    taken = [label, inspection, *choose.named(table, names.ROW_NUMBER, spare)]
    # What a crew wrote down is known only after the visit, and would give the label away.
    taken += choose.named(table, names.ABOUT_INSPECTION, spare)
    attributes = choose.without(spare, taken)
    return DetailColumns(
        table,
        options.code,
        label,
        inspection=None if inspection is None else one_date_column(table, inspection, options),
        attributes=attributes,
        date_orders=_date_orders(table, options, attributes),
    )
