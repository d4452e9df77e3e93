"""A model's stored scores to its metrics, curves and baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etd.evaluate.intervals import bootstrap, interval, mean_over_folds
from etd.evaluate.metrics import Fold
from etd.evaluate.ranking import Ranking
from etd.evaluate.settings import EvaluateSettings
from etd.prepare.settings import Protocol
from etd.prepare.table import Table

COMPARED_METRICS = ["roc_auc", "pr_auc", "detection_rate"]
DECIMALS = 5
CURVE_GRID = np.unique(np.r_[np.linspace(0, 0.05, 21), np.linspace(0, 1, 101)].round(4))


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    details: dict[str, Any]
    """What only the report needs: bootstrap draws, baselines' intervals, learning curves."""
    roc: pd.DataFrame
    pr: pd.DataFrame


def evaluate(
    scores: Table, settings: EvaluateSettings, protocol: Protocol, seed: int
) -> Evaluation:
    rows = scores.frame.assign(
        unit=_units(scores.frame, protocol), attack=scores.frame["attack"].fillna("")
    )
    unit_count = int(rows["unit"].max()) + 1

    def measure(rows: pd.DataFrame, threshold: float | None) -> tuple[list[Fold], dict, dict]:
        folds = [Fold(part, settings, protocol, threshold) for _, part in rows.groupby("fold")]
        estimates = mean_over_folds(folds, np.ones(unit_count))
        draws = bootstrap(folds, unit_count, settings.resamples, seed)
        rates: dict[str, Any] = {name: round(value, DECIMALS) for name, value in estimates.items()}
        out_of = _denominators(rows)
        rates["intervals"] = {
            name: [
                round(end, DECIMALS)
                for end in interval(value, draws[name].to_numpy(), unit_count, out_of.get(name))
            ]
            for name, value in estimates.items()
        }
        return folds, rates, draws[COMPARED_METRICS].round(DECIMALS).to_dict("list")

    folds, rates, draws = measure(
        rows, scores.about["default_threshold"] if protocol == "paper" else None
    )
    baselines = {"always_theft": measure(rows.assign(score=1.0), 1.0)[1]}
    if not rows["is_made_up"].any():
        for name, column in (("mean_consumption", "mean_kwh"), ("share_of_gaps", "gap_share")):
            baselines[name] = measure(_ranked_by(rows, column), None)[1]
    metrics = rates | _counts(folds, rows, settings)
    metrics |= {
        name: value
        for name, value in scores.about.items()
        if name not in ("folds", "default_threshold")
    }
    metrics["baselines"] = {
        name: {metric: measured[metric] for metric in (*COMPARED_METRICS, "f1")}
        for name, measured in baselines.items()
    }
    details = {
        "draws": draws,
        "unit_count": unit_count,
        "baselines": baselines,
        "folds": scores.about["folds"],
    }
    return Evaluation(metrics, details, *_curves(folds))


def _units(rows: pd.DataFrame, protocol: Protocol) -> np.ndarray:
    """What the bootstrap draws, numbered from 0: groups of twins or, as the papers split, rows."""
    is_drawn = ((rows["part"] == "test") & ~rows["is_dormant"]).to_numpy()
    unit = (
        rows["twin_group"]
        if protocol == "honest"
        else rows["row"].mask(rows["is_made_up"], -1 - rows.index)
    )
    numbers = np.full(len(rows), -1)
    numbers[is_drawn] = np.unique(unit[is_drawn], return_inverse=True)[1]
    return numbers


def _denominators(rows: pd.DataFrame) -> dict[str, int]:
    """The distinct test rows that each share is of."""
    labels = rows[rows["unit"] >= 0].drop_duplicates(["unit", "row"])["label"]
    theft, honest = int(labels.sum()), int((labels == 0).sum())
    return {"detection_rate": theft, "recall": theft, "fpr": honest, "specificity": honest}


def _ranked_by(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Scores from one plain fact, high or low first as each fold's validation rows suggest."""
    signs = {
        fold: 1
        if Ranking.of(part["label"].to_numpy(), part[column].to_numpy()).roc_auc() >= 0.5
        else -1
        for fold, part in rows[(rows["part"] == "validation") & ~rows["is_dormant"]].groupby("fold")
    }
    return rows.assign(score=rows[column] * rows["fold"].map(signs))


def _counts(folds: list[Fold], rows: pd.DataFrame, settings: EvaluateSettings) -> dict[str, Any]:
    confusion = pd.DataFrame([fold.ranking.confusion(fold.threshold) for fold in folds]).sum()
    caught = pd.concat([fold.caught_attacks() for fold in folds]).groupby("attack")["is_caught"]
    test = rows[rows["part"] == "test"]
    prevalences = [fold.weighted(fold.ranking).prevalence for fold in folds]
    return {
        "confusion": confusion.astype(int).to_dict(),
        "detection_by_attack": caught.mean().round(DECIMALS).to_dict(),
        "false_alarm_rate": settings.false_alarm_rate,
        "prevalence": round(float(np.mean(prevalences)), DECIMALS),
        "folds": len(folds),
        "test_rows": int(confusion.sum()),
        "test_meters": test["meter_id"].nunique(),
        "made_up_test_rows": int(test["is_made_up"].sum()),
        "dormant_days": int(test["is_dormant"].sum()),
        "dormant_days_flagged": sum(
            int((fold.dormant_scores >= fold.threshold).sum()) for fold in folds
        ),
    }


def _curves(folds: list[Fold]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """ROC and PR on one grid, averaged over folds."""
    detection, precision = [], []
    for fold in folds:
        ranking = fold.weighted(fold.ranking)
        detection.append(
            np.interp(CURVE_GRID, np.r_[0, ranking.false_alarms], np.r_[0, ranking.recall])
        )
        precision.append(ranking.precision[np.searchsorted(ranking.recall, CURVE_GRID - 1e-12)])
    roc = pd.DataFrame(
        {"false_alarm_rate": CURVE_GRID, "detection_rate": np.mean(detection, axis=0)}
    )
    pr = pd.DataFrame({"recall": CURVE_GRID, "precision": np.mean(precision, axis=0)})
    return roc.round(DECIMALS), pr.round(DECIMALS)
