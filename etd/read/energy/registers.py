"""Running totals to energy per interval, across rollovers and meter swaps."""

from dataclasses import replace

import numpy as np

from etd.clock import DAY_S, skipped_s
from etd.intervals import MONTH_S
from etd.read.arrays import run_lengths, run_starts
from etd.read.energy.context import Context
from etd.read.readings import Readings

# A rise this many times the meter's usual rate is a new meter or a misreading.
_JUMP = 200
_MAX_MISSED_READS = 2


def _looks_like_register(readings: Readings, is_hinted: bool) -> bool:
    """Consumption falls about as often as it rises. A register all but never falls."""
    is_pair = (readings.series[1:] == readings.series[:-1]) & (np.diff(readings.stamp_s) > 0)
    change = np.diff(readings.value)[is_pair]
    rises, falls = change[change > 0], np.count_nonzero(change < 0)
    if len(rises) < 2 or falls > len(rises) / (3 if is_hinted else 10):
        return False
    is_far_above_zero = np.quantile(readings.value, 0.25) > 20 * np.median(rises)
    if is_hinted:
        return bool(is_far_above_zero or len(rises) >= 5 + 8 * falls)
    # An even ramp from zero is more likely to be made-up consumption.
    is_ramp = np.ptp(rises) < 1e-6 * rises[0] and readings.value[0] < 50 * rises[0]
    return bool(len(rises) >= (8 if is_far_above_zero else 20) + 10 * falls and not is_ramp)


def decide_registers(readings: Readings, context: Context) -> None:
    """Settle, from the first meters read, each column that neither header nor option settles."""
    for number, meaning in enumerate(context.meanings):
        if meaning.is_register is None and (is_own := readings.meaning == number).any():
            is_register = _looks_like_register(readings.take(is_own), meaning.may_be_register)
            context.meanings[number] = replace(meaning, is_register=is_register)


def _usual_rate(series: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The geometric mean of each series' rates above zero, which one jump hardly moves."""
    starts, is_rise = run_starts(series), rate > 0
    logs = np.add.reduceat(np.log(np.where(is_rise, rate, 1)), starts)
    rises = np.add.reduceat(is_rise, starts, dtype=int)
    usual = np.where(rises > 0, np.exp(logs / np.maximum(rises, 1)), np.inf)
    return np.repeat(usual, run_lengths(starts, len(series)))


def to_energy(reads: Readings, interval_s: int, context: Context) -> Readings:
    """The energy between each read and the next, from the first one's stamp."""
    rows = np.flatnonzero(reads.series[1:] == reads.series[:-1])
    before, after = reads.take(rows), reads.take(rows + 1)
    if not len(rows):
        return before
    length_s = after.stamp_s - before.stamp_s
    if interval_s < DAY_S:
        true_s = length_s - skipped_s(before.stamp_s, after.stamp_s, context.timezone)
        length_s = np.where((length_s <= 3 * 3600) & (true_s > 0), true_s, length_s)
    kwh = np.round(after.value - before.value, 9)
    usual = _usual_rate(before.series, kwh / length_s) * length_s
    capacity = 10 ** np.ceil(np.log10(np.maximum(before.value, 1) + 1e-9))
    wrapped = np.round(kwh + capacity, 9)
    is_rollover = (kwh < 0) & (wrapped <= np.minimum(capacity / 2, 20 * usual))
    is_rollover &= (capacity - before.value <= 5 * usual) | (before.value >= 0.999 * capacity)
    kwh = np.where(is_rollover, wrapped, kwh)
    is_fall = kwh < 0
    # After one wrong low read, the register comes back to where it was.
    is_return = np.append(
        False, is_fall[:-1] & (rows[1:] == rows[:-1] + 1) & (after.value[1:] >= before.value[:-1])
    )
    is_swap = is_fall | is_return | (kwh > np.maximum(_JUMP * usual, 30 * length_s / 3600))
    is_long = (length_s > (_MAX_MISSED_READS + 1) * interval_s) & (interval_s != MONTH_S) & ~is_swap
    for name, is_so in (
        ("rollovers", is_rollover),
        ("meter_swaps", is_swap),
        ("unread_periods", is_long),
    ):
        at = np.flatnonzero(is_so)
        values = (f"{before.value[row]:.10g} then {after.value[row]:.10g}" for row in at)
        context.tally.note(name, len(at), map("{}: {}".format, context.places(before, at), values))
    return replace(before, value=kwh, length_s=length_s).take(~is_swap & ~is_long)
