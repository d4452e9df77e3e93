"""The columns that say when a row's readings were taken."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etd.clock import DAY_S, FIRST_YEAR, LAST_YEAR, to_local
from etd.read.arrays import text_array
from etd.read.cells import columns, names
from etd.read.cells.dates import DateOrderError
from etd.read.cells.stamps import (
    NO_TIME,
    parse_times_of_day,
    read_stamps,
    settle_date_order,
    stamp_text,
)
from etd.read.files.table import Block, Table
from etd.read.options import ReadOptions

_FIRST_S, _END_S = np.array([str(FIRST_YEAR), str(LAST_YEAR + 1)], "M8[s]").astype(np.int64)
_DATE_PARTS = [
    re.compile(f"^({part})$") for part in ("year|ano|jahr", "month|mes|monat", "day|dia|tag")
]


def check_years(table: Table, block: Block | None, seconds: np.ndarray) -> None:
    if not seconds.size or (seconds.min() >= _FIRST_S and seconds.max() < _END_S):
        return
    is_outside = (seconds != NO_TIME) & ((seconds < _FIRST_S) | (seconds >= _END_S))
    for row in np.flatnonzero(is_outside)[:1]:
        raise table.error(
            f"the stamp {stamp_text(seconds[row])} is outside the years {FIRST_YEAR} to "
            f"{LAST_YEAR}. Correct or remove it.",
            block.lines[row] if block else None,
        )


def date_order(table: Table, column: int, options: ReadOptions) -> str:
    if options.date_order:
        return options.date_order
    texts = table.texts(column)
    if texts and all(re.match(r"\d{4}", text) for text in texts):
        return "ymd"
    try:
        return settle_date_order(table.map_blocks([column], lambda block: block.columns[column]))
    except DateOrderError as error:
        raise table.error(error) from None


@dataclass(frozen=True)
class TimeColumns:
    table: Table
    date: list[int]
    """One column, or year, month and perhaps day."""
    clock: int | None
    order: str
    timezone: str | None

    @property
    def wanted(self) -> list[int]:
        return self.date if self.clock is None else [*self.date, self.clock]

    @property
    def name(self) -> str:
        return " + ".join(self.table.name(column) for column in self.wanted)

    def sample(self) -> Block:
        cells = {c: text_array([row[c] for row in self.table.sample]) for c in self.wanted}
        return Block(cells, np.zeros(len(self.table.sample), int))

    def read(self, block: Block) -> tuple[np.ndarray, bool]:
        """Seconds on the local clock, and whether they are left in UTC for want of a zone."""
        dates = block.columns[self.date[0]]
        if len(self.date) > 1:
            parts = [pc.utf8_trim_whitespace(block.columns[c].cast(pa.string())) for c in self.date]
            dates = pc.binary_join_element_wise(*parts, "-")
        seconds, is_utc = read_stamps(dates, self.order)
        if self.clock is not None:
            clock_s, offset_s = parse_times_of_day(block.columns[self.clock])
            is_utc, is_known = offset_s != NO_TIME, np.minimum(seconds, clock_s) != NO_TIME
            seconds = np.where(is_known, seconds + clock_s - np.where(is_utc, offset_s, 0), NO_TIME)
        check_years(self.table, block, seconds)
        if not is_utc.any():
            return seconds, False
        is_utc = is_utc & (seconds != NO_TIME)
        if self.timezone:
            return np.where(is_utc, to_local(seconds, self.timezone), seconds), False
        for row in np.flatnonzero(~is_utc & (seconds != NO_TIME))[:1]:
            cause = "this stamp has no UTC offset, but others do. Give its zone with --timezone."
            raise self.table.error(cause, block.lines[row])
        return seconds, True


def dated_columns(table: Table, among: Collection[int]) -> list[int]:
    """Columns of dates that may belong to readings, unlike an inspection's or a contract's."""
    unrelated = columns.named(table, names.OTHER_TIME, among)
    return [c for c in among if c not in unrelated and columns.holds_dates(table, c)]


def _one_date_column(table: Table, dated: list[int]) -> int:
    narrowings = (
        columns.named(table, names.START, dated),
        columns.named(table, names.TIME, dated),
        [c for c in dated if columns.mostly(table, c, lambda text: ":" in text)],
        columns.named(table, names.END, dated),
    )
    for narrowed in narrowings:
        dated = [column for column in dated if column in narrowed] or dated
    if len(dated) > 1:
        raise table.error(
            f"{columns.listed(table, dated)} could each be the time of the reading. "
            "Choose with --time-column."
        )
    return dated[0]


def _date_columns(table: Table, options: ReadOptions, among: Collection[int]) -> list[int]:
    if (column := columns.chosen(table, options.time_column)) is not None:
        return [column]
    if dated := dated_columns(table, among):
        columns.required(table, options.time_column, "--time-column")
        return [_one_date_column(table, dated)]
    parts = [columns.named(table, part, among)[:1] for part in _DATE_PARTS]
    if parts[0] and parts[1]:
        return [column for part in parts for column in part]
    # Readings whose stamps are unreadable must fail by line, not pass as a table of attributes.
    has_unit = any(names.unit_in(name) for name in table.names)
    return columns.named(table, names.PLAIN_TIME, among)[:1] if has_unit else []


def time_columns(table: Table, options: ReadOptions, among: Collection[int]) -> TimeColumns | None:
    if not (date := _date_columns(table, options, among)):
        return None
    order = date_order(table, date[0], options) if len(date) == 1 else "ymd"
    times = TimeColumns(table, date, None, order, options.timezone or table.timezone(date[0]))
    clocks = [c for c in among if c not in date and columns.holds_clock_times(table, c)]
    if not clocks:
        return times
    seconds = times.read(times.sample())[0]
    if (seconds[seconds != NO_TIME] % DAY_S).any():
        return times
    best = columns.named(table, names.START, clocks) or columns.named(table, names.TIME, clocks)
    return replace(times, clock=(best or clocks)[0])
