"""A random forest."""

from typing import Any

from pydantic import Field, PositiveInt

from etd.hardware import thread_count
from etd.models.base.contract import Rows
from etd.models.base.scikit import ScikitModel
from etd.settings import Frozen


class RandomForest(ScikitModel):
    class Settings(Frozen):
        n_estimators: PositiveInt = 100
        max_depth: PositiveInt | None = 20
        min_samples_split: int = Field(2, ge=2)
        min_samples_leaf: PositiveInt = 4

    def build(self, train: Rows) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            **self.settings.model_dump(), n_jobs=thread_count(), random_state=self.seed
        )

    def fit(self, train: Rows, validation: Rows) -> None:
        super().fit(train, validation)
        # Threads add up the trees' votes in a different order on each run.
        self.estimator.n_jobs = 1


MODEL = RandomForest
