"""The columns that say when a row's readings were taken."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etd.clock import DAY_S, to_local
from etd.read.arrays import distinct, distinct_rows, map_distinct, run_starts, text_array, to_arrow
from etd.read.cells import names
from etd.read.cells.dates import DateOrderError, parse_clock, parse_clock_range, split_period
from etd.read.cells.stamps import (
    NO_OFFSET,
    NO_TIME,
    Stamps,
    parse_times_of_day,
    read_stamps,
    settle_date_order,
    time_of_day,
    within_years,
)
from etd.read.columns import choose
from etd.read.columns.slots import slot_starts
from etd.read.files.table import Block, CellTable
from etd.read.options import ReadOptions

OFFSET_RESOLUTION_S = 900
# In 09:00-10:00 the second time is a UTC offset, unless it keeps changing.
_DASHED = re.compile(r"( \d\d?:\d\d)-(\d\d?:\d\d)$")


class LocalTimes(NamedTuple):
    seconds: np.ndarray
    """Since 1970 on the local clock, or NO_TIME."""
    is_utc: bool = False
    """Whether they are left in UTC for want of a zone."""
    offsets: np.ndarray | None = None
    """Without a zone, rows of an instant and the offset shown then, which tell of clock changes."""


def local_times(stamps: Stamps, timezone: str | None) -> LocalTimes:
    """Stamps with a UTC offset go to the zone or, without one, keep the clock that they show."""
    seconds = within_years(stamps.seconds)
    if not len(seconds) or stamps.offset_s.max() == NO_OFFSET:
        return LocalTimes(seconds)
    has_offset = (stamps.offset_s != NO_OFFSET) & (seconds != NO_TIME)
    utc_s, offset_s = (seconds - stamps.offset_s)[has_offset], stamps.offset_s[has_offset]
    if timezone:
        seconds = seconds.copy()
        seconds[has_offset] = to_local(utc_s, timezone)
        return LocalTimes(seconds)
    instants = utc_s - utc_s % OFFSET_RESOLUTION_S
    rows = run_starts(instants, offset_s)
    rows = rows[distinct_rows(instants[rows], offset_s[rows])[0]]
    return LocalTimes(seconds, not offset_s.any(), np.stack([instants[rows], offset_s[rows]], 1))


def _period_end(cells: pa.Array, end: int) -> pa.Array:
    """The first (0) or second (1) stamp of cells such as 'A to B'."""
    texts, positions = distinct(cells)
    ends = [(split_period(_DASHED.sub(r"\1 - \2", text)) or (text, ""))[end] for text in texts]
    return text_array(ends).take(to_arrow(positions))


def _holds_periods(table: CellTable, column: int) -> bool:
    ends = {match[2] for text in table.texts(column) if (match := _DASHED.search(text))}
    return len(ends) > 3 or choose.mostly(table, column, split_period)


def date_order(table: CellTable, column: int, options: ReadOptions) -> str:
    if options.date_order:
        return options.date_order
    texts = table.texts(column)
    if texts and all(re.match(r"\d{4}", text) for text in texts):
        return "ymd"
    blocks = table.map_blocks([column], lambda block: block.columns[column])
    if _holds_periods(table, column):
        blocks = (pa.concat_arrays([_period_end(b, 0), _period_end(b, 1)]) for b in blocks)
    try:
        return settle_date_order(blocks)
    except DateOrderError as error:
        raise table.error(error) from None


@dataclass(frozen=True)
class TimeColumns:
    table: CellTable
    date: list[int]
    """One column, or year, month and perhaps day."""
    order: str
    timezone: str | None
    clock: int | None = None
    period_end: int | None = None
    """If each cell holds a period: 0 to read its start, and 1 to read its end."""
    slot_s: int = 0
    """If the clock column numbers the day's slots from 1: their length."""
    midnight_ends_day: bool = False
    """Whether 00:00 stands for 24:00 of the date that it is written with."""

    @property
    def wanted(self) -> list[int]:
        return self.date if self.clock is None else [*self.date, self.clock]

    @property
    def name(self) -> str:
        return " + ".join(self.table.name(column) for column in self.wanted)

    def sample_s(self) -> np.ndarray:
        return self.read(self.table.sample_block).seconds

    @property
    def has_times_of_day(self) -> bool:
        seconds = self.sample_s()
        return bool((seconds[seconds != NO_TIME] % DAY_S).any())

    def read(self, block: Block) -> LocalTimes:
        dates = block.columns[self.date[0]]
        if len(self.date) > 1:
            parts = [pc.utf8_trim_whitespace(block.columns[c].cast(pa.string())) for c in self.date]
            dates = pc.binary_join_element_wise(*parts, "-")
        if self.period_end is not None:
            dates = _period_end(dates, self.period_end)
        seconds, offset_s = read_stamps(dates, self.order)
        if self.clock is not None and self.slot_s:
            return LocalTimes(self._slot_ends(within_years(seconds), block.columns[self.clock]))
        if self.clock is not None:
            clock_s, offset_s = parse_times_of_day(block.columns[self.clock])
            seconds = np.where(np.minimum(seconds, clock_s) == NO_TIME, NO_TIME, seconds + clock_s)
        if self.midnight_ends_day:
            seconds = seconds + np.where((seconds % DAY_S == 0) & (seconds != NO_TIME), DAY_S, 0)
        if choose.named(self.table, names.UTC, self.wanted):
            offset_s = np.where(offset_s == NO_OFFSET, 0, offset_s)
        times = local_times(Stamps(seconds, offset_s), self.timezone)
        if times.is_utc and (is_bare := (offset_s == NO_OFFSET) & (seconds != NO_TIME)).any():
            doubt, line = "this stamp has no UTC offset, but others do", block.lines[is_bare][0]
            raise self.table.ask(doubt, "--timezone and its zone", line=line)
        return times

    def _slot_ends(self, day_s: np.ndarray, cells: pa.Array) -> np.ndarray:
        numbers = map_distinct(cells, _slot_number)
        days, day_of_row = np.unique(day_s, return_inverse=True)
        slots_of_day = np.zeros(len(days), np.int64)
        np.maximum.at(slots_of_day, day_of_row, numbers)
        start_s = slot_starts(
            self.table,
            self.timezone,
            day_s=day_s,
            since_midnight_s=(numbers - 1) * self.slot_s,
            filled_s=slots_of_day[day_of_row] * self.slot_s,
        )
        return np.where(start_s == NO_TIME, NO_TIME, start_s + self.slot_s)


def _slot_number(text: str) -> int:
    """The number in '7' or '07:00', or -1."""
    match = re.fullmatch(r"(\d{1,3})(:00(:00)?|\.0)?", text, re.ASCII)
    return int(match[1]) if match else -1


def _slot_length_s(table: CellTable, column: int) -> int:
    """The slots' length if the column counts each day's slots from 1, or else 0."""
    if not choose.always(table, column, lambda text: _slot_number(text) > 0):
        return 0
    numbers = set(map(_slot_number, table.all_texts(column))) - {-1}
    if min(numbers, default=0) == 0:
        return 0
    is_hours = ":" in table.texts(column)[0] or names.has(names.HOUR, table.names[column])
    for slots in (24,) if is_hours else (24, 48, 96, 144, 288):
        if max(numbers) in (slots, slots + slots // 24):
            return DAY_S // slots
    return 0


def _counts_up_again(table: CellTable, column: int) -> bool:
    """Whether a column goes 1, 2, 3... and then starts again, as the slots of each day do."""
    if any(names.has(part, table.names[column]) for part in (names.MONTH, names.DAY, *names.IDS)):
        return False
    steps = np.diff([_slot_number(text) for text in table.texts(column)])
    return len(steps) > 24 and np.mean(steps == 1) > 0.9 and bool((steps < -20).any())


def _holds_times_of_day(table: CellTable, column: int) -> bool:
    name = table.names[column]
    if choose.mostly(table, column, lambda t: parse_clock(t) or parse_clock_range(t) is not None):
        return True
    if names.has(names.SLOT, name) or _counts_up_again(table, column):
        return bool(_slot_length_s(table, column)) or names.has(names.HOUR, name)
    is_named = names.has(names.HOUR, name) or names.has(names.CLOCK, name)
    return is_named and choose.mostly(table, column, time_of_day)


def dated_columns(table: CellTable, among: Collection[int]) -> list[int]:
    """Columns of dates that may belong to readings, unlike an inspection's or a contract's."""
    others = choose.without(among, choose.named(table, names.OTHER_TIME, among))
    return [column for column in others if choose.holds_dates(table, column)]


def _period_starts(table: CellTable, dated: list[int]) -> list[int]:
    """The first of two columns, if each of its cells is where the row above ended."""
    if len(dated) != 2:
        return []
    starts, ends = (table.texts(column) for column in dated)
    follows = sum(start == end for start, end in zip(starts[1:], ends, strict=False))
    is_period = follows > len(starts) / 2 and starts != ends and choose.variety(table, dated[0]) > 2
    return dated[:1] if is_period else []


def _date_columns(table: CellTable, options: ReadOptions, among: Collection[int]) -> list[int]:
    dated = dated_columns(table, among)
    if asked := choose.several_by_option(table, options.time_column):
        if dates := [column for column in asked if not _holds_times_of_day(table, column)]:
            return dates
    elif dated and options.time_column:
        raise choose.absent(table, "--time-column", options.time_column)
    if dated:
        variety = {column: choose.variety(table, column) for column in dated}
        is_any_varied = max(variety.values()) > max(2, len(table.sample) / 2)
        best = choose.narrowed(
            dated,
            [column for column in dated if variety[column] > 1 and is_any_varied],
            choose.without(dated, choose.named(table, names.UTC, dated)),
            choose.named(table, names.START, dated),
            _period_starts(table, dated),
            choose.named(table, names.TIME, dated),
            [column for column in dated if choose.mostly(table, column, lambda text: ":" in text)],
            choose.named(table, names.END, dated),
        )
        choose.only_one(table, best, "the time of the reading", "--time-column")
        return best
    year, month, day = (choose.named(table, p, among) for p in (names.YEAR, names.MONTH, names.DAY))
    if year and month:
        return year[:1] + month[:1] + day[:1]
    # Readings whose stamps are unreadable must fail by line, not pass as a table of attributes.
    has_unit = any(names.unit_in(name) for name in table.names)
    return choose.named(table, names.PLAIN_TIME, among)[:1] if has_unit else []


def _with_clock(times: TimeColumns, options: ReadOptions, among: Collection[int]) -> TimeColumns:
    """Add the column with the time of day, if the dates have none of their own."""
    table = times.table
    clocks = [c for c in choose.without(among, times.date) if _holds_times_of_day(table, c)]
    if not clocks or times.has_times_of_day:
        return times
    is_end = choose.named(table, names.END, times.date)
    clock = choose.narrowed(
        clocks,
        choose.several_by_option(table, options.time_column),
        choose.without(clocks, choose.named(table, names.NOT_A_READING, clocks)),
        choose.named(table, names.END if is_end else names.START, clocks),
        choose.named(table, names.TIME, clocks),
    )[0]
    is_clock_start = options.stamps == "start" and names.has(names.HOUR, table.names[clock])
    return replace(times, clock=clock, slot_s=0 if is_clock_start else _slot_length_s(table, clock))


def _midnight_ends_day(seconds: np.ndarray) -> bool:
    """Whether the first 00:00 ends its own date, as in 23:00, 00:00, 01:00."""
    seconds = seconds[seconds != NO_TIME]
    midnights = np.flatnonzero(seconds % DAY_S == 0)
    if not len(midnights) or not midnights[0]:
        return False
    before_s, _, *after_s = seconds[midnights[0] - 1 :][:3] - seconds[midnights[0]]
    return bool(DAY_S - 3600 <= before_s < DAY_S) and all(later_s > DAY_S for later_s in after_s)


def one_date_column(table: CellTable, column: int, options: ReadOptions) -> TimeColumns:
    timezone = options.timezone or table.timezone(column)
    times = TimeColumns(table, [column], date_order(table, column, options), timezone)
    return replace(times, period_end=0) if _holds_periods(table, column) else times


def time_columns(
    table: CellTable, options: ReadOptions, among: Collection[int]
) -> TimeColumns | None:
    """The columns that date each row, if the table has any."""
    if not (date := _date_columns(table, options, among)):
        return None
    if len(date) == 1:
        times = one_date_column(table, date[0], options)
    else:
        times = TimeColumns(table, date, "ymd", options.timezone)
    return _with_clock(times, options, among)


def reading_times(
    table: CellTable, options: ReadOptions, among: Collection[int]
) -> TimeColumns | None:
    """`time_columns` for readings, which follow each other closely enough to show their habits."""
    times = time_columns(table, options, among)
    if times and not times.slot_s and _midnight_ends_day(times.sample_s()):
        return replace(times, midnight_ends_day=True)
    return times


def stamped_end(times: TimeColumns) -> str | None:
    """The end of its interval that each stamp marks, "start" or "end", if the table shows it."""
    table = times.table
    if times.slot_s:
        return "end"
    has_ranges = times.clock is not None and choose.mostly(
        table, times.clock, lambda text: parse_clock_range(text) is not None
    )
    starts = _period_starts(table, dated_columns(table, choose.every(table)))
    if has_ranges or times.period_end == 0 or starts == times.date:
        return "start"
    if choose.named(table, names.START, times.wanted):
        return "start"
    texts = [text for column in times.wanted for text in table.texts(column)]
    has_hour_24 = any(re.search(r"(^|[ T])24:00", text) for text in texts)
    is_end = times.midnight_ends_day or has_hour_24 or choose.named(table, names.END, times.wanted)
    return "end" if is_end else None


def is_newest_first(times: TimeColumns) -> bool:
    seconds = times.sample_s()
    return bool(np.sign(np.diff(seconds[seconds != NO_TIME])).sum() < 0)
