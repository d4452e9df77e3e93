"""Gradient-boosted oblivious trees (Prokhorenkova et al. 2018).

CatBoost's results on a GPU differ from run to run, so it uses the CPU unless `arguments` has
`task_type: GPU`.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from etd.errors import EtdError
from etd.hardware import device_name, thread_count
from etd.models.base.contract import Model
from etd.models.base.rows import Rows
from etd.settings import Frozen

MODEL_FILE = "model.cbm"
GPU_MEMORY_SHARE = 0.2
"""CatBoost's own default, 0.95, leaves no room for the fits that run beside it."""


def _choose_device(arguments: dict[str, Any]) -> dict[str, Any]:
    from catboost.utils import get_gpu_device_count

    if arguments.get("task_type") == "GPU" and get_gpu_device_count():
        return {"gpu_ram_part": GPU_MEMORY_SHARE} | arguments
    return arguments | {"task_type": "CPU"}


class CatBoost(Model):
    libraries = ("catboost",)

    class Settings(Frozen):
        iterations: PositiveInt = 300
        depth: int = Field(6, ge=1, le=16)
        learning_rate: float = Field(0.1, gt=0, le=1)
        patience: PositiveInt = 30
        arguments: dict[str, Any] = Field(default_factory=dict)
        """Any of CatBoost's own parameters. They take precedence over the settings above."""

    def fit(self, train: Rows, validation: Rows) -> None:
        from catboost import CatBoostClassifier, CatBoostError

        arguments = {
            **self.settings.model_dump(include={"iterations", "depth", "learning_rate"}),
            "early_stopping_rounds": self.settings.patience,
            "eval_metric": "AUC",
            "thread_count": thread_count(),
            "random_seed": self.seed,
            "allow_writing_files": False,
            "verbose": False,
            **_choose_device(self.settings.arguments),
        }
        try:
            self.classifier = CatBoostClassifier(**arguments).fit(
                train.values,
                train.labels,
                sample_weight=train.weights,
                eval_set=(validation.values, validation.labels),
            )
        except (CatBoostError, TypeError) as error:
            raise EtdError(f"CatBoost cannot learn with these rows and settings: {error}") from None
        self.device = device_name(used_gpu=arguments["task_type"] == "GPU")
        metric = arguments["eval_metric"]
        curves = self.classifier.evals_result_["validation"]
        self.learning_curves = {f"val_{metric.lower()}": curves.get(metric, [])}

    def score(self, rows: Rows) -> np.ndarray:
        return self.classifier.predict_proba(rows.values, thread_count=thread_count())[:, 1]

    def to_files(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, MODEL_FILE)
            self.classifier.save_model(path)
            return {MODEL_FILE: path.read_bytes()}

    def restore(self, files: dict[str, bytes]) -> None:
        from catboost import CatBoostClassifier

        self.classifier = CatBoostClassifier().load_model(blob=files[MODEL_FILE])


MODEL = CatBoost
