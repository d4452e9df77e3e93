"""The second pass: the sorted readings become energy per interval, a group of meters at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from etd.clock import DAY_S
from etd.errors import EtdError
from etd.intervals import MONTH_S, Calendar, interval_name, interval_seconds
from etd.progress import progress
from etd.read import limits
from etd.read.arrays import run_starts
from etd.read.cells.stamps import stamp_text
from etd.read.collect.intake import Intake
from etd.read.collect.roster import MeterIndex
from etd.read.collect.sorter import MeterGroups
from etd.read.collect.steps import StepGauge, common_interval, natural_interval
from etd.read.energy.context import EnergyContext
from etd.read.energy.grid import Intervals, finish
from etd.read.energy.interpret import Interpreter
from etd.read.energy.registers import rises_and_falls
from etd.read.quality.findings import Summary
from etd.read.readings import Meaning, Readings, compact, is_constant


class IntervalError(EtdError):
    """The stamps show no interval, or too long a one. More of the meters' files may settle it."""


@dataclass(frozen=True)
class MeterGroup:
    """The results for the meters from `first` to just before `end`."""

    first: int
    end: int
    cells: Intervals | None
    facts: pa.Table | None


def _stamp_verdict(verdicts: dict[str, str | None]) -> str | None:
    votes = Counter(verdicts.values())
    return "end" if votes["end"] > votes["start"] else None


class Collection:
    """Run through `groups` once, after which the `summary` is whole."""

    def __init__(self, intake: Intake) -> None:
        intake.take_stored()
        self._intake, self._gauge = intake, StepGauge()
        self._even_steps: dict[tuple[int, int], np.ndarray] = {}
        """The steps of the parts that have only one, which need not be measured twice."""
        self.index: MeterIndex = intake.roster.index(intake.options.exact_ids, intake.tally)
        index, self._groups = self.index, MeterGroups.of(self.index.rows_of_meter)
        intake.readings.arrange(self._groups, index.meter_of_key, index.series_of_key)
        intake.facts.arrange(self._groups, index.meter_of_key, keeps_all=intake.is_part)
        meanings = [self._with_stamps(meaning) for meaning in intake.meanings]
        self._context = EnergyContext(
            intake.options, intake.timezone, index, meanings, intake.tables, intake.tally
        )
        calendar = Calendar(self._choose_interval())
        self.summary = Summary(calendar, np.zeros(len(index.rows_of_meter), np.int64))
        self._interpreter = Interpreter(calendar, self._context, self._checked_span_s(calendar))
        self._is_coarse = np.zeros(len(index.rows_of_meter), bool)
        self._steps_s: set[int] = set()
        self._touched: list[int] = []
        self._falls = 0

    def _with_stamps(self, meaning: Meaning) -> Meaning:
        verdict = _stamp_verdict(self._intake.stamp_verdicts.get(meaning.column, {}))
        return replace(meaning, stamps=meaning.stamps or verdict)

    def _measured(self, group: int) -> Iterator[Readings]:
        for part, readings in enumerate(self._intake.readings.parts(group)):
            step_s = self._even_steps.get((group, part))
            if step_s is None:
                step_s = self._gauge.measure(readings)
            if is_constant(step_s):
                self._even_steps[group, part] = step_s
            yield replace(readings, step_s=step_s)

    @cached_property
    def _interval_of_meter(self) -> np.ndarray:
        """Each meter's own interval in seconds, or 0. It may take a pass over the readings."""
        intervals_s, context = self.index.stated_interval_of_meter.copy(), self._context
        for group in range(len(self._groups) if self._intake.needs_measuring else 0):
            for part in self._measured(group):
                firsts = part.take(run_starts(part.series, part.step_s))
                own_s = natural_interval(firsts.step_s, context.flag(firsts, "is_dataset"))
                own_s = np.where(context.flag(firsts, "is_export"), 0, own_s)
                np.maximum.at(intervals_s, self.index.meter_of_series[firsts.series], own_s)
        return intervals_s

    def _choose_interval(self) -> int:
        if asked := self._intake.options.interval:
            return interval_seconds(asked)
        known = np.flatnonzero(self._interval_of_meter)
        if not len(known):
            if self._intake.needs_measuring:
                raise IntervalError(
                    f"{self._intake.place}: no meter has two stamps, so the interval cannot be "
                    "measured. Give it with --interval."
                )
            return MONTH_S
        interval_s = common_interval(self._interval_of_meter[known])
        in_use, firsts = np.unique(self._interval_of_meter[known], return_index=True)
        examples = [
            f"{interval_name(own_s)}: meter {self.index.ids[meter]}"
            for own_s, meter in zip(in_use, known[firsts], strict=True)
            if own_s <= interval_s
        ]
        if len(examples) > 1:
            self._intake.tally.note("mixed_intervals", len(examples), examples[::-1])
        return interval_s

    def _checked_span_s(self, calendar: Calendar) -> tuple[int, int]:
        first_s, end_s = self._intake.stamp_counts.usual_span_s(calendar.is_monthly)
        if not calendar.is_monthly and end_s - first_s > limits.MAX_SPAN_YEARS * 12 * MONTH_S:
            raise EtdError(
                f"{self._intake.place}: the stamps run from {stamp_text(first_s)} to "
                f"{stamp_text(end_s)}, and the limit is {limits.MAX_SPAN_YEARS} years. Correct "
                "the wrong stamps, or give --interval 1month."
            )
        return first_s, end_s

    def _admit_coarse_meters(self, readings: Readings) -> None:
        """A few meters may be read less often than the interval, but not the common ones."""
        interval_s = self.summary.calendar.interval_s
        is_coarse = np.minimum(compact(readings.step_s), MONTH_S) > interval_s
        rows = np.flatnonzero(is_coarse & ~self._context.flag(readings, "is_export"))
        if not len(rows):
            return
        common_s = common_interval(self._interval_of_meter[self._interval_of_meter > 0])
        common = rows[np.minimum(readings.step_s[rows], MONTH_S) <= common_s]
        if len(common):
            raise IntervalError(
                f"{self._intake.tables[readings.file[common[0]]].place}: meter "
                f"{self.index.id_of_series(readings.series[common[0]])} has a reading every "
                f"{interval_name(readings.step_s[common[0]])}, so it cannot give one every "
                f"{interval_name(interval_s)}. Use a longer --interval."
            )
        series = readings.series if len(is_coarse) == 1 else readings.series[rows]
        self._is_coarse[self.index.meter_of_series[series]] = True

    def _cells(self, group: int) -> Intervals | None:
        sums = []
        for part in self._measured(group):
            self._admit_coarse_meters(part)
            sums.append(self._interpreter.intervals(part))
            if self._intake.is_part:
                self._note_for_joining(part, sums[-1])
        if not any(sums):
            return None
        return finish(Intervals.join(sums), self.summary.calendar, self._context) or None

    def groups(self) -> Iterator[MeterGroup]:
        """The meters' intervals and dated facts, in id order."""
        intake, bounds = self._intake, self._groups.bounds.tolist()
        with progress("Interpreting", " groups", len(self._groups)) as bar:
            for group in range(len(self._groups)):
                self._context.facts.clear()
                if cells := self._cells(group):
                    self.summary.add(cells, self._is_coarse, self.index.ids, intake.timezone)
                facts = intake.facts.table(group, self._context.facts)
                if cells or facts:
                    yield MeterGroup(bounds[group], bounds[group + 1], cells, facts)
                bar.update()
        self._note_choices()

    def _note_choices(self) -> None:
        """Report what was decided from the data, where the files themselves did not say."""
        tally, meanings = self._intake.tally, [m for m in self._context.meanings if not m.is_export]
        registers = sorted({meaning.column for meaning in meanings if meaning.is_register})
        tally.note("registers", len(registers), registers)
        in_utc = sorted({m.column for m in meanings if m.is_utc and not self._intake.timezone})
        tally.note("utc", len(in_utc), in_utc)
        coarse = np.flatnonzero(self._is_coarse)
        tally.note("coarse_meters", len(coarse), (self.index.ids[meter] for meter in coarse))
        for column, verdicts in self._intake.stamp_verdicts.items():
            doubtful = [place for place, said in verdicts.items() if said in ("end", "maybe end")]
            if column in registers:
                continue
            if _stamp_verdict(verdicts):
                tally.note("end_stamps", len(doubtful), (Path(place).name for place in doubtful))
            elif len(doubtful) > list(verdicts.values()).count("start"):
                tally.note(
                    "doubtful_stamps", len(doubtful), (Path(place).name for place in doubtful)
                )

    def _note_for_joining(self, readings: Readings, sums: Intervals) -> None:
        self._steps_s |= set(readings.step_s[run_starts(compact(readings.step_s))].tolist())
        self._touched += [int(sums.index.min()), int(sums.index.max())] if len(sums) else []
        self._falls += rises_and_falls(readings.take(slice(10_000)))[1]

    def joining(self) -> dict[str, Any] | None:
        """How a part was read, and the intervals that it touches.

        None if other files of the same meters could change that: with registers, bills, or too
        few readings to tell these from interval data.
        """
        meanings = self._context.meanings
        is_plain = all(0 < step_s <= DAY_S for step_s in self._steps_s) and self._falls >= 3
        if not is_plain or not self._touched or any(meaning.is_register for meaning in meanings):
            return None
        stamps = sorted({meaning.stamps or "start" for meaning in meanings})
        reading = [self.summary.calendar.interval_s, sorted(self._steps_s), stamps]
        return {"reading": reading, "first": min(self._touched), "last": max(self._touched)}
