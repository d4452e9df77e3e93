"""What the steps that interpret readings need to know, and where they report."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from etd.read.cells.stamps import stamp_text
from etd.read.collect.roster import Census
from etd.read.options import ReadOptions
from etd.read.quality.account import Tally
from etd.read.readings import Meaning, Readings, compact


@dataclass(frozen=True)
class Context:
    options: ReadOptions
    timezone: str | None
    census: Census
    meanings: list[Meaning]
    files: list[str]
    tally: Tally

    def flag(self, readings: Readings, field: str, wanted: object = True) -> np.ndarray:
        """Whether a field of each reading's meaning has this value. It broadcasts over them."""
        is_so = np.array([getattr(meaning, field) == wanted for meaning in self.meanings])
        return is_so[:1] if is_so.all() or not is_so.any() else is_so[compact(readings.meaning)]

    def where(self, readings: Readings, row: int) -> str:
        meter_id = self.census.id_of_series(readings.series[row])
        return f"meter {meter_id} at {stamp_text(readings.stamp_s[row])}"

    def places(self, readings: Readings, rows: np.ndarray) -> Iterator[str]:
        return (self.where(readings, row) for row in rows)
