"""Time zones: where a local clock skips an hour and where it repeats one.

A zone is a name such as Europe/London, or the list of changes that `zone_from_offsets` writes.
Times are seconds since 1970, in UTC or on the local clock.
"""

import re
from bisect import bisect_left
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

DAY_S = 86_400
FIRST_YEAR, LAST_YEAR = 1971, 2099
"""The years that a reading may have."""
COMMON_ZONES = (
    "Europe/London",
    "Europe/Paris",
    "Europe/Helsinki",
    "America/New_York",
    "Australia/Sydney",
    "Pacific/Auckland",
)
"""Between them, these change their clocks at the same local times as most zones that do."""
_CHANGE = re.compile(r"([+-])(\d\d):(\d\d)(?: from (\S+)Z)?")


def zone_from_offsets(instants: np.ndarray, offsets_s: np.ndarray) -> str | None:
    """The zone that stamps show by their UTC offsets, or None if the offset never changes.

    The instants are sorted. Clocks are taken to change on the hour.
    """

    def spelled(offset_s: int) -> str:
        hours, minutes = divmod(abs(offset_s) // 60, 60)
        return f"{'-' if offset_s < 0 else '+'}{hours:02}:{minutes:02}"

    changes = []
    for at in np.flatnonzero(np.diff(offsets_s)) + 1:
        instant = instants[at] - (instants[at] + offsets_s[at]) % 3600
        when = np.datetime64(int(max(instant, instants[at - 1])) // 60, "m")
        changes.append(f"{spelled(offsets_s[at])} from {when}Z")
    return f"UTC{spelled(offsets_s[0])}, {', '.join(changes)}" if changes else None


def is_named(timezone: str) -> bool:
    return " from " not in timezone


@cache
def clock_changes(timezone: str) -> tuple[np.ndarray, np.ndarray]:
    """The instants at which the zone's offset changes, and the offsets around them."""
    if not is_named(timezone):
        listed = _CHANGE.findall(timezone)
        minutes = [int(f"{sign}1") * (60 * int(h) + int(m)) for sign, h, m, _ in listed]
        when = np.array([change[-1] for change in listed[1:]], "M8[s]")
        return when.view(np.int64), 60 * np.array(minutes)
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
    instants, offsets = clock_changes(timezone)
    return utc_s + offsets[np.searchsorted(instants, utc_s, "right")]


def day_start_utc(day_s: np.ndarray, timezone: str) -> np.ndarray:
    """The instant at which each local day begins."""
    instants, offsets = clock_changes(timezone)
    changes_over = instants + np.maximum(offsets[:-1], offsets[1:])
    return day_s - offsets[np.searchsorted(changes_over, day_s, "right")]


def day_length_s(day_s: np.ndarray, timezone: str) -> np.ndarray:
    return day_start_utc(day_s + DAY_S, timezone) - day_start_utc(day_s, timezone)


def _hours(timezone: str, direction: int) -> tuple[np.ndarray, np.ndarray]:
    """The local start and end of each skipped (1) or repeated (-1) hour, after an empty one."""
    instants, offsets = clock_changes(timezone)
    is_wanted = np.sign(np.diff(offsets)) == direction
    before, after = (instants + offsets[:-1])[is_wanted], (instants + offsets[1:])[is_wanted]
    never = -(1 << 40)
    return np.append(never, np.minimum(before, after)), np.append(never, np.maximum(before, after))


def is_repeated(local_s: np.ndarray, timezone: str, is_end: np.ndarray) -> np.ndarray:
    """Whether the clock shows this time twice. An interval may also end as the hour does."""
    starts, ends = _hours(timezone, -1)
    return local_s < ends[np.searchsorted(starts, local_s, "right") - 1] + is_end


def repeated_from_s(local_s: np.ndarray, timezone: str) -> np.ndarray:
    """The length of the repeated hour that starts at each time, or 0 where none does."""
    starts, ends = _hours(timezone, -1)
    hour = np.searchsorted(starts, local_s, "right") - 1
    return np.where(local_s == starts[hour], (ends - starts)[hour], 0)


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
