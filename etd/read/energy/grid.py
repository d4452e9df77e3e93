"""Energy in spans of time to energy in the intervals of one calendar."""

from dataclasses import dataclass, replace

import numpy as np

from etd.read.arrays import run_lengths, run_starts
from etd.read.cells.clock import skipped_s
from etd.read.cells.stamps import stamp_text
from etd.read.collect.spill import relabel
from etd.read.energy.context import Context
from etd.read.limits import LAST_YEAR
from etd.read.options import DAY_S, MONTH_S
from etd.read.readings import Columns, Readings, compact, constant, is_constant

MIN_SEEN = 0.5
MAX_UNSEEN_S = 3600
# From two years before 1970, for the start of a first yearly bill. Negative numbers wrap round.
_MONTH_STARTS_S = (
    np.roll(np.arange(-24, (LAST_YEAR - 1967) * 12), -24).astype("M8[M]").astype("M8[s]")
)
_MONTH_OF_DAY = (
    np.roll(np.arange(-730, (LAST_YEAR - 1967) * 365), -730).astype("M8[D]").astype("M8[M]")
)


@dataclass(frozen=True)
class Calendar:
    """Intervals, numbered from 1970."""

    interval_s: int

    @property
    def is_monthly(self) -> bool:
        return self.interval_s == MONTH_S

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


@dataclass(frozen=True)
class Intervals(Columns):
    """Sorted by owner, which is a series, then a channel, then a meter, and by index."""

    owner: np.ndarray
    index: np.ndarray
    kwh: np.ndarray
    seen: np.ndarray
    """Seconds at first, and in the end a share of the interval."""
    rows: np.ndarray


def _reduce(how: np.ufunc, column: np.ndarray, starts: np.ndarray) -> np.ndarray:
    if how is np.add and is_constant(column):
        return run_lengths(starts, len(column)) * column[0]
    return how.reduceat(column, starts)


def _merge(pieces: Intervals, seen_by: np.ufunc = np.add) -> Intervals:
    """One row for each owner and interval."""
    key = (compact(pieces.owner).astype(np.int64) << 33) + pieces.index
    if (key[1:] > key[:-1]).all():
        return pieces
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key, kind="stable")
        pieces, key = pieces.take(order), key[order]
    starts = run_starts(key)
    return Intervals(
        pieces.owner[starts],
        pieces.index[starts],
        _reduce(np.add, pieces.kwh, starts),
        _reduce(seen_by, pieces.seen, starts),
        _reduce(np.add, pieces.rows, starts),
    )


def _cut(spans: Readings, calendar: Calendar) -> Intervals:
    """Share each span's energy among the intervals that it touches."""
    end_s = spans.stamp_s + compact(spans.length_s)
    first, last = calendar.index(spans.stamp_s), calendar.index(end_s - 1)
    if (first == last).all():
        return Intervals(spans.series, first, spans.value, spans.length_s, spans.rows)
    counts = last - first + 1
    span = np.repeat(np.arange(len(spans)), counts)
    nth = np.arange(len(span)) - np.repeat(np.cumsum(counts) - counts, counts)
    index = first[span] + nth
    seen_s = np.minimum(end_s[span], calendar.start_s(index + 1))
    seen_s -= np.maximum(spans.stamp_s[span], calendar.start_s(index))
    kwh = spans.value[span] * (seen_s / spans.length_s[span])
    return Intervals(spans.series[span], index, kwh, seen_s, spans.rows[span] * (nth == 0))


def add_up(spans: Readings, calendar: Calendar, keeps_one_sample: bool) -> Intervals:
    """The energy and the seconds that were seen of each series in each interval."""
    pieces = _cut(spans, calendar)
    merged = _merge(pieces)
    if not keeps_one_sample or len(merged) == len(pieces):
        return merged
    firsts = run_starts(pieces.owner, pieces.index)
    return replace(merged, kwh=pieces.kwh[firsts] / pieces.seen[firsts] * merged.seen)


def finish(sums: Intervals, calendar: Calendar, context: Context) -> Intervals:
    """Each meter's kWh: every channel's mean power times the interval, added up.

    A month keeps its metered energy, so that bills add up to their total.
    """
    census = context.census
    channels = _merge(replace(sums, owner=relabel(sums.owner, census.channel_of_series)))
    length_s = calendar.length_s(channels.index, context.timezone)
    seen = np.minimum(compact(channels.seen) / np.maximum(length_s, 1), 1)
    is_whole = (seen == 1).all()
    owner = relabel(channels.owner, census.meter_of_channel)
    channels = replace(channels, owner=owner, seen=constant(1.0 if is_whole else seen, len(owner)))
    if not is_whole and not calendar.is_monthly:
        is_kept = constant(is_well_seen(seen, length_s), len(owner))
        thin = np.flatnonzero(~is_kept)
        evidence = (
            f"meter {census.ids[owner[row]]} at {stamp_text(calendar.start_s(channels.index[row]))}"
            f": {channels.kwh[row]:g} kWh in {channels.seen[row]:.0%} of it"
            for row in thin
        )
        context.tally.note("thin_intervals", len(thin), evidence)
        channels = replace(channels, kwh=channels.kwh / seen).take(is_kept)
    return _merge(channels, np.minimum)
