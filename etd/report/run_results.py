"""A run's stored results, gathered by experiment."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from etd.evaluate.intervals import Estimate, compare


@dataclass(frozen=True)
class ModelResult:
    facts: dict[str, Any]
    """The keys of the model's metrics and of its details, together."""
    roc: pd.DataFrame
    pr: pd.DataFrame

    def estimate(self, metric: str) -> Estimate:
        return Estimate(self.facts[metric], self.facts["draws"][metric])


@dataclass
class ExperimentResult:
    name: str
    models: dict[str, ModelResult] = field(default_factory=dict)
    """By ROC-AUC, with the best first."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of the other models was not fitted."""

    @property
    def facts(self) -> dict[str, Any]:
        """For the keys that describe the experiment and not one model, such as `protocol`."""
        return next(iter(self.models.values())).facts

    def comparisons(self, metric: str, *, only_with_best: bool = False) -> list[dict[str, Any]]:
        estimates = {name: model.estimate(metric) for name, model in self.models.items()}
        return compare(estimates, self.facts["unit_count"], only_with_best=only_with_best)


Results = dict[str, ExperimentResult]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def load_results(files: dict[str, list[Path]]) -> Results:
    """`files` has parallel lists of <experiment>/<model> files: metrics, details, roc and pr."""
    experiments: Results = {}
    lists = (files[name] for name in ("metrics", "details", "roc", "pr"))
    for path, details, roc, pr in zip(*lists, strict=True):
        experiment = experiments.setdefault(path.parent.name, ExperimentResult(path.parent.name))
        metrics = read_json(path)
        if "skipped" in metrics:
            experiment.skipped[path.stem] = metrics["skipped"]
        else:
            facts = metrics | read_json(details)
            experiment.models[path.stem] = ModelResult(facts, pd.read_csv(roc), pd.read_csv(pr))
    for experiment in experiments.values():
        models = experiment.models
        ranked = sorted(models, key=lambda name: (-models[name].facts["roc_auc"], name))
        experiment.models = {name: models[name] for name in ranked}
    return experiments


def load_quality(paths: list[Path]) -> dict[str, dict[str, Any]]:
    summaries = {path.stem: read_json(path) for path in paths}
    return {name: quality for name, quality in summaries.items() if "skipped" not in quality}
