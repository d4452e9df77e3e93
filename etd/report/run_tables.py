"""The tables of a run, as text cells for both the page and Markdown."""

from typing import Any

import pandas as pd

from etd.evaluate.summary import COMPARED_METRICS
from etd.report.pages import NOTHING
from etd.report.run_results import ExperimentResult

SYNTHETIC_NOTICE = "SYNTHETIC demo data: these figures say nothing about real meters."
PAPER_NOTICE = "Paper protocol: this evaluation leaks, and overstates what the field would see."


def with_interval(metrics: dict[str, Any], name: str) -> str:
    low, high = metrics["intervals"][name]
    return f"{metrics[name]:.3f} ({low:.2f}{NOTHING}{high:.2f})"


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def describe(experiment: ExperimentResult) -> str:
    facts = experiment.facts
    return (
        f"{facts['data'].capitalize()} data, {facts['protocol']} protocol. {facts['test_rows']:,} "
        f"test rows, each a {facts['unit']}, from {facts['test_meters']:,} meter(s) in "
        f"{facts['folds']} fold(s); theft is {facts['prevalence']:.1%}. Balancing: "
        f"{facts['balance']}. Brackets are 95% intervals."
    )


def leaderboard(experiment: ExperimentResult) -> pd.DataFrame:
    best = next(iter(experiment.models))
    verdicts = {best: "best"} | {
        pair["lower"]: "behind" if pair["is_real"] else "too close to call"
        for pair in experiment.comparisons("roc_auc")
        if pair["higher"] == best
    }
    rows = {name: model.metrics for name, model in experiment.models.items()}
    rows |= {
        f"baseline: {name.replace('_', ' ')}": rates
        for name, rates in experiment.best.details["baselines"].items()
    }
    caught = f"Caught at {experiment.facts['false_alarm_rate']:.1%} false alarms"
    return pd.DataFrame(
        {
            "Model": name + ("" if metrics.get("method", "exact") == "exact" else " (approximate)"),
            "ROC-AUC": with_interval(metrics, "roc_auc"),
            "PR-AUC": with_interval(metrics, "pr_auc"),
            caught: with_interval(metrics, "detection_rate"),
            "F1": f"{metrics['f1']:.3f}",
            "FPR": f"{metrics['fpr']:.3f}",
            "MAP@100": f"{metrics['map_at_100']:.3f}",
            "ROC-AUC against the best": verdicts.get(name, ""),
        }
        for name, metrics in rows.items()
    )


def leaderboard_text(experiments: dict[str, ExperimentResult], is_synthetic: bool) -> str:
    parts = ["# Leaderboard", *[SYNTHETIC_NOTICE] * is_synthetic]
    for name, experiment in experiments.items():
        parts.append(f"## {name}")
        if experiment.models:
            parts += [PAPER_NOTICE] * (experiment.facts["protocol"] == "paper")
            parts += [describe(experiment), markdown(leaderboard(experiment))]
        parts += [f"Skipped: {reason}." for reason in sorted(set(experiment.skipped.values()))]
    return "\n\n".join(parts) + "\n"


def all_comparisons(experiments: dict[str, ExperimentResult]) -> pd.DataFrame:
    rows = [
        {
            "experiment": name,
            "data": result.facts["data"],
            "protocol": result.facts["protocol"],
            "metric": metric,
        }
        | pair
        for name, result in experiments.items()
        if result.models
        for metric in COMPARED_METRICS
        for pair in result.comparisons(metric)
    ]
    return pd.DataFrame(rows).round(5)
