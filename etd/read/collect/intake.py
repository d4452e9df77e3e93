"""The first pass: every table's readings go to disk, and its ids and facts to the roster."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from etd.errors import EtdError
from etd.intervals import MONTH_S
from etd.progress import progress
from etd.read import limits
from etd.read.cells.stamps import stamp_text
from etd.read.collect.roster import Roster
from etd.read.collect.spill import Shelf, Spill, relabel
from etd.read.collect.steps import natural_interval
from etd.read.files.sources import find_sources
from etd.read.files.table import Table
from etd.read.layouts.base.registry import understand
from etd.read.options import ReadOptions
from etd.read.quality.account import Tally
from etd.read.readings import Batch, Meaning, Understood, constant


def _check_garbled(table: Table, tally: Tally) -> None:
    garbled, rows = tally.fates["garbled"], tally.fates.total()
    allowed = max(limits.GARBLED_ALWAYS_ALLOWED, limits.MAX_GARBLED_SHARE * rows)
    if garbled > allowed or (garbled and not tally.fates["used"]):
        example = tally.findings["garbled"].evidence[0].removeprefix(table.source.name)
        raise EtdError(f"{table.source}{example}. {garbled:,} of {rows:,} readings cannot be read.")


class Intake:
    def __init__(self, paths: Sequence[Path], options: ReadOptions, shelf: Shelf) -> None:
        self.roster, self.spill, self.tally = Roster(), Spill(shelf), Tally()
        self.timezone = options.timezone
        self.meanings: dict[Meaning, int] = {}
        self.files: list[str] = []
        self.descriptions: list[dict[str, Any]] = []
        self.stated_intervals: dict[int, str] = {}
        """Each interval that a layout states, and a file that has it."""
        self.needs_measuring = self.has_readings = self.has_raw_files = False
        self._extremes: list[tuple[int, str]] = []
        facts = find_sources(options.side_files)
        named = {source.path.resolve() for source in facts}
        others = [source for source in find_sources(paths) if source.path.resolve() not in named]
        with progress("Reading", " readings") as self._bar:
            for source in others + facts:
                for table, understood in understand(source, options, source in facts):
                    self._take_table(table, understood)
                    if source.path == options.labels and "label" not in understood.descriptions[0]:
                        raise table.error("has no label column. Name it with --label-column.")

    def _take_table(self, table: Table, understood: Understood) -> None:
        if understood.timezone and self.timezone not in (None, understood.timezone):
            raise table.error(f"keeps the time of {understood.timezone}, not of {self.timezone}.")
        self.timezone = self.timezone or understood.timezone
        self.files.append(table.place(file=str(table.source)))
        self.descriptions += [
            new
            for new in understood.descriptions
            if new.get("layout") != "labels and attributes" or new not in self.descriptions
        ]
        self.has_readings |= understood.has_readings
        tally = Tally()
        for batch in understood.batches:
            self._take_batch(table, batch)
            tally.add(batch.tally)
            self._bar.update(batch.tally.fates.total())
        if understood.has_readings and not tally.fates.total():
            raise table.error("has no rows below its header.")
        if not understood.is_dataset:
            self.has_raw_files = True
            _check_garbled(table, tally)
        self.tally.add(tally)

    def _take_batch(self, table: Table, batch: Batch) -> None:
        codes = self.roster.enter(batch)
        for meaning, readings in batch.readings:
            if not len(readings):
                continue
            self._check_span(readings.stamp_s)
            if step_s := int(readings.step_s[0]):
                interval_s = natural_interval(step_s, meaning.is_dataset)
                self.stated_intervals.setdefault(interval_s, table.place())
            else:
                self.needs_measuring = True
            number = self.meanings.setdefault(meaning, len(self.meanings))
            readings = replace(
                readings,
                series=relabel(readings.series, codes),
                meaning=constant(np.int32(number), len(readings)),
                file=constant(np.int32(len(self.files) - 1), len(readings)),
            )
            self.roster.count(readings)
            self.spill.add(readings)

    def _check_span(self, stamp_s: np.ndarray) -> None:
        seen = [
            *self._extremes,
            *((int(s), self.files[-1]) for s in (stamp_s.min(), stamp_s.max())),
        ]
        self._extremes = (first_s, first_file), (last_s, last_file) = [min(seen), max(seen)]
        if last_s - first_s > limits.MAX_SPAN_YEARS * 12 * MONTH_S:
            raise EtdError(
                f"{' and '.join(dict.fromkeys((first_file, last_file)))}: the stamps run from "
                f"{stamp_text(first_s)} to {stamp_text(last_s)}, and the limit is "
                f"{limits.MAX_SPAN_YEARS} years. Correct or remove the stray stamp."
            )
