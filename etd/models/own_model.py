"""A researcher's own model, which is given everything that the built-in ones are.

It is a plain class with `fit(train, validation)` and `score(rows)`, whose arguments are `Rows`.
"""

from typing import Any

import numpy as np
from pydantic import Field

from etd.errors import EtdError
from etd.models.base.contract import Model
from etd.models.base.objects import object_from_files, object_to_files
from etd.models.base.own_code import create_own
from etd.models.base.rows import Rows
from etd.settings import Frozen, ImportPath


class OwnModel(Model):
    libraries = ("skops",)
    uses_gpu = True
    slowness = 1

    class Settings(Frozen):
        model: ImportPath
        arguments: dict[str, Any] = Field(default_factory=dict)

    def fit(self, train: Rows, validation: Rows) -> None:
        import_path = self.settings.model
        self.own, self.device = create_own(import_path, self.settings.arguments, self.seed)
        if hasattr(self.own, "predict") and hasattr(self.own, "get_params"):
            raise EtdError(f"{import_path} is a scikit-learn estimator. Name it as `estimator`.")
        if not (hasattr(self.own, "fit") and hasattr(self.own, "score")):
            raise EtdError(f"{import_path} needs `fit(train, validation)` and `score(rows)`.")
        self.own.fit(train, validation)
        curves = getattr(self.own, "learning_curves", {})
        self.learning_curves = {name: list(map(float, curves[name])) for name in curves}

    def score(self, rows: Rows) -> np.ndarray:
        return np.ravel(self.own.score(rows))

    def to_files(self) -> dict[str, bytes]:
        return object_to_files(self.own)

    def restore(self, files: dict[str, bytes]) -> None:
        self.own = object_from_files(files, is_trusted=self.is_trusted)


MODEL = OwnModel
