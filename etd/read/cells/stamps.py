"""Columns of stamps to seconds since 1970 on the meters' clock."""

import re
from collections.abc import Iterable
from typing import SupportsInt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etd.clock import DAY_S, to_local
from etd.read.arrays import distinct, to_numpy
from etd.read.cells.dates import OrderVote, parse_clock, parse_clock_range, parse_date, split_hour

NO_TIME = np.iinfo(np.int64).min
_SPREADSHEET_1970 = 25_569
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


def _lookup(values: Iterable[int | None], positions: np.ndarray) -> np.ndarray:
    return np.array([NO_TIME if value is None else value for value in values], np.int64)[positions]


def _from_typed(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    ticks, per_second = to_numpy(column, np.int64, NO_TIME), _PER_SECOND[column.type.unit]
    if per_second > 1:
        ticks = np.where(ticks == NO_TIME, NO_TIME, (ticks + per_second // 2) // per_second)
    return ticks, np.full(len(ticks), column.type.tz is not None)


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
    parts = pc.split_pattern(pc.ascii_trim(pc.fill_null(column, ""), ' "'), ":", max_splits=1)
    offsets = to_numpy(parts.offsets, np.int32)
    tails = pa.array(offsets[:-1] + 1, mask=np.diff(offsets) < 2)
    return parts.values.take(offsets[:-1]), parts.values.take(tails)


def _from_text(column: pa.Array, order: str) -> tuple[np.ndarray, np.ndarray]:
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
    is_utc = offset != NO_TIME
    seconds = np.where(is_valid, day * DAY_S + in_day - np.where(is_utc, offset, 0), NO_TIME)
    if has_clock.all():
        return seconds, is_utc
    bare = [
        _from_digits(text) if (date := parse_date(text, order)) is None else (date * DAY_S, False)
        for text in heads
    ]
    return (
        np.where(has_clock, seconds, _lookup((stamp for stamp, _ in bare), head_of)),
        np.where(has_clock, is_utc, np.array([utc for _, utc in bare])[head_of]),
    )


def _from_unix_time(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    ticks = to_numpy(column.cast(pa.int64()), np.int64)
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**9 * per_second <= int(ticks.min()) and int(ticks.max()) < 4 * 10**9 * per_second:
            return (ticks + per_second // 2) // per_second, np.ones(len(ticks), bool)
    raise pa.ArrowInvalid("not Unix time")


def read_stamps(column: pa.Array, order: str) -> tuple[np.ndarray, np.ndarray]:
    """Seconds (NO_TIME where unreadable), and which of them are UTC rather than a local clock."""
    if not len(column):
        return np.empty(0, np.int64), np.empty(0, bool)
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


def parse_stamps(column: pa.Array, order: str, timezone: str | None = None) -> np.ndarray:
    """Seconds on the local clock. Stamps with an offset go to `timezone`, or else to UTC."""
    seconds, is_utc = read_stamps(column, order)
    if timezone and is_utc.any():
        return np.where(is_utc & (seconds != NO_TIME), to_local(seconds, timezone), seconds)
    return seconds


def _time_of_day(text: str) -> tuple[int | None, int | None]:
    if (start := parse_clock_range(text)) is not None and not re.search(r":\d\d:\d\d-", text):
        return start, None
    clock = parse_clock(f"{text}:00" if text.isdigit() else text)
    return (clock.seconds, clock.utc_offset_s) if clock else (None, None)


def parse_times_of_day(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since midnight from clock times, ranges or hours, and any UTC offsets."""
    texts, positions = distinct(column)
    times = [_time_of_day(text) for text in texts]
    return _lookup((t for t, _ in times), positions), _lookup((o for _, o in times), positions)


def settle_date_order(columns: Iterable[pa.Array]) -> str:
    """Read on through `columns` until a date tells the day from the month."""
    vote = OrderVote()
    for column in columns:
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
