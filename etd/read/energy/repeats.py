"""One value for each series and stamp."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from etd.clock import COMMON_ZONES, is_repeated, repeated_from_s
from etd.errors import EtdError
from etd.read.arrays import run_lengths, run_starts
from etd.read.energy.context import EnergyContext
from etd.read.energy.corrections import is_replaced
from etd.read.readings import Readings, compact, is_constant

# A logger that samples faster than this may stamp two samples with the same second.
_JITTER_STEP_S = 60
_MAX_JITTER_SHARE = 0.2


def conflict_error(pair: Readings, context: EnergyContext) -> EtdError:
    """Ask about two readings for one stamp, naming any column that tells them apart."""
    first, second = (context.tables[number] for number in pair.file)
    one, other = pair.value
    fact = f"{context.where(pair, 0)} has two different values, {one:g} and {other:g}"
    if first is not second:
        return EtdError(
            f"{first.place} and {second.place}: {fact}. Settle it with --repeats last if the later "
            "file corrects the earlier, or with --repeats first, mean, sum or drop."
        )
    meter_id = context.index.id_of_series(pair.series[0])
    differences = first.differences(meter_id, pair.stamp_s[0]) if first.differences else {}
    if not differences:
        clocks = (
            "" if context.timezone else " If the clocks went back then, give --timezone instead."
        )
        return EtdError(
            f"{first.place}: {fact}. Settle it with --repeats first, last, mean, sum or drop."
            + clocks
        )
    shown = " and ".join(
        f"'{name}' ({', '.join(cells[:8])})" for name, cells in differences.items()
    )
    name, cells = next(iter(differences.items()))
    column, channels = shlex.quote(name), shlex.quote(",".join(cells[:12]))
    return EtdError(
        f"{first.place}: {fact}, in rows that differ in {shown}. If one of these is the "
        f"consumption, keep it with --where {column}=VALUE. If each is a part of it, give "
        f"--channel {channels} to add them up. Give --id-column {column} if they are different "
        "meters, or --repeats last if one corrects the other."
    )


def _is_apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    # The same reading in Wh and in kWh differs in its last bits.
    return np.abs(one - other) > 1e-12 * np.abs(one)


def _is_again_in_its_file(readings: Readings) -> np.ndarray:
    is_again = np.ones(len(readings), bool)
    is_again[run_starts(readings.series, readings.stamp_s, readings.file)] = False
    return is_again


class Repeats:
    """Readings in groups that share a series, a stamp and a length."""

    def __init__(self, readings: Readings) -> None:
        self.readings = readings
        self.starts = starts = run_starts(readings.series, readings.stamp_s, readings.length_s)
        self.sizes, self.firsts = run_lengths(starts, len(readings)), readings.take(starts)
        self.low = np.minimum.reduceat(readings.value, starts)
        self.high = np.maximum.reduceat(readings.value, starts)
        self.differs = _is_apart(self.low, self.high)
        self.is_twice_in_a_file = np.logical_or.reduceat(_is_again_in_its_file(readings), starts)

    def is_second_hour(self, zone: str | None, context: EnergyContext) -> np.ndarray:
        """The groups whose stamp the clock showed twice, and that have a reading for each time."""
        firsts, value = self.firsts, self.readings.value
        if zone is None:
            return np.zeros(len(firsts), bool)
        low, high = np.repeat(self.low, self.sizes), np.repeat(self.high, self.sizes)
        has_third = np.logical_or.reduceat(
            _is_apart(value, low) & _is_apart(value, high), self.starts
        )
        is_twice = is_repeated(firsts.stamp_s, zone, context.flag(firsts, "stamps", "end"))
        is_twice &= (firsts.step_s <= 3600) & ~context.flag(firsts, "is_dataset")
        return is_twice & ~has_third & (self.differs | self.is_twice_in_a_file)

    def evident_zone(self) -> str | None:
        """A zone whose clocks go back just where a file gives one whole hour twice."""
        firsts, is_twice = self.firsts, self.is_twice_in_a_file
        runs = run_starts(firsts.series, is_twice)
        hours = runs[
            is_twice[runs] & (run_lengths(runs, len(firsts)) * firsts.step_s[runs] == 3600)
        ]
        stamp_s = firsts.stamp_s[hours]
        for start_s in (stamp_s, stamp_s - firsts.step_s[hours]):
            for zone in COMMON_ZONES if len(hours) else ():
                if repeated_from_s(start_s, zone).any():
                    return zone
        return None


def _with_ends_on_the_old_clock(readings: Readings, zone: str, context: EnergyContext) -> Readings:
    """An interval that ends as clocks go from 03:00 to 02:00 is stamped 02:00. Make it 03:00."""
    is_end = context.flag(readings, "stamps", "end") & ~context.flag(readings, "is_register")
    if not is_end.any():
        return readings
    is_again = _is_again_in_its_file(readings)
    is_later = np.where(context.flag(readings, "is_newest_first"), np.roll(is_again, -1), is_again)
    stamp_s = readings.stamp_s + repeated_from_s(readings.stamp_s, zone) * (is_end & is_later)
    return replace(readings, stamp_s=stamp_s).take(np.lexsort((stamp_s, readings.series)))


def _grouped(readings: Readings, context: EnergyContext) -> tuple[Repeats, np.ndarray]:
    """The groups, without replaced readings, and which of them fall in a repeated hour."""
    zone = context.timezone or Repeats(readings).evident_zone()
    if zone:
        readings = _with_ends_on_the_old_clock(readings, zone, context)
    if not is_constant(readings.length_s):
        readings = readings.take(
            np.lexsort((-readings.length_s, readings.stamp_s, readings.series))
        )
    groups = Repeats(readings)
    is_second_hour = groups.is_second_hour(zone, context)
    is_one_pass_each = np.repeat(
        is_second_hour & groups.is_twice_in_a_file & (groups.sizes == 2), groups.sizes
    )
    is_dropped = is_replaced(readings, groups.starts) & ~is_one_pass_each
    if context.options.repeats != "sum" and is_dropped.any():
        groups = Repeats(context.without(readings, is_dropped, "repeated", "replaced"))
        is_second_hour = groups.is_second_hour(zone, context)
    if not context.timezone:
        rows = np.flatnonzero(is_second_hour)
        context.tally.note("repeated_hours", len(rows), context.places(groups.firsts, rows))
    return groups, is_second_hour


def drop_repeats(readings: Readings, context: EnergyContext, conflicts: list[Readings]) -> Readings:
    """Different values for one stamp are a gap, unless an option or a clock change settles them.

    The first such pair goes into `conflicts`, to be asked about in case there are many.
    """
    if len(run_starts(readings.series, readings.stamp_s)) == len(readings):
        return readings
    groups, is_second_hour = _grouped(readings, context)
    readings, kept, starts = groups.readings, groups.firsts, groups.starts
    rule, tally = context.options.repeats, context.tally
    both_passes = np.where(context.flag(kept, "is_register"), groups.low, groups.low + groups.high)
    value = np.where(is_second_hour, both_passes, kept.value)
    rows, all_rows = (
        np.where(is_second_hour, 2 * kept.rows, kept.rows),
        np.add.reduceat(readings.rows, starts),
    )
    rows = np.minimum(rows, all_rows)
    is_conflict = groups.differs & ~is_second_hour
    is_jitter = context.flag(kept, "is_power") & (kept.step_s < _JITTER_STEP_S)
    is_jitter &= (kept.length_s < _JITTER_STEP_S) & (is_conflict.mean() <= _MAX_JITTER_SHARE)
    is_settled = is_conflict & (is_jitter | (rule not in (None, "drop")))
    total = np.add.reduceat(readings.value, starts)
    by_rule = {"first": kept.value, "last": readings.value[starts + groups.sizes - 1], "sum": total}
    if rule == "sum":
        is_settled = (groups.sizes > 1) & ~is_second_hour
        rows = np.where(is_settled, all_rows, rows)
    value = np.where(is_settled, by_rule.get(rule or "", total / groups.sizes), value)
    is_gap = is_conflict & ~is_settled
    for name, is_so in (("settled_conflicts", is_settled), ("conflicts", is_gap)):
        at = np.flatnonzero(is_so)
        files = (Path(context.tables[number].place).name for number in kept.file[at])
        values = map("{:g} and {:g} in {}".format, groups.low[at], groups.high[at], files)
        tally.note(name, len(at), map("{}: {}".format, context.places(kept, at), values))
    if rule is None and not conflicts and is_gap.any():
        first, size = starts[is_gap][0], groups.sizes[is_gap][0]
        apart = np.abs(readings.value[first : first + size] - readings.value[first])
        conflicts.append(readings.take(np.array([first, first + apart.argmax()])))
    spare = all_rows - rows
    is_repeat = (spare > 0) & ~is_conflict
    tally.note("repeats", spare[is_repeat].sum(), context.places(kept, np.flatnonzero(is_repeat)))
    tally.withdraw(spare.sum() + rows[is_gap].sum())
    if len(compact(readings.step_s)) > 1 and rule == "sum":
        kept = replace(kept, step_s=np.maximum.reduceat(readings.step_s, starts))
    return replace(kept, value=value, rows=rows).take(~is_gap)
