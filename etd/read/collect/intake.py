"""The first pass: every table's readings go to disk, and its ids and details to the roster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from etd.clock import clock_changes, is_named
from etd.errors import EtdError
from etd.progress import progress
from etd.read import limits
from etd.read.collect.facts import FactStore
from etd.read.collect.roster import Roster
from etd.read.collect.scratch import ScratchFile
from etd.read.collect.sorter import Sorter
from etd.read.collect.stamps import StampCounts, TableEnds, shown_zone
from etd.read.columns.channels import asked_channels
from etd.read.columns.times import OFFSET_RESOLUTION_S
from etd.read.layouts.dataset import StoredDataset
from etd.read.layouts.recognise import TableSearch
from etd.read.options import ReadOptions
from etd.read.readings import Batch, Meaning, ParsedTable, constant, relabel
from etd.read.tally import Tally


def _check_garbled(place: str, tally: Tally) -> None:
    garbled, rows = tally.rows_by_category["garbled"], tally.rows_by_category.total()
    allowed = max(limits.GARBLED_ALWAYS_ALLOWED, limits.MAX_GARBLED_SHARE * rows)
    if garbled > allowed or (garbled and not tally.rows_by_category["used"]):
        example = tally.findings["garbled"].evidence[0].removeprefix(Path(place).name)
        raise EtdError(f"{place}{example}. {garbled:,} of {rows:,} readings cannot be read.")


def _unused_options(options: ReadOptions, used: set[str]) -> list[str]:
    """Why each option that chooses something has had no effect."""
    causes = {
        option: f"has no channel '{option.partition(' ')[2]}' for --channel. If each channel has a "
        "column of its own, name those with --value-column"
        for option in asked_channels(options).values()
    }
    causes |= {
        f"--where {condition}": f"no row of readings meets --where {condition}"
        for condition in options.where
    }
    for role in ("id", "time", "value", "months", "label"):
        if name := getattr(options, f"{role}_column"):
            option = f"--{role}-column"
            causes[option] = f"has no column '{name}' that {option} could apply to"
    for role in ("unit", "readings", "stamps"):
        if (value := getattr(options, role)) and f"--{role}" not in used:
            causes[f"--{role} {value}"] = f"--{role} {value} goes against what the file itself says"
    return [cause for option, cause in causes.items() if option not in used]


class Intake:
    """Reads every table once. A dataset that is the only source of readings is left where it lies.

    It is then `stored`, until `take_stored` reads it after all.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        options: ReadOptions,
        scratch: ScratchFile,
        is_part: bool = False,
    ) -> None:
        """A part leaves a file without readings to the join, which knows all the meters."""
        self.is_part = is_part
        self.options, self.tally = options, Tally()
        self.place = ", ".join(map(str, paths[:3])) + ("..." if len(paths) > 3 else "")
        self.roster, self.readings, self.facts = Roster(), Sorter(scratch), FactStore(scratch)
        self.stamp_counts = StampCounts()
        self.meanings: dict[Meaning, int] = {}
        self.tables: list[ParsedTable] = []
        self.descriptions: list[dict[str, Any]] = []
        self.stamp_verdicts: dict[str, dict[str, str | None]] = defaultdict(dict)
        """For each column of values whose stamps mark no known end: what each table's ends say."""
        self.needs_measuring = False
        self.stored: StoredDataset | None = None
        self._timezone = options.timezone
        self._offsets: list[np.ndarray] = []
        search = TableSearch(paths, options, self.tally)
        with progress("Reading", " readings") as self._bar:
            for table in search.with_readings():
                self.take_stored()
                self._take_table(table)
                self.stored = table.stored
                if len(self.tables) > 1:
                    self.take_stored()
            if not is_part or self.tables:
                for table in search.without_readings(self.roster.loose_ids):
                    self._take_table(table)
        self.timezone = self._timezone or shown_zone(self._offsets, self.place)

    def take_stored(self) -> None:
        if stored := self.stored:
            self.stored = None
            number = next(n for n, table in enumerate(self.tables) if table.stored is stored)
            for batch in stored.batches():
                self._take_batch(batch, number, TableEnds())

    def require_readings(self) -> None:
        """Refuse what one file among several may lack, but not all of them together."""
        if not any(table.has_readings for table in self.tables):
            raise EtdError(
                f"{self.place}: has only labels or attributes. If it has readings, name their "
                "columns with --time-column and --value-column."
            )
        if causes := _unused_options(self.options, self.tally.used_options):
            others = self.tally.findings.get("not_chosen")
            seen = f" In the rows left out, {', '.join(others.evidence)}." if others else ""
            raise EtdError(f"{self.place}: {causes[0]}.{seen}")

    def _take_zone(self, table: ParsedTable, zone: str) -> None:
        if not is_named(zone):
            instants, offsets_s = clock_changes(zone)
            before = np.stack([instants - OFFSET_RESOLUTION_S, offsets_s[:-1]], axis=1)
            self._offsets += [before, np.stack([instants, offsets_s[1:]], axis=1)]
        elif self._timezone not in (None, zone):
            raise EtdError(f"{table.place}: keeps the time of {zone}, not of {self._timezone}.")
        else:
            self._timezone = zone

    def _take_table(self, table: ParsedTable) -> None:
        if table.timezone:
            self._take_zone(table, table.timezone)
        self.tables.append(table)
        # A table without readings is read again each time that datasets are joined.
        self.descriptions += [
            new for new in table.descriptions if "values" in new or new not in self.descriptions
        ]
        tally, ends = table.tally, TableEnds()
        for batch in table.batches:
            self._take_batch(batch, len(self.tables) - 1, ends)
            tally.add(batch.tally)
            self._bar.update(batch.tally.rows_by_category.total())
        if table.has_readings and not tally.rows_by_category.total():
            raise EtdError(f"{table.place}: has no rows below its header.")
        if not table.is_dataset:
            _check_garbled(table.place, tally)
        if ends.earliest_s:
            self.stamp_verdicts[ends.column][table.place] = ends.stamps
        self.tally.add(tally)

    def _take_batch(self, batch: Batch, table_number: int, ends: TableEnds) -> None:
        codes = self.roster.enter(batch)
        if batch.facts:
            self.facts.add(codes[batch.facts.keys], batch.facts)
        if batch.offsets is not None:
            self._offsets.append(batch.offsets)
        for meaning, readings in batch.readings:
            if not len(readings):
                continue
            if not meaning.is_export:
                self.stamp_counts.add(readings.stamp_s)
                self.needs_measuring |= not readings.step_s[0]
            if meaning.stamps is None and not meaning.is_export:
                ends.column = meaning.column
                ends.add(readings.stamp_s)
            number = self.meanings.setdefault(meaning, len(self.meanings))
            readings = replace(
                readings,
                series=relabel(readings.series, codes),
                meaning=constant(np.int32(number), len(readings)),
                file=constant(np.int32(table_number), len(readings)),
            )
            self.roster.count(readings, meaning)
            self.readings.add(readings)
