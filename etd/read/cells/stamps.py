"""Columns of stamps to seconds since 1970 on the meters' clock."""

import re
from collections.abc import Iterable
from typing import NamedTuple, SupportsInt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etd.clock import DAY_S, FIRST_YEAR, LAST_YEAR
from etd.read.arrays import distinct, to_numpy
from etd.read.cells.dates import (
    DOTTED_CLOCK,
    Clock,
    OrderVote,
    parse_clock,
    parse_clock_range,
    parse_date,
    split_hour,
)

NO_TIME = NO_OFFSET = np.iinfo(np.int64).min
_FIRST_S, _END_S = np.array([str(FIRST_YEAR), str(LAST_YEAR + 1)], "M8[s]").astype(np.int64)
_SPREADSHEET_1970 = 25_569
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


class Stamps(NamedTuple):
    seconds: np.ndarray
    """Since 1970 on the clock that each stamp shows, or NO_TIME."""
    offset_s: np.ndarray
    """How far that clock is ahead of UTC, or NO_OFFSET if the stamp does not say."""


def _lookup(values: Iterable[int | None], positions: np.ndarray) -> np.ndarray:
    return np.array([NO_TIME if value is None else value for value in values], np.int64)[positions]


def _utc_offsets(is_utc: np.ndarray | bool, rows: int) -> np.ndarray:
    return np.broadcast_to(np.where(is_utc, 0, NO_OFFSET), rows)


def _from_typed(column: pa.Array) -> Stamps:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    seconds, per_second = to_numpy(column, np.int64, NO_TIME), _PER_SECOND[column.type.unit]
    if per_second > 1:
        rounded = (seconds + per_second // 2) // per_second
        seconds = np.where(seconds == NO_TIME, NO_TIME, rounded) if column.null_count else rounded
    zone = column.type.tz
    if zone and (clock := parse_clock(f"0:00{zone}")) and (offset_s := clock.utc_offset_s):
        shown_s = np.where(seconds == NO_TIME, NO_TIME, seconds + offset_s)
        return Stamps(shown_s, np.full(len(seconds), offset_s))
    return Stamps(seconds, _utc_offsets(zone is not None, len(seconds)))


def _from_digits(text: str) -> tuple[int | None, bool]:
    """A stamp without separators: 202401310930, Unix time, or a spreadsheet's day number."""
    if compact := re.fullmatch(r"((?:19|20)\d{6})[T ]?(\d\d)(\d\d)(\d\d)?(Z)?", text, re.ASCII):
        day = parse_date(compact[1], "ymd")
        clock = parse_clock(f"{compact[2]}:{compact[3]}:{compact[4] or '00'}")
        return None if day is None or not clock else day * DAY_S + clock.seconds, bool(compact[5])
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text, re.ASCII):
        return round((float(text.replace(",", ".")) - _SPREADSHEET_1970) * DAY_S), False
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text, re.ASCII):
        return round(float(text) / (1000 if float(text) > 1e11 else 1)), True
    return None, False


def _halves(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Stamps cut at the first colon. Each half has few distinct values, even in a logger's file."""
    column = pc.ascii_trim(pc.fill_null(column, ""), ' "')
    if pc.any(pc.match_substring_regex(column.slice(0, 100), DOTTED_CLOCK)).as_py():
        column = pc.replace_substring_regex(column, DOTTED_CLOCK, r"\1\2:\3")
    parts = pc.split_pattern(column, ":", max_splits=1)
    offsets = to_numpy(parts.offsets, np.int32)
    tails = pa.array(offsets[:-1] + 1, mask=np.diff(offsets) < 2)
    return parts.values.take(offsets[:-1]), parts.values.take(tails)


def _from_text(column: pa.Array, order: str) -> Stamps:
    (heads, head_of), (tails, tail_of) = map(distinct, _halves(column))
    has_clock = np.array([bool(tail) for tail in tails])[tail_of]
    days, hours = zip(*map(split_hour, heads), strict=True)
    day = _lookup((parse_date(text, order) for text in days), head_of)
    hour = _lookup(hours, head_of)
    clocks = [parse_clock(f"0:{tail}") for tail in tails]
    rest = _lookup((clock and clock.seconds for clock in clocks), tail_of)
    offset = _lookup((clock and clock.utc_offset_s for clock in clocks), tail_of)
    is_twelve_hour = np.array([bool(clock and clock.is_twelve_hour) for clock in clocks])[tail_of]
    in_day = np.where(is_twelve_hour, hour % 12, hour) * 3600 + rest
    is_valid = (np.minimum(np.minimum(day, hour), rest) != NO_TIME) & (in_day <= DAY_S)
    is_valid &= ~is_twelve_hour | (hour <= 12)
    seconds = np.where(is_valid, day * DAY_S + in_day, NO_TIME)
    if has_clock.all():
        return Stamps(seconds, offset)
    bare = [
        _from_digits(text) if (date := parse_date(text, order)) is None else (date * DAY_S, False)
        for text in heads
    ]
    is_utc = np.array([utc for _, utc in bare])[head_of]
    return Stamps(
        np.where(has_clock, seconds, _lookup((stamp for stamp, _ in bare), head_of)),
        np.where(has_clock, offset, _utc_offsets(is_utc, len(seconds))),
    )


def _from_unix_time(column: pa.Array) -> Stamps:
    ticks = to_numpy(column.cast(pa.int64()), np.int64)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**9 * per_second <= int(ticks.min()) and int(ticks.max()) < 4 * 10**9 * per_second:
            return Stamps((ticks + per_second // 2) // per_second, _utc_offsets(True, len(ticks)))
    raise pa.ArrowInvalid("not Unix time")


def read_stamps(column: pa.Array, order: str) -> Stamps:
    """A column of dates or stamps in any spelling. `order` decides dates like 01/02/24."""
    if not len(column):
        return Stamps(np.empty(0, np.int64), np.empty(0, np.int64))
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _from_typed(column)
    column = column.cast(pa.string())
    first = column[0].as_py() or ""
    try:
        if _ISO.fullmatch(first):
            return _from_typed(column.cast(pa.timestamp("s")))
        if first.isdigit():
            return _from_unix_time(column)
    except pa.ArrowInvalid:
        pass
    return _from_text(column, order)


def parse_stamps(column: pa.Array, order: str) -> np.ndarray:
    """Seconds since 1970 on the clock that each stamp shows, or NO_TIME."""
    return read_stamps(column, order).seconds


def within_years(seconds: np.ndarray) -> np.ndarray:
    """NO_TIME for a stamp such as 1900-01-01 or 9999-12-31, which systems write for 'none'."""
    if not seconds.size or (seconds.min() >= _FIRST_S and seconds.max() < _END_S):
        return seconds
    return np.where((seconds < _FIRST_S) | (seconds >= _END_S), NO_TIME, seconds)


def time_of_day(text: str) -> Clock | None:
    """A cell in a column of times: 09:30, 09.30, 0930, the hour 9, or the start of a range."""
    if (start := parse_clock_range(text)) is not None and not re.search(r":\d\d:\d\d-", text):
        return Clock(start, None, False)
    if match := re.fullmatch(r"(\d\d?)(?:[.h]?(\d\d)(?:\.?00)?)?", text, re.ASCII):
        text = f"{match[1]}:{match[2] or '00'}"
    return parse_clock(text)


def parse_times_of_day(column: pa.Array) -> Stamps:
    """Seconds since midnight, and any UTC offsets."""
    texts, positions = distinct(column)
    clocks = [time_of_day(text) for text in texts]
    return Stamps(
        _lookup((clock and clock.seconds for clock in clocks), positions),
        _lookup((clock and clock.utc_offset_s for clock in clocks), positions),
    )


def settle_date_order(columns: Iterable[pa.Array]) -> str:
    """Read on through `columns` until a date tells the day from the month."""
    vote = OrderVote()
    for column in columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(pa.string())
        if not pa.types.is_string(column.type):
            break
        if len(column) and all(_ISO.match(text) for text in distinct(column.slice(0, 20))[0]):
            break
        heads = distinct(_halves(column)[0])[0]
        vote.add(text for head in heads for text in (head, split_hour(head)[0]))
        if not vote.is_open or any(_from_digits(head)[0] for head in heads[:20]):
            break
    return vote.order()


def stamp_text(seconds: SupportsInt) -> str:
    return str(np.datetime64(int(seconds), "s")).replace("T", " ").removesuffix(" 00:00:00")
