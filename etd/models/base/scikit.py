"""Models that are one scikit-learn estimator."""

import inspect
from abc import abstractmethod
from typing import Any

import numpy as np

from etd.models.base.contract import Model
from etd.models.base.objects import object_from_files, object_to_files
from etd.models.base.rows import Rows


def standardized(estimator: Any, is_wanted: bool) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), estimator) if is_wanted else estimator


def _weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes a weight for each row, if it does."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    takes_weights = "sample_weight" in inspect.signature(estimator.fit).parameters
    return "sample_weight" if takes_weights else None


class ScikitModel(Model):
    libraries = ("scikit-learn", "skops")

    @abstractmethod
    def build(self, train: Rows) -> Any:
        """The unfitted estimator."""

    @property
    def default_threshold(self) -> float:
        return 0.5 if hasattr(self.estimator, "predict_proba") else 0.0

    def fit(self, train: Rows, validation: Rows) -> None:
        self.estimator = self.build(train)
        self.fit_estimator(train)

    def fit_estimator(self, train: Rows) -> None:
        weights = {}
        if train.weights is not None:
            argument = _weight_argument(self.estimator)
            self.used_balancing = argument is not None
            weights = {argument: train.weights} if argument else {}
        self.estimator.fit(train.values, train.labels, **weights)

    def score(self, rows: Rows) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            # A network gives one column, and a classifier one for each class.
            return np.reshape(self.estimator.predict_proba(rows.values), (len(rows), -1))[:, -1]
        return self.estimator.decision_function(rows.values)

    def to_files(self) -> dict[str, bytes]:
        return object_to_files(self.estimator)

    def restore(self, files: dict[str, bytes]) -> None:
        self.estimator = object_from_files(files, is_trusted=self.is_trusted)
