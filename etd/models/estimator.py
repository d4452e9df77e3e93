"""A researcher's own scikit-learn-style estimator, named by its import path."""

from pkgutil import resolve_name
from typing import Any

from pydantic import Field

from etd.errors import EtdError
from etd.models.base.contract import Rows
from etd.models.base.scikit import ScikitModel
from etd.settings import Frozen


def instantiate(import_path: str, arguments: dict[str, Any]) -> Any:
    try:
        estimator = resolve_name(import_path)(**arguments)
    except (ImportError, AttributeError, TypeError) as error:
        raise EtdError(f"Cannot create the estimator {import_path}: {error}") from None
    can_score = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if not (hasattr(estimator, "fit") and can_score):
        raise EtdError(f"{import_path} needs `fit`, and `predict_proba` or `decision_function`.")
    return estimator


class OwnEstimator(ScikitModel):
    class Settings(Frozen):
        estimator: str = Field(pattern=r"^\w+(\.\w+)+$")
        arguments: dict[str, Any] = Field(default_factory=dict)

    def build(self, train: Rows) -> Any:
        estimator = instantiate(self.settings.estimator, self.settings.arguments)
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        for name, value in parameters.items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: self.seed})
        return estimator


MODEL = OwnEstimator
