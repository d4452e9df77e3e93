"""Gradient-boosted trees (Chen and Guestrin 2016)."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from etd.hardware import has_gpu, thread_count
from etd.models.base.contract import Model, Rows
from etd.settings import Frozen

MEMBER = "booster.ubj"


class XGBoost(Model):
    libraries = ("xgboost",)

    class Settings(Frozen):
        n_estimators: PositiveInt = 300
        max_depth: PositiveInt = 6
        learning_rate: PositiveFloat = 0.1
        patience: PositiveInt = 30

    def fit(self, train: Rows, validation: Rows) -> None:
        import xgboost

        threads = thread_count()
        training = xgboost.QuantileDMatrix(train.values, train.labels, nthread=threads)
        held_out = xgboost.QuantileDMatrix(validation.values, validation.labels, ref=training)
        history: dict = {}
        booster = xgboost.train(
            {
                "objective": "binary:logistic",
                "eval_metric": "auc",
                "max_depth": self.settings.max_depth,
                "learning_rate": self.settings.learning_rate,
                "device": "cuda" if has_gpu() else "cpu",
                "nthread": threads,
                "seed": self.seed,
            },
            training,
            self.settings.n_estimators,
            evals=[(held_out, "validation")],
            evals_result=history,
            early_stopping_rounds=self.settings.patience,
            verbose_eval=False,
        )
        self.booster = booster[: booster.best_iteration + 1]
        self.learning_curves = {"val_auc": history["validation"]["auc"]}

    def score(self, rows: Rows) -> np.ndarray:
        return self.booster.inplace_predict(rows.values)

    def to_files(self) -> dict[str, bytes]:
        return {MEMBER: bytes(self.booster.save_raw("ubj"))}

    def restore(self, files: dict[str, bytes]) -> None:
        import xgboost

        self.booster = xgboost.Booster(
            {"nthread": thread_count()}, model_file=bytearray(files[MEMBER])
        )


MODEL = XGBoost
