"""Gradient-boosted trees (Chen and Guestrin 2016)."""

import json
import re
import warnings
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from etd.errors import EtdError
from etd.hardware import CPU, device_name, has_gpu, thread_count
from etd.models.base.contract import Model
from etd.models.base.rows import Rows
from etd.settings import Frozen

BOOSTER_FILE = "booster.ubj"


class XGBoost(Model):
    libraries = ("xgboost",)
    uses_gpu = True

    class Settings(Frozen):
        n_estimators: PositiveInt = 300
        max_depth: PositiveInt = 6
        learning_rate: PositiveFloat = 0.1
        patience: PositiveInt = 30
        arguments: dict[str, Any] = Field(default_factory=dict)
        """Any of XGBoost's own parameters. They take precedence over the settings above."""

    def fit(self, train: Rows, validation: Rows) -> None:
        import xgboost

        arguments = {
            **self.settings.model_dump(include={"n_estimators", "max_depth", "learning_rate"}),
            "early_stopping_rounds": self.settings.patience,
            "eval_metric": "auc",
            # XGBoost goes on with the CPU by itself if the GPU turns out to be unusable.
            "device": "cuda" if has_gpu() else CPU,
            "n_jobs": thread_count(),
            "random_state": self.seed,
        }
        if "eta" in self.settings.arguments:  # its other name, which would lose to it in silence
            del arguments["learning_rate"]
        classifier = xgboost.XGBClassifier(**arguments | self.settings.arguments)
        try:
            with warnings.catch_warnings(record=True, action="always") as notices:
                classifier.fit(
                    train.values,
                    train.labels,
                    sample_weight=train.weights,
                    eval_set=[(validation.values, validation.labels)],
                    verbose=False,
                )
        except ValueError as error:
            raise EtdError(f"XGBoost: {str(error).split('Stack trace')[0].strip()}") from None
        for notice in notices:
            # XGBoost only warns of a misspelt argument, which then changes nothing.
            if unused := re.search(r"Parameters: .* are not used", str(notice.message)):
                raise EtdError(f"XGBoost: {unused[0]}. Check the model's `arguments`.")
            warnings.warn(notice.message, stacklevel=1)
        self.booster = classifier.get_booster()
        used = json.loads(self.booster.save_config())["learner"]["generic_param"]["device"]
        self.device = device_name(used_gpu=used != CPU)
        curves = classifier.evals_result()["validation_0"]
        self.learning_curves = {f"val_{name}": list(curves[name]) for name in curves}

    def score(self, rows: Rows) -> np.ndarray:
        import xgboost

        best = self.booster.attr("best_iteration")
        rounds = (0, 0 if best is None else int(best) + 1)
        return self.booster.predict(xgboost.DMatrix(rows.values), iteration_range=rounds)

    def to_files(self) -> dict[str, bytes]:
        return {BOOSTER_FILE: bytes(self.booster.save_raw("ubj"))}

    def restore(self, files: dict[str, bytes]) -> None:
        import xgboost

        if not files[BOOSTER_FILE]:
            raise ValueError("an empty booster, on which XGBoost would abort the process")
        self.booster = xgboost.Booster(
            {"nthread": thread_count()}, model_file=bytearray(files[BOOSTER_FILE])
        )


MODEL = XGBoost
