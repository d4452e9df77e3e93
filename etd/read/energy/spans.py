"""From stamps and values to the energy in spans of time that do not overlap."""

from dataclasses import replace
from functools import partial

import numpy as np

from etd.clock import DAY_S, step_back
from etd.intervals import MONTH_S, Calendar
from etd.read.arrays import over_runs, run_starts
from etd.read.collect.steps import LOGGER_STEP_S
from etd.read.energy.context import EnergyContext
from etd.read.energy.corrections import share_corrections
from etd.read.energy.registers import to_energy
from etd.read.readings import Readings, compact, constant

_MONTHS = Calendar(MONTH_S)
# Bills further apart than this many of the meter's usual periods have one missing between them.
_LONGEST_BILL = 1.6
# A bill that states its months may be read this much later than they say.
_LATE_READ_S = 25 * DAY_S


def _until_next(readings: Readings) -> np.ndarray:
    """Seconds to the series' next stamp, or a very long time."""
    apart_s = np.diff(readings.stamp_s, append=0)
    apart_s[run_starts(readings.series) - 1] = 1 << 40
    return apart_s


def _snapped(readings: Readings, context: EnergyContext) -> np.ndarray:
    """Stamps moved onto their meter's grid. A daily reading keeps its date."""
    stamp_s, step_s = readings.stamp_s, np.minimum(compact(readings.step_s), DAY_S).astype(np.int64)
    step_s = np.where(step_s < LOGGER_STEP_S, 1, step_s)
    divisor = step_s[0] if len(step_s) == 1 else step_s
    if (stamp_s // divisor * divisor == stamp_s).all():
        return stamp_s
    keeps_date = (step_s == DAY_S) & ~context.flag(readings, "is_utc")
    # 23:59 closes its day, and 23:59:59 on a register is the read at midnight.
    closes = context.flag(readings, "stamps", "end") | context.flag(readings, "is_register")
    early_s = np.where(keeps_date, closes * 3600, (step_s - 1) // 2)
    return (stamp_s + early_s) // divisor * divisor


def _intervals(readings: Readings, context: EnergyContext) -> Readings:
    """Readings of a day or less."""
    length_s, is_end = readings.step_s, context.flag(readings, "stamps", "end")
    is_sample = context.flag(readings, "is_power") & (compact(length_s) < LOGGER_STEP_S)
    if is_sample.any():
        # An unsteady logger's sample holds until the next, unless the logger was off.
        apart_s = _until_next(readings)
        is_held = apart_s <= np.maximum(60, 3 * length_s)
        balance = np.where(apart_s == length_s, 1, -9 * is_held)
        is_unsteady = over_runs(np.add, balance, readings.series) < 0
        length_s = np.where(is_sample & is_unsteady & is_held & ~is_end, apart_s, length_s)
    stamp_s = readings.stamp_s
    if is_end.any():
        stamp_s = np.where(is_end, step_back(stamp_s, length_s, context.timezone), stamp_s)
    return replace(readings, stamp_s=stamp_s, length_s=length_s)


def _bills(readings: Readings, context: EnergyContext) -> Readings:
    """Readings of weeks or months that come with one date."""
    stamp_s, step_s, series = readings.stamp_s, readings.step_s, readings.series
    says_start, says_end = (context.flag(readings, "stamps", end) for end in ("start", "end"))

    def always_opens_month(seconds: np.ndarray) -> np.ndarray:
        opens = _MONTHS.start_s(_MONTHS.index(seconds)) == seconds
        return over_runs(np.logical_and, opens, series) & (step_s >= MONTH_S)

    is_month_end = always_opens_month(stamp_s + DAY_S) & ~says_start
    stamp_s = stamp_s + DAY_S * is_month_end
    is_calendar = always_opens_month(stamp_s)
    # A bill's date closes its period. A month's name or a week's date opens it.
    opens = says_start | (~says_end & ~is_month_end & (is_calendar | (step_s < MONTH_S)))
    direction, after_s = np.where(opens, 1, -1), _until_next(readings)
    apart_s = np.where(opens, after_s, np.roll(after_s, 1))
    has_months = context.flag(readings, "has_months")
    longest_s = np.where(has_months, step_s + _LATE_READ_S, _LONGEST_BILL * step_s)
    has_neighbour = apart_s <= longest_s
    apart_s = np.where(has_neighbour, apart_s, step_s // DAY_S * DAY_S)
    months = np.maximum(np.rint(step_s / MONTH_S), 1).astype(int)
    by_calendar = _MONTHS.start_s(np.maximum(_MONTHS.index(stamp_s) + direction * months, 0))
    is_by_calendar = is_calendar & ~(has_months & has_neighbour)
    other_s = np.where(is_by_calendar, by_calendar, np.maximum(stamp_s + direction * apart_s, 0))
    start_s, length_s = np.minimum(stamp_s, other_s), np.abs(other_s - stamp_s)
    return replace(readings, stamp_s=start_s, length_s=length_s)


def _record_bills(spans: Readings, context: EnergyContext) -> None:
    """Keep the energy and length of each bill that the files gave by a read date alone."""
    end_s = spans.stamp_s + spans.length_s
    is_dated = (spans.step_s > DAY_S) & (_MONTHS.start_s(_MONTHS.index(end_s)) != end_s)
    is_dated = over_runs(np.logical_or, is_dated, spans.series) & ~context.flag(spans, "has_months")
    bills = spans.take(is_dated)
    context.record("kwh", bills, bills.value)
    context.record("days", bills, bills.length_s / DAY_S, is_summed=False)


def _without_overlaps(spans: Readings, context: EnergyContext) -> Readings:
    """Drop a span that lies within another, and end every span where the next one starts."""
    series = compact(spans.series).astype(np.int64) << 34
    start = series + spans.stamp_s
    if (start[:-1] + spans.length_s[:-1] <= start[1:]).all():
        return spans
    spans = spans.take(np.lexsort((-spans.length_s, start)))
    end = (spans.series.astype(np.int64) << 34) + spans.stamp_s + spans.length_s
    inside = 1 + np.flatnonzero(end[1:] <= np.maximum.accumulate(end)[:-1])
    # A second that one export has alone and another within a whole minute is an ordinary repeat.
    is_sample = spans.step_s[inside] < LOGGER_STEP_S
    for name, rows in (("repeats", inside[is_sample]), ("overlaps", inside[~is_sample])):
        context.tally.note(name, spans.rows[rows].sum(), context.places(spans, rows))
    context.tally.withdraw(spans.rows[inside].sum())
    spans = spans.take(np.delete(np.arange(len(spans)), inside))
    return replace(spans, length_s=np.minimum(spans.length_s, _until_next(spans)))


def _on_grid(readings: Readings, context: EnergyContext) -> Readings:
    """Of readings that land on one stamp, the nearest stands."""
    stamp_s = _snapped(readings, context)
    if stamp_s is readings.stamp_s:
        return readings
    order = np.lexsort((np.abs(stamp_s - readings.stamp_s), stamp_s, readings.series))
    kept = order[run_starts(readings.series[order], stamp_s[order])]
    is_kept = np.zeros(len(readings), bool)
    is_kept[kept] = True
    context.without(readings, ~is_kept, "repeated", "overlaps")
    return replace(readings, stamp_s=stamp_s).take(kept)


def to_spans(readings: Readings, interval_s: int, context: EnergyContext) -> Readings:
    """Sorted readings, one to a stamp, as kWh over `length_s` from `stamp_s`."""

    def chosen(is_chosen: np.ndarray) -> Readings:
        return readings.take(constant(is_chosen, len(readings)) if is_chosen.any() else slice(0))

    is_register = context.flag(readings, "is_register")
    length_s, step_s = compact(readings.length_s), compact(readings.step_s)
    is_bill = step_s > DAY_S
    # A dataset's whole intervals are like a new export's, and are costly to part from them.
    is_whole = context.flag(readings, "is_dataset") & (length_s == step_s) & ~is_bill
    is_stated = (length_s > 0) & ~is_register & ~is_whole
    is_plain = ~is_register & ~is_stated
    pieces = [chosen(is_stated)]
    for is_kind, interpret in (
        (is_register, partial(to_energy, interval_s=interval_s)),
        (is_plain & is_bill, _bills),
        (is_plain & ~is_bill, _intervals),
    ):
        if len(some := chosen(is_kind)):
            pieces.append(interpret(_on_grid(some, context), context=context))
            if is_bill.any() and len(pieces[-1]):
                _record_bills(pieces[-1], context)
    spans = Readings.join(pieces)
    if not len(spans):
        return spans
    spans = _without_overlaps(spans, context)
    is_read = context.flag(spans, "is_register") | context.flag(spans, "is_dataset")
    spans = share_corrections(spans, (compact(spans.step_s) > DAY_S) & ~is_read)
    if (is_power := context.flag(spans, "is_power")).any():
        spans = replace(
            spans, value=spans.value * np.where(is_power, compact(spans.length_s) / 3600, 1)
        )
    return spans
