"""Boosted trees fitted on overlapping parts of the meters, so each example has an honest score."""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import xgboost

from etd.features.windows import Features, as_matrix
from etd.hardware import has_gpu, thread_count

FOLDS = 3


class Recipe(NamedTuple):
    trees: int
    depth: int
    learning_rate: float
    min_leaf_weight: float
    column_share: float = 0.3


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def fit_logistic(
    columns: np.ndarray, labels: np.ndarray, prior: np.ndarray, certainty: np.ndarray
) -> np.ndarray:
    """Logistic weights under a normal prior with the given means and precisions."""
    weights = prior.astype(float)
    for _ in range(100):
        fitted = sigmoid(columns @ weights)
        gradient = columns.T @ (fitted - labels) + certainty * (weights - prior)
        curvature = (columns.T * (fitted * (1 - fitted))) @ columns + np.diag(certainty)
        step = np.linalg.solve(curvature, gradient)
        # A full Newton step overshoots when the start is far out.
        weights -= step / max(1, 3 * np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return weights


@dataclass(frozen=True)
class Committee:
    """Gives log odds, calibrated on the examples that each member did not see."""

    names: list[str]
    boosters: list[xgboost.Booster]
    slope: float
    intercept: float

    @classmethod
    def fit(
        cls, features: Features, labels: np.ndarray, folds: np.ndarray, recipe: Recipe, seed: int
    ) -> tuple[Self, np.ndarray]:
        """The committee, and each example's log odds from the member that did not see its fold."""
        matrix = np.ascontiguousarray(as_matrix(features))
        margins = np.zeros(len(labels))
        boosters = []
        for fold in range(FOLDS):
            is_held_out = folds == fold
            is_used = ~is_held_out | is_held_out.all()
            boosters.append(_boost(matrix[is_used], labels[is_used], recipe, seed + fold))
            margins[is_held_out] = _margins(boosters[-1], matrix[is_held_out])
        columns = np.column_stack([margins, np.ones(len(margins))])
        slope, intercept = fit_logistic(columns, labels, np.array([1, 0]), np.array([30, 1]))
        slope = max(slope, 0.05)
        return cls(list(features), boosters, slope, intercept), slope * margins + intercept

    def at_prevalence(self, prevalence: float, labels: np.ndarray) -> Self:
        """The odds where theft is as common as `prevalence`, not as in the fitted `labels`."""
        fitted = (labels.sum() + 1) / (len(labels) + 2)
        return replace(self, intercept=self.intercept + logit(prevalence) - logit(fitted))

    def log_odds(self, features: Features, folds: np.ndarray | None = None) -> np.ndarray:
        """The members' mean; or, given each row's fold, the member that did not see it."""
        matrix = np.ascontiguousarray(as_matrix({name: features[name] for name in self.names}))
        margins = np.zeros(len(matrix))
        for fold, booster in enumerate(self.boosters):
            if folds is None:
                margins += _margins(booster, matrix) / len(self.boosters)
            else:
                margins[folds == fold] = _margins(booster, matrix[folds == fold])
        return self.slope * margins + self.intercept

    def to_members(self, name: str) -> dict[str, bytes]:
        header = {"names": self.names, "slope": self.slope, "intercept": self.intercept}
        trees = {
            f"{name}{fold}.ubj": bytes(booster.save_raw("ubj"))
            for fold, booster in enumerate(self.boosters)
        }
        return {f"{name}.json": json.dumps(header).encode(), **trees}

    @classmethod
    def from_members(cls, members: dict[str, bytes], name: str) -> Self:
        boosters = [
            xgboost.Booster(
                {"nthread": thread_count()}, model_file=bytearray(members[f"{name}{fold}.ubj"])
            )
            for fold in range(FOLDS)
        ]
        return cls(boosters=boosters, **json.loads(members[f"{name}.json"]))


def _boost(matrix: np.ndarray, labels: np.ndarray, recipe: Recipe, seed: int) -> xgboost.Booster:
    parameters = {
        "objective": "binary:logistic",
        "base_score": (labels.sum() + 1) / (len(labels) + 2),
        "max_depth": recipe.depth,
        "learning_rate": recipe.learning_rate,
        "min_child_weight": recipe.min_leaf_weight,
        "colsample_bytree": recipe.column_share,
        "reg_lambda": 10,
        "max_bin": 64,
        "seed": seed,
        "nthread": thread_count(),
        "device": "cuda" if has_gpu() else "cpu",
    }
    examples = xgboost.QuantileDMatrix(matrix, labels, max_bin=64, nthread=thread_count())
    booster = xgboost.train(parameters, examples, recipe.trees)
    booster.set_param({"device": "cpu"})
    return booster


def _margins(booster: xgboost.Booster, matrix: np.ndarray) -> np.ndarray:
    return booster.inplace_predict(matrix, predict_type="margin") if len(matrix) else np.zeros(0)
