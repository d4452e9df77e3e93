"""Time zones: where a local clock skips an hour and where it repeats one."""

from bisect import bisect_left
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

DAY_S = 86_400
FIRST_YEAR, LAST_YEAR = 1971, 2099
"""The years that a reading may have."""


@cache
def _changes(timezone: str) -> tuple[np.ndarray, np.ndarray]:
    """The instants at which the zone's offset changes, and the offsets around them."""
    zone = ZoneInfo(timezone)

    def offset_s(instant: int) -> int:
        offset = datetime.fromtimestamp(instant, zone).utcoffset()
        return round(offset.total_seconds()) if offset else 0

    instants, offsets, stride = [], [offset_s(0)], 5 * DAY_S
    for end in range(stride, (LAST_YEAR - 1969) * 366 * DAY_S, stride):
        if offset_s(end) != offsets[-1]:
            window = range(end - stride, end + 1)
            instants.append(
                window[bisect_left(window, 1, key=lambda t: offset_s(t) != offsets[-1])]
            )
            offsets.append(offset_s(end))
    return np.array(instants, np.int64), np.array(offsets, np.int64)


def to_local(utc_s: np.ndarray, timezone: str) -> np.ndarray:
    instants, offsets = _changes(timezone)
    return utc_s + offsets[np.searchsorted(instants, utc_s, "right")]


def _hours(timezone: str, direction: int) -> tuple[np.ndarray, np.ndarray]:
    """The local start and end of each skipped (1) or repeated (-1) hour, after an empty one."""
    instants, offsets = _changes(timezone)
    is_wanted = np.sign(np.diff(offsets)) == direction
    before, after = (instants + offsets[:-1])[is_wanted], (instants + offsets[1:])[is_wanted]
    never = -(1 << 40)
    return np.append(never, np.minimum(before, after)), np.append(never, np.maximum(before, after))


def is_repeated(local_s: np.ndarray, timezone: str, is_end: np.ndarray) -> np.ndarray:
    """Whether the clock shows this time twice. An interval may also end as the hour does."""
    starts, ends = _hours(timezone, -1)
    return local_s < ends[np.searchsorted(starts, local_s, "right") - 1] + is_end


def skipped_s(first_s: np.ndarray, last_s: np.ndarray, timezone: str | None) -> np.ndarray:
    """How much of the clock between two local times never happened."""
    if timezone is None:
        return np.zeros(1, np.int64)
    starts, ends = _hours(timezone, 1)
    earlier = np.cumsum(ends - starts) - (ends - starts)

    def skipped_before(local_s: np.ndarray) -> np.ndarray:
        hour = np.searchsorted(starts, local_s, "right") - 1
        return earlier[hour] + np.minimum(local_s, ends[hour]) - starts[hour]

    return skipped_before(last_s) - skipped_before(first_s)


def step_back(local_s: np.ndarray, step_s: np.ndarray, timezone: str | None) -> np.ndarray:
    """Where an interval starts, given where it ends."""
    start_s = local_s - step_s
    if timezone is None:
        return start_s
    starts, ends = _hours(timezone, 1)
    hour = np.searchsorted(ends, local_s, "right") - 1
    crosses_skip = (start_s < ends[hour]) & (step_s <= 3600)
    return start_s - crosses_skip * (ends - starts)[hour]
