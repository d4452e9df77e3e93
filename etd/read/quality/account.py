"""The account of every input row, and named findings with their evidence."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

log = logging.getLogger(__name__)

EXAMPLES = 3
FATES = ("used", "repeated", "garbled", "missing", "excluded")

FINDINGS = {
    "garbled": "readings could not be read, and are gaps",
    "repeats": "readings were given more than once, and count once",
    "conflicts": "stamps have different values, and are gaps; --repeats or --timezone settles them",
    "settled_conflicts": "stamps had different values, which were settled as asked or averaged",
    "overlaps": "readings lie inside another reading's period, and were left out",
    "other_channels": "readings are exports, other quantities or totals, and were kept apart",
    "registers": "columns are running totals, and were turned into energy per interval",
    "rollovers": "times a register rolled over",
    "meter_swaps": "times a register was reset, swapped or misread; that interval is a gap",
    "unread_periods": "periods between register reads are too long to place, and are gaps",
    "thin_intervals": "intervals were less than half seen, and are gaps",
    "utc": "columns have UTC offsets, so times and days are in UTC; --timezone gives local days",
    "mixed_intervals": "intervals are in use, and the coarsest was taken",
    "respelled_ids": "ids were joined to one that differs only in case or a last period",
    "label_conflicts": "meters have both labels; the latest inspection stands, or else theft",
    "unmatched_ids": "ids have labels or attributes but no readings",
    "unlabelled_meters": "meters have no label",
    "empty_meters": "meters have no readings",
    "gaps": "intervals are missing between a meter's first and last reading",
    "negatives": "intervals are below zero",
    "spikes": "meters peak at over 30 times their other readings' mean",
    "stuck_meters": "meters repeat one value above zero for a day, and at least 7 readings",
    "dead_meters": "meters read only zero, or end in zeros for a week and at least 3 readings",
}
WARNINGS = {"garbled", "conflicts", "overlaps", "utc", "mixed_intervals", "unmatched_ids"}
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
    fates: Counter[str] = field(default_factory=Counter)
    findings: dict[str, Finding] = field(default_factory=dict)

    def note(self, name: str, count: Any, evidence: Iterable[str]) -> None:
        """Add to a finding. Only the first few items of `evidence` are ever computed."""
        if not count:
            return
        finding = self.findings.setdefault(name, Finding(name))
        finding.count += int(count)
        room = range(EXAMPLES - len(finding.evidence))
        finding.evidence += [text for _, text in zip(room, evidence, strict=False)]

    def count(self, fate: str, rows: Any) -> None:
        self.fates[fate] += int(rows)

    def withdraw(self, rows: Any, fate: str = "repeated") -> None:
        """Give another fate to rows that were counted as used."""
        self.count("used", -int(rows))
        self.count(fate, rows)

    def add(self, other: "Tally") -> None:
        self.fates.update(other.fates)
        for finding in other.findings.values():
            self.note(finding.name, finding.count, finding.evidence)


@dataclass(frozen=True)
class Quality:
    """What was understood. A row is one reading: a cell, in a table with many to a line."""

    rows: int
    used: int
    repeated: int
    garbled: int
    missing: int
    excluded: int
    meters: int
    interval: str | None
    timezone: str | None
    first: str | None
    last: str | None
    total_kwh: float
    findings: list[Finding]
    files: list[dict[str, Any]]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def warn(self) -> None:
        for finding in self.findings:
            if finding.name in WARNINGS:
                log.warning("Warning: %s. For example, %s.", finding, finding.evidence[0])

    def summary(self) -> str:
        fates = ", ".join(f"{getattr(self, fate):,} {fate}" for fate in FATES)
        zone = f" ({self.timezone})" if self.timezone else ""
        return (
            f"Meters: {self.meters:,}\nInterval: {self.interval}\n"
            f"Span: {self.first} to {self.last}{zone}\nEnergy: {self.total_kwh:,.3f} kWh\n"
            f"Readings: {self.rows:,} = {fates}"
        )

    def report(self) -> str:
        """The summary, after how each kind of file was read and before the findings."""
        alike: dict[str, list[str]] = {}
        for file in self.files:
            lines = (f"  {key}: {value}" for key, value in file.items() if key != "file")
            alike.setdefault("\n".join(lines), []).append(file["file"])
        parts = [
            ", ".join(names[:EXAMPLES])
            + (f" and {len(names) - EXAMPLES} more" if len(names) > EXAMPLES else "")
            + f"\n{how}"
            for how, names in alike.items()
        ]
        findings = ["\n    ".join([f"  {found}", *found.evidence]) for found in self.findings]
        return "\n".join([*parts, self.summary(), "Findings:", *(findings or ["  none"])])
