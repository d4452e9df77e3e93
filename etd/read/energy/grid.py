"""Energy in spans of time to energy in the intervals of one calendar."""

from dataclasses import dataclass, replace

import numpy as np

from etd.intervals import Calendar, is_well_seen
from etd.read.arrays import run_lengths, run_starts
from etd.read.cells.stamps import stamp_text
from etd.read.energy.context import EnergyContext
from etd.read.readings import ESTIMATE, Columns, Readings, compact, constant, is_constant, relabel


@dataclass(frozen=True)
class Intervals(Columns):
    """Energy in the intervals of a calendar, sorted by meter and interval."""

    owner: np.ndarray
    """The meter's number."""
    index: np.ndarray
    kwh: np.ndarray
    seen: np.ndarray
    """The seconds that readings cover; after `finish`, their share of the interval."""
    estimated: np.ndarray
    """The seconds that estimates cover; after `finish`, whether they are most of those seen."""
    rows: np.ndarray


def _add(column: np.ndarray, starts: np.ndarray) -> np.ndarray:
    if not is_constant(column):
        return np.add.reduceat(column, starts)
    return run_lengths(starts, len(column)) * column[0] if column[0] else column[: len(starts)]


def _merge(pieces: Intervals) -> Intervals:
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
        kwh=_add(pieces.kwh, starts),
        seen=_add(pieces.seen, starts),
        estimated=_add(pieces.estimated, starts),
        rows=_add(pieces.rows, starts),
    )


def _by_meter(spans: Readings, context: EnergyContext) -> Readings:
    """Spans whose `series` is the meter, with those of its channels for one time added up.

    Tariffs may run side by side or take turns, and either way the time is seen once.
    """
    firsts = spans.series[run_starts(compact(spans.series))[: len(spans)]]
    meters = context.index.meter_of_series[firsts]
    spans = replace(spans, series=relabel(spans.series, context.index.meter_of_series))
    if (meters[1:] > meters[:-1]).all():
        return spans
    spans = spans.take(np.lexsort((spans.length_s, spans.stamp_s, spans.series)))
    starts = run_starts(spans.series, spans.stamp_s, spans.length_s)
    return replace(
        spans.take(starts),
        value=_add(spans.value, starts),
        rows=_add(spans.rows, starts),
        read_type=np.maximum.reduceat(spans.read_type, starts),
    )


def _cut(spans: Readings, calendar: Calendar) -> Intervals:
    """Share each span's energy among the intervals that it touches."""
    end_s = spans.stamp_s + compact(spans.length_s)
    first, last = calendar.index(spans.stamp_s), calendar.index(end_s - 1)
    if (first == last).all():
        index, kwh, seen_s, rows = first, spans.value, spans.length_s, spans.rows
        owner, is_estimate = spans.series, compact(spans.read_type) == ESTIMATE
    else:
        counts = last - first + 1
        span = np.repeat(np.arange(len(spans)), counts)
        nth = np.arange(len(span)) - np.repeat(np.cumsum(counts) - counts, counts)
        index = first[span] + nth
        seen_s = np.minimum(end_s[span], calendar.start_s(index + 1))
        seen_s -= np.maximum(spans.stamp_s[span], calendar.start_s(index))
        kwh = (spans.value / spans.length_s)[span] * seen_s
        rows = np.where(nth == 0, spans.rows[span], 0)
        owner, is_estimate = spans.series[span], (spans.read_type == ESTIMATE)[span]
    estimated_s = np.where(is_estimate, seen_s, 0) if is_estimate.any() else constant(0, len(kwh))
    return Intervals(owner, index, kwh, seen=seen_s, estimated=estimated_s, rows=rows)


def add_up(
    spans: Readings, calendar: Calendar, context: EnergyContext, keeps_one_sample: bool
) -> Intervals:
    """The energy and the seconds that were seen of each meter in each interval."""
    pieces = _cut(_by_meter(spans, context), calendar)
    merged = _merge(pieces)
    if not keeps_one_sample or len(merged) == len(pieces):
        return merged
    firsts = run_starts(pieces.owner, pieces.index)
    return replace(merged, kwh=pieces.kwh[firsts] / pieces.seen[firsts] * merged.seen)


def finish(sums: Intervals, calendar: Calendar, context: EnergyContext) -> Intervals:
    """Each meter's kWh: its mean power times the interval.

    A month keeps its metered energy, so that bills add up to their total.
    """
    cells = _merge(sums)
    length_s = calendar.length_s(cells.index, context.timezone)
    seen = np.minimum(compact(cells.seen) / np.maximum(length_s, 1), 1)
    is_whole, is_estimated = (seen == 1).all(), 2 * compact(cells.estimated) > compact(cells.seen)
    cells = replace(
        cells,
        seen=constant(1.0 if is_whole else seen, len(cells)),
        estimated=constant(is_estimated if is_estimated.any() else False, len(cells)),
    )
    if is_whole or calendar.is_monthly:
        return cells
    is_kept = constant(is_well_seen(seen, length_s), len(cells))
    thin = np.flatnonzero(~is_kept)
    evidence = (
        f"meter {context.index.ids[cells.owner[row]]} at "
        f"{stamp_text(calendar.start_s(cells.index[row]))}: "
        f"{cells.kwh[row]:g} kWh in {cells.seen[row]:.0%} of it"
        for row in thin
    )
    context.tally.note("thin_intervals", len(thin), evidence)
    return replace(cells, kwh=cells.kwh / seen).take(is_kept)
