"""The count of every input row, and named findings with their evidence, which all stages add to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

EXAMPLES = 3
FILES_NAMED = 1000
"""Files that are passed over are all named, up to this many."""
ROW_CATEGORIES = ("used", "repeated", "garbled", "missing", "excluded")

FINDINGS = {
    "garbled": "readings could not be read, and are gaps",
    "repeats": "readings were given more than once, and count once",
    "conflicts": "stamps have different values, and are gaps; --repeats or --timezone settles them",
    "settled_conflicts": "stamps had different values, which were settled as asked or averaged",
    "overlaps": "readings lie inside another reading's period, and were left out",
    "replaced": "readings were cancelled, or replaced by an actual or later one",
    "other_channels": "readings are exports, other quantities or totals, and were kept apart",
    "not_chosen": "readings were left out by --where",
    "unused_columns": "other columns of energy were not added; --value-column A,B adds columns",
    "skipped_files": "files or sheets are of no kind that etd reads, and were passed over",
    "hidden_files": "hidden files, hidden sheets and notes were passed over",
    "end_stamps": "files run from just after midnight to midnight, so stamps end their intervals",
    "doubtful_stamps": "files may stamp each interval's end; if so, give --stamps end",
    "repeated_hours": "stamps fall in an hour that clocks repeat, and both readings count; "
    "give --timezone to be sure",
    "estimates": "intervals are estimates",
    "odd_months": "bills have an impossible number of months, and were given the usual one",
    "registers": "columns are running totals, and were turned into energy per interval",
    "rollovers": "times a register rolled over",
    "meter_swaps": "times a register was reset, swapped or misread; that interval is a gap",
    "register_falls": "times a register went down; that period is a gap, and the fall is kept",
    "unread_periods": "periods between register reads are too long to place, and are gaps",
    "thin_intervals": "intervals were less than half seen, and are gaps",
    "utc": "columns are in UTC, and so are times and days; --timezone gives local days",
    "mixed_intervals": "intervals are in use, and the coarsest common one was taken",
    "coarse_meters": "meters are read less often than the rest, so their intervals are estimates",
    "rounded_ids": "ids were rounded by a spreadsheet, which can merge meters; export them again",
    "respelled_ids": "ids were joined to one that differs only in case or a last period",
    "label_conflicts": "meters have both labels; each inspection is kept, and the label is theft",
    "unknown_codes": "events or statuses are unknown; --code CODE=NAME says what they mean",
    "unmatched_ids": "ids have labels, attributes, events or exports, but no readings",
    "unlabelled_meters": "meters have no label",
    "empty_meters": "meters have no readings",
    "gaps": "intervals are missing between a meter's first and last reading",
    "negatives": "intervals are below zero",
    "spikes": "meters peak at over 30 times their other readings' mean",
    "stuck_meters": "meters repeat one value above zero for a day, and at least 7 readings",
    "dead_meters": "meters read only zero, or end in zeros for a week and at least 3 readings",
}
WARNINGS = {
    "garbled",
    "conflicts",
    "overlaps",
    "unused_columns",
    "skipped_files",
    "doubtful_stamps",
    "repeated_hours",
    "odd_months",
    "utc",
    "mixed_intervals",
    "coarse_meters",
    "rounded_ids",
    "unknown_codes",
    "unmatched_ids",
}
"""Findings that every command prints, because the user may want to act on them."""


@dataclass
class Finding:
    name: str
    count: int = 0
    evidence: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.name}: {self.count:,} {FINDINGS[self.name]}"


@dataclass
class Tally:
    rows_by_category: Counter[str] = field(default_factory=Counter)
    findings: dict[str, Finding] = field(default_factory=dict)
    used_options: set[str] = field(default_factory=set)
    """The options that have had an effect, as they are typed."""

    def note(self, name: str, count: Any, evidence: Iterable[str]) -> None:
        """Add to a finding. Only the first few items of `evidence` are ever computed."""
        if not count:
            return
        finding = self.findings.setdefault(name, Finding(name))
        finding.count += int(count)
        most = FILES_NAMED if name in ("skipped_files", "hidden_files") else EXAMPLES
        for text in islice(evidence, most - len(finding.evidence)):
            if text not in finding.evidence:
                finding.evidence.append(text)

    def count(self, category: str, rows: Any) -> None:
        self.rows_by_category[category] += int(rows)

    def set_aside(self, category: str, name: str, rows: Any, evidence: Iterable[str]) -> None:
        """Count rows that are not used, with the finding that says why."""
        self.count(category, rows)
        self.note(name, rows, evidence)

    def withdraw(self, rows: Any, category: str = "repeated") -> None:
        """Give another category to rows that were counted as used."""
        self.count("used", -int(rows))
        self.count(category, rows)

    def add(self, other: "Tally") -> None:
        self.rows_by_category.update(other.rows_by_category)
        self.used_options |= other.used_options
        for finding in other.findings.values():
            self.note(finding.name, finding.count, finding.evidence)
