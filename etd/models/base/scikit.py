"""Models that are one scikit-learn estimator, stored with skops."""

from abc import abstractmethod
from typing import Any

import numpy as np

from etd.errors import EtdError
from etd.models.base.contract import Model, Rows

MEMBER = "estimator.skops"
# Beyond skops' own list, and only containers of arrays.
TRUSTED_TYPES = ["sklearn.tree._tree.Tree"]


def standardized(estimator: Any, is_wanted: bool) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), estimator) if is_wanted else estimator


class ScikitModel(Model):
    libraries = ("scikit-learn", "skops")

    @abstractmethod
    def build(self, train: Rows) -> Any:
        """The unfitted estimator."""

    def fit(self, train: Rows, validation: Rows) -> None:
        self.estimator = self.build(train).fit(train.values, train.labels)
        if not hasattr(self.estimator, "predict_proba"):
            self.default_threshold = 0.0

    def score(self, rows: Rows) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(rows.values)[:, 1]
        return self.estimator.decision_function(rows.values)

    def to_files(self) -> dict[str, bytes]:
        import skops.io

        return {MEMBER: skops.io.dumps(self.estimator)}

    def restore(self, files: dict[str, bytes]) -> None:
        import skops.io

        foreign = set(skops.io.get_untrusted_types(data=files[MEMBER])) - set(TRUSTED_TYPES)
        if foreign:
            raise EtdError(
                f"Loading this model would run code of {', '.join(sorted(foreign))}. If you trust "
                f"it, unzip the file and open {MEMBER} with skops.io.load."
            )
        self.estimator = skops.io.loads(files[MEMBER], trusted=TRUSTED_TYPES)
