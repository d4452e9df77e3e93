"""A run's stored results, gathered by experiment."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from etd.evaluate.intervals import compare_pairs


@dataclass(frozen=True)
class ModelResult:
    metrics: dict[str, Any]
    details: dict[str, Any]
    roc: pd.DataFrame
    pr: pd.DataFrame


@dataclass
class ExperimentResult:
    name: str
    models: dict[str, ModelResult] = field(default_factory=dict)
    """Best first."""
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def best(self) -> ModelResult:
        return next(iter(self.models.values()))

    @property
    def facts(self) -> dict[str, Any]:
        """Metrics that describe the experiment and not the model, such as `protocol`."""
        return self.best.metrics

    def comparisons(self, metric: str) -> list[dict[str, Any]]:
        return compare_pairs(
            {name: model.metrics[metric] for name, model in self.models.items()},
            {name: model.details["draws"][metric] for name, model in self.models.items()},
            self.best.details["unit_count"],
        )


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def load_results(files: dict[str, list[Path]]) -> dict[str, ExperimentResult]:
    """`files` has parallel lists of <experiment>/<model> files: metrics, details, roc and pr."""
    experiments: dict[str, ExperimentResult] = {}
    lists = (files[name] for name in ("metrics", "details", "roc", "pr"))
    for path, details, roc, pr in zip(*lists, strict=True):
        experiment = experiments.setdefault(path.parent.name, ExperimentResult(path.parent.name))
        metrics = read_json(path)
        if "skipped" in metrics:
            experiment.skipped[path.stem] = metrics["skipped"]
        else:
            experiment.models[path.stem] = ModelResult(
                metrics, read_json(details), pd.read_csv(roc), pd.read_csv(pr)
            )
    for experiment in experiments.values():
        experiment.models = dict(
            sorted(
                experiment.models.items(), key=lambda item: (-item[1].metrics["roc_auc"], item[0])
            )
        )
    return experiments


def load_quality(paths: list[Path]) -> dict[str, dict[str, Any]]:
    summaries = {path.stem: read_json(path) for path in paths}
    return {name: quality for name, quality in summaries.items() if "skipped" not in quality}
