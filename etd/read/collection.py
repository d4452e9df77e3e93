"""The one path from files to meters: every table is read once, then interpreted meter by meter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from etd.errors import EtdError
from etd.intervals import MONTH_S, Calendar, interval_name, interval_seconds
from etd.progress import progress
from etd.read import limits
from etd.read.cells.stamps import stamp_text
from etd.read.collect.intake import Intake
from etd.read.collect.spill import Shelf
from etd.read.collect.steps import StepGauge, natural_interval
from etd.read.energy.context import Context
from etd.read.energy.grid import Intervals, add_up, finish
from etd.read.energy.registers import decide_registers
from etd.read.energy.repeats import drop_repeats
from etd.read.energy.spans import to_spans
from etd.read.options import ReadOptions
from etd.read.quality.account import FATES, FINDINGS, Quality, Tally
from etd.read.quality.findings import Inspector
from etd.read.readings import Readings, compact, constant


class IntervalError(EtdError):
    """The stamps show no interval, or too long a one. More of the meters' files may settle it."""


class Collection:
    """Some files' meters. Run through `groups` once, and then ask for the `quality`."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions, shelf: Shelf) -> None:
        self._intake = intake = Intake(paths, options, shelf)
        self.tally, self.timezone = intake.tally, intake.timezone
        self.census = census = intake.roster.census(options.exact_ids, self.tally)
        intake.spill.arrange(census.series_of_key, census.meter_of_key, census.rows_of_meter)
        self._context = Context(
            options, self.timezone, census, list(intake.meanings), intake.files, self.tally
        )
        self._gauge = StepGauge()
        self._names = ", ".join(map(str, paths[:3])) + ("..." if len(paths) > 3 else "")
        self.calendar = Calendar(self._choose_interval(options.interval))
        self._inspector = Inspector(census, self.calendar, self.timezone)
        self._ends: list[int] = []
        self._total_kwh = 0.0

    def _measured(self, parts: list[int]) -> Iterator[Readings]:
        for readings in self._intake.spill.parts(parts):
            yield replace(readings, step_s=self._gauge.measure(readings))

    def _choose_interval(self, asked: str | None) -> int:
        if asked:
            return interval_seconds(asked)
        example_of = dict(self._intake.stated_intervals)
        if self._intake.needs_measuring:
            parts = [part for group in self._intake.spill.groups() for part in group]
            for readings in self._measured(parts):
                steps_s, rows = np.unique(compact(readings.step_s), return_index=True)
                for step_s, row in zip(steps_s[steps_s > 0], rows[steps_s > 0], strict=True):
                    is_dataset = self._context.meanings[readings.meaning[row]].is_dataset
                    meter = f"meter {self.census.id_of_series(readings.series[row])}"
                    example_of.setdefault(natural_interval(int(step_s), is_dataset), meter)
            if not example_of:
                raise IntervalError(
                    f"{self._names}: no meter has two stamps, so the interval cannot be measured. "
                    "Give it with --interval."
                )
        if len(example_of) > 1:
            evidence = (f"{interval_name(s)}: {example_of[s]}" for s in sorted(example_of)[::-1])
            self.tally.note("mixed_intervals", len(example_of), evidence)
        return max(example_of, default=MONTH_S)

    def _with_checked_steps(self, readings: Readings) -> Readings:
        interval_s, step_s = self.calendar.interval_s, compact(readings.step_s)
        for row in np.flatnonzero(np.minimum(step_s, MONTH_S) > interval_s)[:1]:
            raise IntervalError(
                f"{self._context.files[readings.file[row]]}: meter "
                f"{self.census.id_of_series(readings.series[row])} has a reading every "
                f"{interval_name(step_s[row])}, so it cannot give one every "
                f"{interval_name(interval_s)}. Use a longer --interval."
            )
        if step_s.all():
            return readings
        step_s = np.where(step_s > 0, step_s, interval_s).astype(np.int32)
        return replace(readings, step_s=constant(step_s, len(readings)))

    def _sums(self, readings: Readings, refusals: list[EtdError]) -> Intervals:
        context = self._context
        readings = self._with_checked_steps(readings)
        decide_registers(readings, context)
        readings = drop_repeats(readings, context, refusals)
        conflicts = self.tally.findings.get("conflicts")
        if (
            refusals
            and conflicts
            and conflicts.count > limits.conflict_limit(self.tally.fates.total())
        ):
            raise refusals[0]
        spans = to_spans(readings, self.calendar.interval_s, context)
        return add_up(spans, self.calendar, context.options.downsample == "sample")

    def groups(self) -> Iterator[Intervals]:
        """The meters' intervals, a few whole meters at a time, in id order."""
        refusals: list[EtdError] = []
        groups = self._intake.spill.groups()
        with progress("Interpreting", " groups", len(groups)) as bar:
            for parts in groups:
                sums = Intervals.join(
                    [self._sums(part, refusals) for part in self._measured(parts)]
                )
                if len(sums) and len(cells := finish(sums, self.calendar, self._context)):
                    self._inspector.inspect(cells)
                    self._ends += [int(cells.index.min()), int(cells.index.max())]
                    self._total_kwh += float(cells.kwh.sum())
                    yield cells
                bar.update()
        self._conclude()

    def _conclude(self) -> None:
        self._inspector.conclude()
        for name, field in (("registers", "is_register"), ("utc", "is_utc")):
            found = sorted({m.column for m in self._context.meanings if getattr(m, field)})
            self.tally.note(name, len(found), found)

    @property
    def index_range(self) -> tuple[int, int] | None:
        """The first and the last interval with a reading."""
        return (min(self._ends), max(self._ends)) if self._ends else None

    @property
    def is_one_dataset(self) -> bool:
        return len(self._intake.files) == 1 and not self._intake.has_raw_files

    def require_readings(self) -> None:
        """Refuse what one file among several may lack, but not all of them together."""
        if not self._intake.has_readings:
            raise EtdError(
                f"{self._names}: has only labels or attributes. If it has readings, name their "
                "columns with --time-column and --value-column."
            )
        if not self._ends:
            causes = "".join(f" {finding}." for finding in self.tally.findings.values())
            raise EtdError(f"{self._names}: has no readings.{causes}")
        label = self._context.options.label_column
        if label and not any("label" in file for file in self._intake.descriptions):
            raise EtdError(f"{self._names}: has no column '{label}' for --label-column.")

    def provenance(self) -> tuple[Tally, list[dict[str, Any]]]:
        """What a dataset must remember of its raw files."""
        return self.tally, self._intake.descriptions

    def quality(self) -> Quality:
        tally = Tally()
        tally.add(self.tally)
        tally.add(self._inspector.tally)
        findings = [tally.findings[name] for name in FINDINGS if name in tally.findings]
        ends = self.calendar.start_s(np.array(self.index_range or [], int))
        first, last = [stamp_text(seconds) for seconds in ends] or (None, None)
        return Quality(
            rows=tally.fates.total(),
            **{fate: tally.fates[fate] for fate in FATES},
            meters=self.census.meter_count,
            interval=interval_name(self.calendar.interval_s) if first else None,
            timezone=self.timezone,
            first=first,
            last=last,
            total_kwh=round(self._total_kwh, 6),
            findings=findings,
            files=self._intake.descriptions,
        )
