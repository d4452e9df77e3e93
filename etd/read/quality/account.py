"""The account of every input row, and named findings with their evidence."""

import logging
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from etd.errors import EtdError
from etd.intervals import interval_name
from etd.read.cells.stamps import stamp_text
from etd.read.collect.intake import Intake
from etd.read.collect.roster import MeterIndex
from etd.read.quality.findings import Summary, roster_findings
from etd.read.tally import EXAMPLES, FINDINGS, ROW_CATEGORIES, WARNINGS, Finding, Tally

log = logging.getLogger(__name__)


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
                shown = finding.evidence[: 10 if finding.name == "skipped_files" else 1]
                log.warning("Warning: %s. For example, %s.", finding, ", ".join(shown))

    def summary(self) -> str:
        counts = ", ".join(f"{getattr(self, name):,} {name}" for name in ROW_CATEGORIES)
        zone = f" ({self.timezone})" if self.timezone else ""
        return (
            f"Meters: {self.meters:,}\nInterval: {self.interval}\n"
            f"Span: {self.first} to {self.last}{zone}\nEnergy: {self.total_kwh:,.3f} kWh\n"
            f"Readings: {self.rows:,} = {counts}"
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


def account(intake: Intake, index: MeterIndex, summary: Summary) -> Quality:
    """The account of everything that was read."""
    tally = Tally()
    for part in (intake.tally, summary.tally, roster_findings(index, summary)):
        tally.add(part)
    ends_s = summary.calendar.start_s(np.array(summary.ends, int))
    first, last = [stamp_text(seconds) for seconds in ends_s] or (None, None)
    return Quality(
        rows=tally.rows_by_category.total(),
        **{category: tally.rows_by_category[category] for category in ROW_CATEGORIES},
        meters=index.meter_count,
        interval=interval_name(summary.calendar.interval_s) if first else None,
        timezone=intake.timezone,
        first=first,
        last=last,
        total_kwh=round(summary.total_kwh, 6),
        findings=[tally.findings[name] for name in FINDINGS if name in tally.findings],
        files=intake.descriptions,
    )


def require_energy(intake: Intake, summary: Summary) -> None:
    if not summary.ends:
        findings = intake.tally.findings.values()
        causes = "".join(f" {found}, such as {found.evidence[0]}." for found in findings)
        raise EtdError(f"{intake.place}: has no readings of consumption.{causes}")
