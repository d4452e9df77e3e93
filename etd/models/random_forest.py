"""A random forest."""

import warnings
from typing import Any

from pydantic import Field, PositiveInt

from etd.hardware import thread_count
from etd.models.base.rows import Rows
from etd.models.base.scikit import ScikitModel
from etd.settings import Frozen


class RandomForest(ScikitModel):
    slowness = 3

    class Settings(Frozen):
        n_estimators: PositiveInt = 100
        max_depth: PositiveInt | None = 20
        min_samples_split: int = Field(2, ge=2)
        min_samples_leaf: PositiveInt = 4
        max_exact_readings: PositiveInt = 5_000_000
        bins: int = Field(64, ge=2)

    def build(self, train: Rows) -> Any:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import KBinsDiscretizer

        settings = self.settings
        self.forest = RandomForestClassifier(
            **settings.model_dump(exclude={"max_exact_readings", "bins"}),
            n_jobs=thread_count(),
            random_state=self.seed,
        )
        if train.values.size <= settings.max_exact_readings:
            return self.forest
        # Most of a tree's time goes to sorting, which is quicker with few distinct values.
        self.method = f"histogram approximation, {settings.bins} bins"
        bins = KBinsDiscretizer(settings.bins, encode="ordinal", random_state=self.seed)
        return make_pipeline(bins, self.forest)

    def fit(self, train: Rows, validation: Rows) -> None:
        with warnings.catch_warnings():
            # A column with many zeros has fewer bins, which is no fault.
            warnings.filterwarnings("ignore", module="sklearn.preprocessing._discretization")
            super().fit(train, validation)
        # Threads add up the trees' votes in a different order on each run.
        self.forest.n_jobs = 1


MODEL = RandomForest
