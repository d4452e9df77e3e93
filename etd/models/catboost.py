"""Gradient-boosted oblivious trees (Prokhorenkova et al. 2018)."""

import tempfile
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveInt

from etd.errors import EtdError
from etd.hardware import has_gpu, thread_count
from etd.models.base.contract import Model, Rows
from etd.settings import Frozen

MEMBER = "model.cbm"


class CatBoost(Model):
    libraries = ("catboost",)

    class Settings(Frozen):
        iterations: PositiveInt = 300
        depth: int = Field(6, ge=1, le=16)
        learning_rate: float = Field(0.1, gt=0, le=1)
        patience: PositiveInt = 30

    def fit(self, train: Rows, validation: Rows) -> None:
        from catboost import CatBoostClassifier, CatBoostError

        self.classifier = CatBoostClassifier(
            **self.settings.model_dump(exclude={"patience"}),
            early_stopping_rounds=self.settings.patience,
            eval_metric="AUC",
            task_type="GPU" if has_gpu() else "CPU",
            thread_count=thread_count(),
            random_seed=self.seed,
            allow_writing_files=False,
            verbose=False,
        )
        try:
            self.classifier.fit(
                train.values, train.labels, eval_set=(validation.values, validation.labels)
            )
        except CatBoostError as error:
            raise EtdError(f"CatBoost cannot learn from these rows: {error}") from None
        self.learning_curves = {"val_auc": self.classifier.evals_result_["validation"]["AUC"]}

    def score(self, rows: Rows) -> np.ndarray:
        return self.classifier.predict_proba(rows.values, thread_count=thread_count())[:, 1]

    def to_files(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, MEMBER)
            self.classifier.save_model(path)
            return {MEMBER: path.read_bytes()}

    def restore(self, files: dict[str, bytes]) -> None:
        from catboost import CatBoostClassifier

        self.classifier = CatBoostClassifier().load_model(blob=files[MEMBER])


MODEL = CatBoost
