"""The steps of this package in their order, for one part of the sorted readings."""

from dataclasses import replace

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S, Calendar
from etd.read import limits
from etd.read.collect.facts import DerivedFact
from etd.read.energy.context import EnergyContext
from etd.read.energy.corrections import without_cancelled
from etd.read.energy.grid import Intervals, add_up
from etd.read.energy.registers import decide_registers
from etd.read.energy.repeats import conflict_error, drop_repeats
from etd.read.energy.spans import to_spans
from etd.read.readings import ESTIMATE, Readings, compact, constant
from etd.read.tally import Tally


class Interpreter:
    def __init__(self, calendar: Calendar, context: EnergyContext, span_s: tuple[int, int]) -> None:
        """Stamps outside `span_s` are strays."""
        self._calendar, self._context, self._span_s = calendar, context, span_s
        self._conflicts: list[Readings] = []

    def intervals(self, readings: Readings) -> Intervals:
        """What was seen of each meter's consumption. Its exports become dated facts."""
        context, (first_s, end_s) = self._context, self._span_s
        if readings.stamp_s.min() < first_s or readings.stamp_s.max() >= end_s:
            is_stray = (readings.stamp_s < first_s) | (readings.stamp_s >= end_s)
            stray = np.flatnonzero(is_stray & (readings.rows > 0))
            count, places = readings.rows[stray].sum(), context.places(readings, stray)
            context.tally.withdraw(count, "garbled")
            context.tally.note(
                "garbled", count, map("{}: far from all other stamps".format, places)
            )
            readings = readings.take(~is_stray)
        if not (step_s := compact(readings.step_s)).all():
            step_s = np.where(step_s > 0, step_s, self._calendar.interval_s).astype(np.int32)
            readings = replace(readings, step_s=constant(step_s, len(readings)))
        is_export = context.flag(readings, "is_export")
        if not is_export.any():
            return self._consumption(readings)
        is_export = constant(is_export, len(readings))
        intervals = self._consumption(readings.take(~is_export))
        self._record_exports(readings.take(is_export))
        return intervals

    def _spans(
        self, readings: Readings, context: EnergyContext, conflicts: list[Readings]
    ) -> Readings:
        readings = without_cancelled(readings, context)
        decide_registers(readings, context)
        readings = drop_repeats(readings, context, conflicts)
        return to_spans(readings, self._calendar.interval_s, context)

    def _consumption(self, readings: Readings) -> Intervals:
        context = self._context
        spans = self._spans(readings, context, self._conflicts)
        limit = limits.conflict_limit(context.tally.rows_by_category.total())
        if self._conflicts and context.tally.findings["conflicts"].count > limit:
            raise conflict_error(self._conflicts[0], context)
        is_spread = np.minimum(compact(spans.step_s), MONTH_S) > self._calendar.interval_s
        if is_spread.any():
            spans = replace(spans, read_type=np.where(is_spread, ESTIMATE, spans.read_type))
        return add_up(spans, self._calendar, context, context.options.downsample == "sample")

    def _record_exports(self, readings: Readings) -> None:
        # What is odd in the exports says nothing about the consumption.
        quiet = replace(self._context, tally=Tally(), facts=[])
        calendar = Calendar(max(self._calendar.interval_s, DAY_S))
        sums = add_up(self._spans(readings, quiet, []), calendar, quiet, keeps_one_sample=False)
        if len(sums):
            last_days = calendar.start_s(sums.index + 1) // DAY_S - 1
            fact = DerivedFact("exported_kwh", sums.owner, last_days, np.abs(sums.kwh))
            self._context.facts.append(fact)
