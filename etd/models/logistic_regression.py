"""Logistic regression."""

from typing import Any, Literal

from pydantic import PositiveFloat

from etd.models.base.rows import Rows
from etd.models.base.scikit import ScikitModel, standardized
from etd.settings import Frozen


class LogisticRegression(ScikitModel):
    class Settings(Frozen):
        C: PositiveFloat = 1.0
        penalty: Literal["l1", "l2"] = "l2"
        standardize: bool = True

    def build(self, train: Rows) -> Any:
        from sklearn import linear_model

        is_l1 = self.settings.penalty == "l1"
        regression = linear_model.LogisticRegression(
            C=self.settings.C,
            l1_ratio=float(is_l1),
            solver="liblinear" if is_l1 else "lbfgs",
            max_iter=1000,
            random_state=self.seed,
        )
        return standardized(regression, self.settings.standardize)


MODEL = LogisticRegression
