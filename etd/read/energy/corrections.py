"""Readings that correct others: cancelled bills, revisions, and actual reads after estimates."""

from dataclasses import replace

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import over_runs, run_lengths, run_starts
from etd.read.energy.context import EnergyContext
from etd.read.readings import ACTUAL, CANCELLED, ESTIMATE, Readings, compact, is_constant


def _is_reversed(bills: Readings) -> np.ndarray:
    """Each negative bill that undoes another for the same period, and that other."""
    is_negative = bills.value < 0
    keys: tuple[np.ndarray, ...] = (
        bills.series,
        bills.stamp_s,
        bills.length_s,
        np.abs(bills.value),
    )
    order = np.lexsort((is_negative, *keys[::-1]))
    keys, is_negative = tuple(key[order] for key in keys), is_negative[order]
    starts, same_sign = run_starts(*keys), run_starts(*keys, is_negative)
    sizes, negatives = (
        run_lengths(starts, len(order)),
        np.add.reduceat(is_negative, starts, dtype=int),
    )
    pairs = np.repeat(np.minimum(negatives, sizes - negatives), sizes)
    nth = np.arange(len(order)) - np.repeat(same_sign, run_lengths(same_sign, len(order)))
    is_reversed = np.empty(len(order), bool)
    is_reversed[order] = nth < pairs
    return is_reversed


def without_cancelled(readings: Readings, context: EnergyContext) -> Readings:
    is_cancelled = compact(readings.read_type) == CANCELLED
    is_bill = compact(readings.step_s) > DAY_S
    if is_bill.any() and (readings.value < 0).any():
        is_cancelled = is_cancelled | (is_bill & _is_reversed(readings))
    if not is_cancelled.any():
        return readings
    is_cancelled = np.broadcast_to(is_cancelled, len(readings))
    return context.without(readings, is_cancelled, "repeated", "replaced")


def is_replaced(readings: Readings, starts: np.ndarray) -> np.ndarray:
    """In each group for one time: earlier revisions, and estimates beside an actual read."""
    if is_constant(readings.revision) and is_constant(readings.read_type):
        return np.zeros(len(readings), bool)
    rank = 2 * readings.revision + (readings.read_type == ACTUAL)
    return rank < np.repeat(np.maximum.reduceat(rank, starts), run_lengths(starts, len(rank)))


def share_corrections(spans: Readings, is_eligible: np.ndarray) -> Readings:
    """Spread energy evenly over each run of estimates and the actual read that closes it.

    That read makes up for the estimates' errors, so only the run's total is a measurement.
    """
    is_estimate = (compact(spans.read_type) == ESTIMATE) & is_eligible
    if not is_estimate.any() or is_estimate.all():
        return spans
    meets = spans.stamp_s[:-1] + spans.length_s[:-1] == spans.stamp_s[1:]
    continues = is_estimate[:-1] & meets & (spans.series[:-1] == spans.series[1:])
    run = np.cumsum(np.append(True, ~continues))
    is_closed = over_runs(np.logical_or, ~is_estimate, run) & over_runs(
        np.logical_or, is_estimate, run
    )
    rate = over_runs(np.add, spans.value, run) / over_runs(
        np.add, spans.length_s.astype(float), run
    )
    return replace(spans, value=np.where(is_closed, rate * spans.length_s, spans.value))
