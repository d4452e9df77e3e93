"""One value for each meter and stamp."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from etd.clock import is_repeated
from etd.errors import EtdError
from etd.read.arrays import run_lengths, run_starts
from etd.read.energy.context import Context
from etd.read.readings import Readings, compact

# A logger that samples faster than this may stamp two samples with the same second.
_JITTER_STEP_S = 60
_MAX_JITTER_SHARE = 0.2


def conflict_error(readings: Readings, first: int, other: int, context: Context) -> EtdError:
    files = " and ".join(dict.fromkeys(context.files[readings.file[row]] for row in (first, other)))
    advice = "Settle it with --repeats first, last, mean, sum or drop."
    if not context.timezone:
        advice += " If the clocks went back then, give --timezone instead."
    return EtdError(
        f"{files}: {context.where(readings, first)} has two different values, "
        f"{readings.value[first]:g} and {readings.value[other]:g}. {advice} "
        "If they belong to different meters, give --id-column."
    )


class Groups:
    """Readings that share a series, a stamp and a length."""

    def __init__(self, readings: Readings, starts: np.ndarray) -> None:
        self.starts, self.sizes = starts, run_lengths(starts, len(readings))
        self.low = np.minimum.reduceat(readings.value, starts)
        self.high = np.maximum.reduceat(readings.value, starts)
        self.total = np.add.reduceat(readings.value, starts)
        self.differs = self.is_apart(self.low, self.high)
        low, high = np.repeat(self.low, self.sizes), np.repeat(self.high, self.sizes)
        is_between = self.is_apart(readings.value, low) & self.is_apart(readings.value, high)
        self.has_three_values = np.logical_or.reduceat(is_between, starts)
        is_again = np.append(False, readings.file[1:] == readings.file[:-1])
        is_again[starts] = False
        self.is_twice_in_a_file = np.logical_or.reduceat(is_again, starts)

    @staticmethod
    def is_apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        # The same reading in Wh and in kWh differs in its last bits.
        return np.abs(one - other) > 1e-12 * np.abs(one)


def _is_second_hour(kept: Readings, groups: Groups, context: Context) -> np.ndarray:
    """Stamps that the clock showed twice, and that have a reading for each time."""
    if context.timezone is None:
        return np.zeros(len(kept), bool)
    is_twice = is_repeated(kept.stamp_s, context.timezone, context.flag(kept, "stamps", "end"))
    is_twice &= (kept.step_s <= 3600) & ~context.flag(kept, "is_dataset")
    return is_twice & ~groups.has_three_values & (groups.differs | groups.is_twice_in_a_file)


def drop_repeats(readings: Readings, context: Context, refusals: list[EtdError]) -> Readings:
    """Different values for one stamp are a gap, with an error in `refusals` in case many are."""
    starts = run_starts(readings.series, readings.stamp_s)
    if len(starts) == len(readings):
        return readings
    if len(compact(readings.length_s)) > 1:
        readings = readings.take(
            np.lexsort((-readings.length_s, readings.stamp_s, readings.series))
        )
        starts = run_starts(readings.series, readings.stamp_s, readings.length_s)
    groups, kept, tally = Groups(readings, starts), readings.take(starts), context.tally
    is_second_hour = _is_second_hour(kept, groups, context)
    is_register = context.flag(kept, "is_register")
    value = np.where(is_second_hour, groups.low + groups.high * ~is_register, kept.value)
    rows = kept.rows * (1 + is_second_hour)
    is_conflict = groups.differs & ~is_second_hour
    rule = context.options.repeats
    is_jitter = context.flag(kept, "is_power") & (kept.step_s < _JITTER_STEP_S)
    is_jitter &= (kept.length_s < _JITTER_STEP_S) & (is_conflict.mean() <= _MAX_JITTER_SHARE)
    is_settled = is_conflict & (is_jitter | (rule not in (None, "drop")))
    settled = {
        "first": kept.value,
        "last": readings.value[starts + groups.sizes - 1],
        "sum": groups.total,
    }.get(rule or "", groups.total / groups.sizes)
    if rule == "sum":
        is_settled = (groups.sizes > 1) & ~is_second_hour
        rows = np.where(is_settled, np.add.reduceat(readings.rows, starts), rows)
    is_gap = is_conflict & ~is_settled
    for name, is_so in (("settled_conflicts", is_settled), ("conflicts", is_gap)):
        at = np.flatnonzero(is_so)
        values = (
            f"{groups.low[g]:g} and {groups.high[g]:g} in {Path(context.files[kept.file[g]]).name}"
            for g in at
        )
        tally.note(name, len(at), map("{}: {}".format, context.places(kept, at), values))
    for group in islice(np.flatnonzero(is_gap), rule is None and not refusals):
        own = readings.value[starts[group] :][: groups.sizes[group]]
        other = starts[group] + int(np.argmax(np.abs(own - own[0])))
        refusals.append(conflict_error(readings, starts[group], other, context))
    spare = np.add.reduceat(readings.rows, starts) - rows
    is_repeat = (spare > 0) & ~is_conflict
    tally.note("repeats", spare[is_repeat].sum(), context.places(kept, np.flatnonzero(is_repeat)))
    tally.withdraw(spare.sum() + rows[is_gap].sum())
    return replace(kept, value=np.where(is_settled, settled, value), rows=rows).take(~is_gap)
