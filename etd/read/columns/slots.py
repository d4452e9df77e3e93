"""Numbered slots of a day, such as hours 1 to 24, of which a clock change makes 23 or 25."""

import numpy as np

from etd.clock import COMMON_ZONES, DAY_S, day_length_s, day_start_utc, to_local
from etd.read.cells.stamps import NO_TIME, stamp_text
from etd.read.files.table import CellTable


def slot_starts(
    table: CellTable,
    timezone: str | None,
    *,
    day_s: np.ndarray,
    since_midnight_s: np.ndarray,
    filled_s: np.ndarray,
) -> np.ndarray:
    """When slots start on the local clock, or NO_TIME. The three arrays broadcast together.

    `filled_s` is the length that the day's slots add up to. Where that is the true length of a day
    on which the clocks change, the slots count the time that has passed. Otherwise they follow
    the clock.
    """
    is_known = (day_s != NO_TIME) & (since_midnight_s >= 0)
    start_s = np.where(is_known & (since_midnight_s < DAY_S), day_s + since_midnight_s, NO_TIME)
    is_odd = (day_s != NO_TIME) & (np.abs(filled_s - DAY_S) == 3600)
    if not is_odd.any():
        return start_s
    day_s = np.where(is_odd, day_s, 0)
    if timezone is None:
        is_change = np.any([day_length_s(day_s, zone) == filled_s for zone in COMMON_ZONES], axis=0)
        if (is_doubtful := is_odd & (is_change | (filled_s > DAY_S))).any():
            day, hours = stamp_text(day_s[is_doubtful][0]), filled_s[is_doubtful][0] // 3600
            doubt = f"{day} has {hours} hours of readings, as on a day when the clocks change"
            raise table.ask(doubt, "--timezone and the meters' zone")
        return start_s
    has_passed = is_known & is_odd & (day_length_s(day_s, timezone) == filled_s)
    passed_s = to_local(day_start_utc(day_s, timezone) + since_midnight_s, timezone)
    return np.where(has_passed, np.where(since_midnight_s < filled_s, passed_s, NO_TIME), start_s)
