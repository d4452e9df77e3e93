"""Lengths of time between readings, and the calendar of numbered intervals that each one makes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from etd.clock import DAY_S, LAST_YEAR, skipped_s

DAY = np.timedelta64(1, "D")
MONTH = np.timedelta64(1, "M")
MONTH_S = 2_629_746
"""The mean Gregorian month. As an interval, it stands for calendar months."""

_SECONDS_IN = {"month": MONTH_S, "d": DAY_S, "h": 3600, "min": 60, "s": 1}
MIN_SEEN = 0.5
MAX_UNSEEN_S = 3600
# From two years before 1970, for the start of a first yearly bill. Negative numbers wrap round.
_MONTH_STARTS_S = (
    np.roll(np.arange(-24, (LAST_YEAR - 1967) * 12), -24).astype("M8[M]").astype("M8[s]")
)
_MONTH_OF_DAY = (
    np.roll(np.arange(-730, (LAST_YEAR - 1967) * 365), -730).astype("M8[D]").astype("M8[M]")
)
_SECONDS = np.arange(1, DAY_S + 1)
_STEPS_S = np.array(
    [
        *_SECONDS[DAY_S % _SECONDS == 0],
        7 * DAY_S,
        14 * DAY_S,
        *(MONTH_S * np.array([1, 2, 3, 6, 12])),
    ]
)
_EDGES_S = np.sqrt(_STEPS_S[:-1] * _STEPS_S[1:].astype(float))
# Readings two to five days apart are a daily meter with gaps.
_EDGES_S[_STEPS_S[:-1] == DAY_S] = 5.5 * DAY_S


def nearest_step(apart_s: Any) -> Any:
    """The usual time between readings that is nearest to each of these."""
    return _STEPS_S[np.searchsorted(_EDGES_S, apart_s)]


def interval_seconds(text: str) -> int:
    """The length of an interval such as 30min, 1h, 1d or 1month."""
    match = re.fullmatch(r"([0-9]{0,6}) ?(month|d|h|min|s)", text.strip().lower())
    seconds = int(match[1] or 1) * _SECONDS_IN[match[2]] if match else 0
    if seconds != MONTH_S and (not seconds or DAY_S % seconds):
        raise ValueError(f"'{text}' is not 1month, 1d or a divisor of a day such as 30min or 1h")
    return seconds


def interval_name(seconds: int) -> str:
    return next(f"{seconds // n}{unit}" for unit, n in _SECONDS_IN.items() if seconds % n == 0)


def as_seconds(interval: np.timedelta64 | str) -> int:
    if isinstance(interval, str):
        return interval_seconds(interval)
    return int(interval.astype("m8[s]").astype(np.int64))


@dataclass(frozen=True)
class Calendar:
    """Intervals, numbered from 1970."""

    interval_s: int

    @property
    def is_monthly(self) -> bool:
        return self.interval_s == MONTH_S

    @property
    def interval(self) -> np.timedelta64:
        if self.is_monthly:
            return MONTH
        return DAY if self.interval_s == DAY_S else np.timedelta64(self.interval_s, "s")

    def is_made_of(self, finer: "Calendar") -> bool:
        """Whether each of these intervals is a whole number of the finer ones."""
        return self.is_monthly or self.interval_s % finer.interval_s == 0

    def index(self, seconds: np.ndarray) -> np.ndarray:
        if self.is_monthly:
            return _MONTH_OF_DAY.view(np.int64)[seconds // DAY_S]
        return seconds // self.interval_s

    def start_s(self, index: np.ndarray) -> np.ndarray:
        if self.is_monthly:
            return _MONTH_STARTS_S.view(np.int64)[index]
        return index.astype(np.int64, copy=False) * self.interval_s

    def length_s(self, index: np.ndarray, timezone: str | None = None) -> np.ndarray:
        """Without any skipped hour. It broadcasts over `index`."""
        if not self.is_monthly and timezone is None:
            return np.array([self.interval_s])
        first_s, end_s = self.start_s(index), self.start_s(index + 1)
        return end_s - first_s - skipped_s(first_s, end_s, timezone)


def is_well_seen(seen: np.ndarray, length_s: np.ndarray | float) -> np.ndarray:
    """Whether the mean power that was seen may stand for the whole interval."""
    return (seen >= MIN_SEEN) | ((seen > 0) & ((1 - seen) * length_s <= MAX_UNSEEN_S))
