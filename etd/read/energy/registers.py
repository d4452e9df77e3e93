"""Running totals to energy per interval, across rollovers, exchanges, estimates and falls."""

from dataclasses import replace

import numpy as np

from etd.clock import DAY_S, skipped_s
from etd.intervals import MONTH_S
from etd.read.arrays import over_runs, run_starts
from etd.read.energy.context import EnergyContext
from etd.read.energy.corrections import share_corrections
from etd.read.readings import ESTIMATE, Readings

# A rise this many times the meter's usual rate is a new meter or a misreading.
_JUMP = 200
_MAX_MISSED_READS = 2
_YEAR_S = 12 * MONTH_S


def rises_and_falls(readings: Readings) -> tuple[np.ndarray, int]:
    """The sizes of the rises from stamp to stamp, and the number of falls away from midnight."""
    readings = readings.take(run_starts(readings.series, readings.stamp_s))
    before_s, after_s = readings.stamp_s[:-1], readings.stamp_s[1:]
    is_pair, change = readings.series[1:] == readings.series[:-1], np.diff(readings.value)
    may_be_reset = ((before_s - 1) // DAY_S < after_s // DAY_S) & (after_s - before_s <= 3600)
    return change[is_pair & (change > 0)], int(np.sum(is_pair & (change < 0) & ~may_be_reset))


def _looks_like_register(readings: Readings, is_hinted: bool) -> bool:
    """Consumption falls about as often as it rises. A register all but never falls."""
    rises, falls = rises_and_falls(readings)
    if len(rises) < 2 or falls > len(rises) / (3 if is_hinted else 10):
        return False
    is_far_above_zero = np.quantile(readings.value, 0.25) > 20 * np.median(rises)
    if is_hinted:
        return bool(is_far_above_zero or len(rises) >= 5 + 8 * falls)
    # An even ramp from zero is more likely to be made-up consumption.
    is_ramp = np.ptp(rises) < 1e-6 * rises[0] and readings.value[0] < 50 * rises[0]
    return bool(len(rises) >= (8 if is_far_above_zero else 20) + 10 * falls and not is_ramp)


def decide_registers(readings: Readings, context: EnergyContext) -> None:
    """Settle, from the first meters read, each column that neither header nor option settles.

    A table's exports follow its consumption, because a register that never moves shows nothing.
    """
    meanings = context.meanings
    for number, meaning in enumerate(meanings):
        if meaning.is_register is None and (is_own := readings.meaning == number).any():
            is_register = _looks_like_register(readings.take(is_own), meaning.may_be_register)
            for at, other in enumerate(meanings):
                follows = other.is_export and other.column == meaning.column
                if at == number or (follows and other.is_register is None):
                    meanings[at] = replace(other, is_register=is_register)


def _usual_rate(spans: Readings) -> np.ndarray:
    """The geometric mean of each series' kWh a second above zero, which one jump hardly moves."""
    is_rise = spans.value > 0
    logs = over_runs(
        np.add, np.log(np.where(is_rise, spans.value / spans.length_s, 1)), spans.series
    )
    rises = over_runs(np.add, is_rise.astype(int), spans.series)
    return np.where(rises > 0, np.exp(logs / np.maximum(rises, 1)), np.nan)


def _pairs(reads: Readings) -> tuple[Readings, Readings]:
    """Each read that follows another, and that other. A daily counter starts from 0 at midnight."""
    follows = np.append(False, reads.series[1:] == reads.series[:-1])
    earlier = reads.take(np.maximum(np.arange(len(reads)) - 1, 0))
    since_midnight_s, is_fall = reads.stamp_s % DAY_S, follows & (reads.value < earlier.value)
    is_reset = is_fall & (since_midnight_s <= reads.step_s) & (reads.step_s < DAY_S)
    if not is_reset.any():
        return earlier.take(follows), reads.take(follows)

    def total(values: np.ndarray) -> np.ndarray:
        return over_runs(np.add, values.astype(float), reads.series)

    midnights = total(follows & (reads.stamp_s // DAY_S > earlier.stamp_s // DAY_S))
    risen_kwh = total(np.where(follows & ~is_fall, reads.value - earlier.value, 0))
    is_counter = (2 * total(is_reset) >= np.maximum(midnights, 1)) & (
        total(is_reset) > total(is_fall) / 2
    )
    is_counter &= total(np.where(is_reset, earlier.value, 0)) < 2 * risen_kwh
    # A counter that has already started again at 00:00 includes the interval that begins then.
    is_early = is_reset & (since_midnight_s == 0)
    is_ahead = is_counter & (2 * total(is_early & (reads.value > 0)) > total(is_reset))
    stamp_s = reads.stamp_s + np.where(is_ahead, reads.step_s, 0)
    shows_zero = ~is_ahead & (2 * total(is_early) > total(is_reset))
    day_s = np.where(shows_zero, stamp_s, stamp_s - 1) // DAY_S * DAY_S
    opens_day = is_counter & ~(follows & (day_s == np.roll(day_s, 1)))
    before_s = np.where(opens_day, day_s, np.roll(stamp_s, 1))
    earlier = replace(reads, stamp_s=before_s, value=np.where(opens_day, 0, earlier.value))
    is_pair = (follows | opens_day) & (stamp_s > before_s)
    return earlier.take(is_pair), replace(reads, stamp_s=stamp_s).take(is_pair)


def _is_rollover(
    before: np.ndarray, spans: Readings, usual_kwh: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each fall is the dial going round, and the energy if it is."""
    capacity = 10 ** np.ceil(np.log10(np.maximum(before, 1) + 1e-9))
    wrapped = np.round(spans.value + capacity, 9)
    # Bills vary little, and are so far apart that many an exchanged meter is near its dial's end.
    is_usual = (spans.step_s <= DAY_S) | (wrapped <= 1.5 * usual_kwh)
    is_near_end = ((capacity - before <= 5 * usual_kwh) & is_usual) | (before >= 0.999 * capacity)
    is_plausible = wrapped <= np.fmin(capacity / 2, 20 * usual_kwh)
    return (spans.value < 0) & is_near_end & is_plausible, wrapped


def to_energy(reads: Readings, interval_s: int, context: EnergyContext) -> Readings:
    """The energy between each read and the next, from the first one's stamp."""
    before, after = _pairs(reads)
    if not len(before):
        return before
    length_s = after.stamp_s - before.stamp_s
    if interval_s < DAY_S:
        true_s = length_s - skipped_s(before.stamp_s, after.stamp_s, context.timezone)
        length_s = np.where((length_s <= 3 * 3600) & (true_s > 0), true_s, length_s)
    kwh = np.round(after.value - before.value, 9)
    spans = replace(before, value=kwh, length_s=length_s, read_type=after.read_type)
    usual_rate = _usual_rate(spans)
    usual_kwh = usual_rate * length_s
    is_rollover, wrapped = _is_rollover(before.value, spans, usual_kwh)
    spans = replace(spans, value=np.where(is_rollover, wrapped, kwh))

    is_fall = spans.value < 0
    is_measured = (before.read_type != ESTIMATE) & (after.read_type != ESTIMATE)
    # After one wrong low read, the register leaps back to where it was.
    comes_back = (after.stamp_s[:-1] == before.stamp_s[1:]) & (after.value[1:] >= before.value[:-1])
    comes_back &= (is_fall & is_measured)[:-1] & (kwh[1:] > 1.5 * usual_kwh[1:])
    is_misread = np.append(comes_back, False) | np.append(False, comes_back)
    starts_afresh = (after.value < 0.1 * before.value) | (after.value <= 2 * usual_kwh)
    is_exchange = is_fall & (starts_afresh | (-kwh > 2 * _YEAR_S * usual_rate))
    is_exchange |= kwh > np.maximum(_JUMP * usual_kwh, 30 * length_s / 3600)
    is_swap = is_exchange | is_misread
    longest_s = (_MAX_MISSED_READS + 1) * np.maximum(interval_s, spans.step_s)
    is_long = (length_s > longest_s) & (interval_s != MONTH_S) & ~is_swap & ~is_fall
    for name, is_so in (
        ("rollovers", is_rollover),
        ("meter_swaps", is_swap),
        ("unread_periods", is_long),
    ):
        at = np.flatnonzero(is_so)
        values = (f"{before.value[row]:.10g} then {after.value[row]:.10g}" for row in at)
        context.tally.note(name, len(at), map("{}: {}".format, context.places(spans, at), values))
    exchanges = spans.take(is_exchange & ~is_misread)
    context.record("is_exchange", exchanges, np.ones(len(exchanges)))

    spans = share_corrections(spans.take(~is_swap & ~is_long), np.ones(1, bool))
    falls = spans.take((spans.value < 0) & (spans.read_type != ESTIMATE))
    context.tally.note("register_falls", len(falls), context.places(falls, np.arange(len(falls))))
    context.record("register_fall_kwh", falls, -falls.value)
    return spans.take(spans.value >= 0)
