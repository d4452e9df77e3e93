"""What the steps that interpret readings need to know, and where they report."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from etd.clock import DAY_S
from etd.read.cells.stamps import stamp_text
from etd.read.collect.facts import DerivedFact
from etd.read.collect.roster import MeterIndex
from etd.read.options import ReadOptions
from etd.read.readings import Meaning, ParsedTable, Readings, compact
from etd.read.tally import Tally


@dataclass(frozen=True)
class EnergyContext:
    options: ReadOptions
    timezone: str | None
    index: MeterIndex
    meanings: list[Meaning]
    tables: list[ParsedTable]
    """By the number in each reading's `file`."""
    tally: Tally
    facts: list[DerivedFact] = field(default_factory=list)
    """Those found in the present group of meters."""

    def flag(self, readings: Readings, name: str, wanted: object = True) -> np.ndarray:
        """Whether a field of each reading's meaning has this value. It broadcasts over them."""
        is_so = np.array([getattr(meaning, name) == wanted for meaning in self.meanings])
        return is_so[:1] if is_so.all() or not is_so.any() else is_so[compact(readings.meaning)]

    def where(self, readings: Readings, row: int) -> str:
        meter_id = self.index.id_of_series(readings.series[row])
        return f"meter {meter_id} at {stamp_text(readings.stamp_s[row])}"

    def places(self, readings: Readings, rows: np.ndarray) -> Iterator[str]:
        return (self.where(readings, row) for row in rows)

    def without(
        self, readings: Readings, is_dropped: np.ndarray, category: str, finding: str
    ) -> Readings:
        """The other readings. The dropped ones move to another category of the account."""
        rows = np.flatnonzero(is_dropped)
        count = readings.rows[rows].sum()
        self.tally.withdraw(count, category)
        self.tally.note(finding, count, self.places(readings, rows))
        return readings.take(~is_dropped)

    def record(
        self, name: str, spans: Readings, values: np.ndarray, is_summed: bool = True
    ) -> None:
        """Keep a dated fact for the day on which each span ends: the day's sum, or its largest."""
        if len(spans):
            meters = self.index.meter_of_series[spans.series]
            days = (spans.stamp_s + spans.length_s) // DAY_S
            self.facts.append(
                DerivedFact(name, meters, days, values, np.add if is_summed else np.maximum)
            )
