"""The share of thieves among the nearest training rows."""

from typing import Any

from pydantic import PositiveInt

from etd.models.base.rows import Rows
from etd.models.base.scikit import ScikitModel, standardized
from etd.settings import Frozen


class NearestNeighbours(ScikitModel):
    class Settings(Frozen):
        neighbours: PositiveInt = 25
        standardize: bool = True

    def build(self, train: Rows) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        count = min(self.settings.neighbours, len(train.labels))
        return standardized(
            KNeighborsClassifier(count, algorithm="brute"), self.settings.standardize
        )


MODEL = NearestNeighbours
