"""A support vector machine, linear or with an RBF kernel."""

from typing import Any, Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from etd.models.base.rows import Rows
from etd.models.base.scikit import ScikitModel, standardized
from etd.settings import Frozen


class Svm(ScikitModel):
    class Settings(Frozen):
        kernel: Literal["linear", "rbf"] = "rbf"
        C: PositiveFloat = 1.0
        standardize: bool = True
        max_exact_rows: PositiveInt = 10_000
        components: PositiveInt = 500

    def build(self, train: Rows) -> Any:
        return standardized(self._machine(train), self.settings.standardize)

    def fit(self, train: Rows, validation: Rows) -> None:
        super().fit(train, validation)
        if self.method != "exact":
            # LIBLINEAR shrinks the intercept as it does the weights. At a small C, that leaves
            # every row on one side. So the cut moves to flag as many training rows as are thieves.
            cut = np.quantile(self.score(train), 1 - train.labels.mean())
            self.hinge.intercept_ -= cut

    def _machine(self, train: Rows) -> Any:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import SVC, LinearSVC

        settings, (count, width) = self.settings, train.values.shape
        if settings.kernel == "linear":
            return LinearSVC(C=settings.C, dual=False, tol=1e-3)
        if count <= settings.max_exact_rows:
            return SVC(C=settings.C)
        # The exact kernel's time grows with the square of the rows (Williams and Seeger 2001).
        components = min(settings.components, count)
        self.method = f"Nystroem approximation, {components} components"
        variance = 1.0 if settings.standardize else float(train.values.var()) or 1.0
        kernel = Nystroem(
            gamma=1 / (width * variance), n_components=components, random_state=self.seed
        )
        # The exact machine's loss, at LIBLINEAR's own tolerance for it.
        self.hinge = LinearSVC(C=settings.C, loss="hinge", tol=0.1, random_state=self.seed)
        return make_pipeline(kernel, self.hinge)


MODEL = Svm
