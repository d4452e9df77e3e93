"""Energy in spans of time to energy in the intervals of one calendar."""

from dataclasses import dataclass, replace

import numpy as np

from etd.intervals import Calendar, is_well_seen
from etd.read.arrays import run_lengths, run_starts
from etd.read.cells.stamps import stamp_text
from etd.read.collect.spill import relabel
from etd.read.energy.context import Context
from etd.read.readings import Columns, Readings, compact, constant, is_constant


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
