"""Turns a model's stored scores into its metrics, their details, and its curves."""

import hashlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from etd.evaluate.intervals import bootstrap, interval, mean_over_folds
from etd.evaluate.metrics import Fold
from etd.evaluate.ranking import ROUNDING, Ranking
from etd.evaluate.settings import COMPARED_METRICS, EvaluateSettings
from etd.prepare.settings import Protocol
from etd.prepare.table import StepTable

DECIMALS = 5
CURVE_GRID = np.r_[np.linspace(0, 0.05, 51), np.linspace(0, 1, 101)].round(4)
COLUMN_OF_BASELINE = {"mean_consumption": "mean_kwh", "share_of_gaps": "gap_share"}


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    """Only the headline figures, so that `dvc metrics diff` stays short."""
    details: dict[str, Any]
    """Intervals, breakdowns, baselines, and what was tested. docs/results-files.md lists them."""
    roc: pd.DataFrame
    pr: pd.DataFrame


class _Measured(NamedTuple):
    folds: list[Fold]
    figures: dict[str, float]
    intervals: dict[str, list[float]]
    draws: pd.DataFrame


def evaluate(
    scores: StepTable, settings: EvaluateSettings, protocol: Protocol, seed: int
) -> Evaluation:
    """Measures the test rows of a table of scores. Its validation rows set the thresholds."""
    rows = scores.frame.assign(attack=scores.frame["attack"].fillna(""))
    rows["unit"], unit_names = _units(rows, protocol)
    # A repeat tests a row again, but adds nothing to the number of rows that were tested.
    distinct = rows[rows["unit"] >= 0].drop_duplicates(["unit", "meter_id", "date", "attack"])
    theft, honest = int(distinct["label"].sum()), int((distinct["label"] == 0).sum())
    out_of = {"detection_rate": theft, "recall": theft, "fpr": honest, "specificity": honest}

    def measure(rows: pd.DataFrame, threshold: float | None) -> _Measured:
        folds = [Fold(part, settings, protocol, threshold) for _, part in rows.groupby("fold")]
        figures = mean_over_folds(folds, np.ones(len(unit_names)))
        draws = bootstrap(folds, len(unit_names), settings.resamples, seed)
        intervals = {
            name: interval(value, draws[name].to_numpy(), len(unit_names), out_of.get(name))
            for name, value in figures.items()
        }
        return _Measured(folds, _rounded(figures), _rounded(intervals), draws)

    about = dict(scores.about)
    default_threshold = about.pop("default_threshold")
    model = measure(rows, default_threshold if protocol == "paper" else None)
    baselines = {"always_theft": measure(rows.assign(score=1.0), 1.0)}
    if not rows["is_made_up"].any():
        for name, column in COLUMN_OF_BASELINE.items():
            baselines[name] = measure(_ranked_by(rows, column), None)

    metrics: dict[str, Any] = model.figures | {
        name: about.pop(name) for name in ("balance", "method")
    }
    metrics["test_rows"] = len(distinct.drop_duplicates(["unit", "meter_id", "date"]))
    # Results with the same units and the same draws of them can be compared in pairs.
    drawn = (protocol, seed, unit_names.tolist(), model.draws.index.tolist())
    details = {
        "intervals": model.intervals,
        **_counts(model.folds, rows, settings),
        "baselines": {
            name: {**baseline.figures, "intervals": baseline.intervals}
            for name, baseline in baselines.items()
        },
        **about,
        "unit_count": len(unit_names),
        "pairing": hashlib.sha256(repr(drawn).encode()).hexdigest(),
        "draws": model.draws[COMPARED_METRICS].round(DECIMALS).to_dict("list"),
    }
    return Evaluation(metrics, details, *_curves(model.folds, settings.false_alarm_rate))


def _rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: np.round(value, DECIMALS).tolist() for name, value in figures.items()}


def _units(rows: pd.DataFrame, protocol: Protocol) -> tuple[np.ndarray, np.ndarray]:
    """Each row's unit of the bootstrap, or -1 if the row is not tested, and the units' names."""
    is_tested = ((rows["part"] == "test") & ~rows["is_dormant"]).to_numpy()
    unit = rows["group"]
    if protocol == "paper":
        unit = rows["row"].mask(rows["is_made_up"], -1 - rows.index)
    numbers = np.full(len(rows), -1)
    numbers[is_tested], names = pd.factorize(unit[is_tested], sort=True)
    return numbers, names.to_numpy()


def _ranked_by(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Scores from one plain fact, high or low first as each fold's validation rows suggest."""
    validation = rows[(rows["part"] == "validation") & ~rows["is_dormant"]]
    signs = {}
    for fold, part in validation.groupby("fold"):
        roc_auc = Ranking.of(part["label"].to_numpy(), part[column].to_numpy()).roc_auc()
        signs[fold] = 1 if roc_auc >= 0.5 else -1
    return rows.assign(score=rows[column] * rows["fold"].map(signs))


def _counts(folds: list[Fold], rows: pd.DataFrame, settings: EvaluateSettings) -> dict[str, Any]:
    confusion = pd.DataFrame([fold.ranking.confusion(fold.threshold) for fold in folds]).sum()
    caught = pd.concat([fold.caught_attacks() for fold in folds]).groupby("attack")["is_caught"]
    test = rows[rows["part"] == "test"]
    prevalences = [fold.weighted(fold.ranking).prevalence for fold in folds]
    return {
        "confusion": confusion.astype(int).to_dict(),
        "detection_by_attack": caught.agg(rate="mean", caught="sum", days="size")
        .round(DECIMALS)
        .to_dict("index"),
        "false_alarm_rate": settings.false_alarm_rate,
        "prevalence": round(float(np.mean(prevalences)), DECIMALS),
        "test_meters": test["meter_id"][~test["is_dormant"]].nunique(),
        "made_up_test_rows": int(test["is_made_up"].sum()),
        "dormant_days": int(test["is_dormant"].sum()),
        "dormant_days_flagged": sum(
            int((fold.dormant_scores >= fold.threshold).sum()) for fold in folds
        ),
    }


def _curves(folds: list[Fold], false_alarm_rate: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ROC and the precision-recall curve, on one grid and averaged over the folds.

    Each point is one that a threshold reaches. A straight line across tied scores would show
    detection rates that nobody can have, and that the metrics do not report.
    """
    grid = np.unique(np.r_[CURVE_GRID, false_alarm_rate])
    rankings = [fold.weighted(fold.ranking) for fold in folds]
    detection = [ranking.detection_at(grid) for ranking in rankings]
    precision = [each.precision[np.searchsorted(each.recall, grid - ROUNDING)] for each in rankings]
    roc = pd.DataFrame({"false_alarm_rate": grid, "detection_rate": np.mean(detection, axis=0)})
    pr = pd.DataFrame({"recall": grid, "precision": np.mean(precision, axis=0)})
    return roc.round(DECIMALS), pr.round(DECIMALS)
