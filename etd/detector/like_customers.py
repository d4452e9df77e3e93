"""What customers of the same class usually use."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.features.attributes import as_text
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.meters import Meters
from etd.windows import mean

MIN_CLASS_SIZE = 20
MIN_EXPLAINED_SHARE = 0.05


@dataclass(frozen=True)
class LikeCustomers:
    """The median kWh of a period: `overall`, and for each class.

    The classes are the values of the one attribute, such as the tariff, that best explains how
    much customers use. `attribute` is None where none does.
    """

    overall: float = float("nan")
    attribute: str | None = None
    by_class: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, meters: Meters) -> Self:
        totals = totals_kwh(meters.by_day)
        use = pd.Series(np.log(mean(np.where(totals > IDLE_KWH, totals, np.nan))), dtype=float)
        overall = use.median()
        best, least_error = cls(np.exp(overall)), (1 - MIN_EXPLAINED_SHARE) * use.var()
        for attribute, values in meters.attributes.items():
            classes = as_text(values)
            groups = use.groupby(classes)
            medians = groups.median()[groups.count() >= MIN_CLASS_SIZE]
            error = (use - classes.map(medians).astype(float).fillna(overall)).var()
            if error < least_error:
                best = cls(np.exp(overall), str(attribute), np.exp(medians).to_dict())
                least_error = error
        return best

    def usual_kwh(self, meters: Meters) -> np.ndarray:
        """For each meter, its class's median; the overall one where its class is not known."""
        if self.attribute not in meters.attributes:
            return np.full(len(meters), self.overall)
        usual = as_text(meters.attributes[self.attribute]).map(self.by_class)
        return usual.astype(float).fillna(self.overall).to_numpy()
