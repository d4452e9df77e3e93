"""The hours of the day, and the days of the week, to which a fall in use keeps."""

from typing import NamedTuple

import numpy as np

from etd.detector.features.change import Change
from etd.detector.features.signatures import by_weekday, hourly_change
from etd.windows import mean, quantiles, ratio

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MAX_KEPT = 0.55
"""The low times have at most this share of their earlier use, and of the other times' share."""


class LowTimes(NamedTuple):
    """For each meter: the times in words, and the share of earlier use left then and otherwise."""

    is_clear: np.ndarray
    words: np.ndarray
    kept: np.ndarray
    kept_otherwise: np.ndarray


def _compared(
    before: np.ndarray, after: np.ndarray, is_low: np.ndarray, words: np.ndarray
) -> LowTimes:
    kept, otherwise = (
        ratio(np.nansum(after * times, axis=1), np.nansum(before * times, axis=1))
        for times in (is_low, ~is_low)
    )
    is_clear = (kept >= 0) & (kept < MAX_KEPT * np.minimum(otherwise, 1))
    # Use that has only moved to other times is no bypass.
    is_clear &= (otherwise > MAX_KEPT) & (otherwise < 1 / MAX_KEPT)
    return LowTimes(is_clear, words, kept, otherwise)


def low_hours(change: Change) -> LowTimes:
    """The unbroken hours whose fall most exceeds the others'. They may span midnight."""
    moved = np.nan_to_num(hourly_change(change))
    count, slots = moved.shape
    sums = np.tile(moved - moved.mean(axis=1, keepdims=True), 2).cumsum(axis=1)
    widths = np.arange(max(slots // 8, 1), 3 * slots // 4)
    # The sum of a window, scaled like a two-sample test.
    contrasts = np.stack(
        [(sums[:, w : w + slots] - sums[:, :slots]) / np.sqrt(w * (slots - w)) for w in widths], 1
    )
    which, previous = np.divmod(contrasts.reshape(count, -1).argmin(axis=1), slots)
    first, width = (previous + 1) % slots, widths[which]
    is_low = (np.arange(slots) - first[:, None]) % slots < width[:, None]
    minutes = np.arange(slots) * 1440 // slots
    clock = np.array([f"{minute // 60}:{minute % 60:02}" for minute in minutes], dtype=object)
    words = "From " + clock[first] + " to " + clock[(first + width) % slots]
    before, after = (mean(side(change.panel.kwh), axis=1) for side in (change.before, change.after))
    times = _compared(before, after, is_low, words)
    # A home whose peaks alone have gone is not low in all of those hours' readings.
    depth = mean(np.where(is_low, moved, np.nan)) - mean(np.where(is_low, np.nan, moved))
    return times._replace(is_clear=times.is_clear & (depth < np.log(MAX_KEPT)))


def _weekday_words(code: int) -> str:
    """Bit 0 of the code is Monday."""
    *others, last = [f"{WEEKDAYS[day]}s" for day in range(7) if code >> day & 1] or [""]
    return f"On {', '.join(others)} and {last}" if others else f"On {last}"


WEEKDAY_WORDS = np.array([_weekday_words(code) for code in range(1 << 7)], dtype=object)


def low_weekdays(change: Change, last_dates: np.ndarray) -> LowTimes:
    """The weekdays that have been low in nearly every week since the onset."""
    totals = change.panel.totals
    before, after = by_weekday(change.earlier(totals)), by_weekday(change.since(totals))
    kept = ratio(after, before)
    is_low = kept < MAX_KEPT * np.minimum(quantiles(kept, 0.8)[0], 1)[:, None]
    # Day 0 of NumPy's dates was a Thursday.
    weekdays = (last_dates.astype(int)[:, None] + 3 + np.arange(-6, 1)) % 7
    times = _compared(before, after, is_low, WEEKDAY_WORDS[(is_low << weekdays).sum(axis=1)])
    is_low_day = is_low[:, (np.arange(totals.shape[1]) - totals.shape[1]) % 7]
    is_under = totals < MAX_KEPT * change.usual_kwh[:, None]
    is_regular = mean(np.where(is_low_day & change.is_since, is_under, np.nan)) > 0.8
    has_weeks = change.is_since.sum(axis=1) >= 9
    return times._replace(is_clear=times.is_clear & is_regular & has_weeks)
