"""A classifier or an anomaly detector in scikit-learn's style, named by its import path."""

from typing import Any

import numpy as np
from pydantic import Field

from etd.errors import EtdError
from etd.models.base.own_code import create_own
from etd.models.base.rows import Rows
from etd.models.base.scikit import ScikitModel
from etd.settings import Frozen, ImportPath

UNSUPERVISED_TYPES = ("outlier_detector", "density_estimator")
SCORING_METHODS = ("predict_proba", "decision_function", "score_samples")


def _type_in_scikit_learn(estimator: Any) -> str | None:
    if hasattr(estimator, "__sklearn_tags__"):
        return estimator.__sklearn_tags__().estimator_type
    return None


class OwnEstimator(ScikitModel):
    class Settings(Frozen):
        estimator: ImportPath
        arguments: dict[str, Any] = Field(default_factory=dict)
        unsupervised: bool = False
        """For an anomaly detector that does not say so itself, as scikit-learn's do."""

    def build(self, train: Rows) -> Any:
        import_path = self.settings.estimator
        estimator, self.device = create_own(import_path, self.settings.arguments, self.seed)
        can_score = any(hasattr(estimator, method) for method in SCORING_METHODS)
        if not (hasattr(estimator, "fit") and can_score):
            raise EtdError(f"{import_path} needs `fit`, and one of {', '.join(SCORING_METHODS)}.")
        return estimator

    @property
    def is_unsupervised(self) -> bool:
        if (
            self.settings.unsupervised
            or _type_in_scikit_learn(self.estimator) in UNSUPERVISED_TYPES
        ):
            return True
        return not any(hasattr(self.estimator, name) for name in SCORING_METHODS[:2])

    @property
    def default_threshold(self) -> float:
        return 0.0 if self.is_unsupervised else super().default_threshold

    def fit_estimator(self, train: Rows) -> None:
        if not self.is_unsupervised:
            super().fit_estimator(train)
            return
        rows, self.used_balancing = train.unbalanced(), False
        self.estimator.fit(rows.values[rows.labels == 0])

    def score(self, rows: Rows) -> np.ndarray:
        estimator = self.estimator
        if not self.is_unsupervised:
            return super().score(rows)
        if not hasattr(estimator, "score_samples"):
            # As in PyOD, whose decision function is high for anomalies.
            return estimator.decision_function(rows.values)
        # In scikit-learn, both methods are high for normal rows.
        return -getattr(estimator, "decision_function", estimator.score_samples)(rows.values)


MODEL = OwnEstimator
