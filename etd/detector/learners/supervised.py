"""The learners of real labels: boosted trees with a network beside them, and an additive model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xgboost

from etd.detector.features.crossfit import FOLDS
from etd.detector.learners.additive import AdditiveModel
from etd.detector.learners.calibration import sigmoid
from etd.detector.learners.committee import Committee, Member
from etd.detector.learners.network import DenseNetwork
from etd.windows import Features, as_matrix
from etd.workers import in_parallel

TREES: dict[str, Any] = {
    "objective": "binary:logistic",
    "max_depth": 3,
    "learning_rate": 0.07,
    "colsample_bytree": 0.4,
    "reg_lambda": 3,
    "max_bin": 32,
    "nthread": 1,
}
TREE_COUNT = 120
MANY_THEFTS = 2000
WITH_MANY_THEFTS = {"max_depth": 6, "learning_rate": 0.08, "colsample_bytree": 0.2}
MIN_STEPS, MAX_STEPS = 100, 1000
ADDITIVE_HONEST = 6000
LARGE_FAMILIES, FAMILY_EMPHASIS = ("change_", "stretch", "outline"), 0.4
"""Dozens of features that say much the same would drown the others in the additive model."""
HONEST_PER_THEFT, MIN_HONEST, MAX_HONEST = 10, 2000, 16_000
"""Each fold's learners see every theft but their own sample of the honest examples."""


def _fit_member(matrix: np.ndarray, labels: np.ndarray, seed: int) -> Member:
    thefts = int(labels.sum())
    examples = xgboost.QuantileDMatrix(matrix, labels, max_bin=TREES["max_bin"], nthread=1)
    network = DenseNetwork.fit(
        matrix,
        labels,
        gradient=lambda outputs, targets: sigmoid(outputs) - targets[:, None],
        widths=(64, 32, 1),
        steps=min(MIN_STEPS + thefts // 3, MAX_STEPS),
        seed=seed,
        decay=1.0,
        dropout=0.35,
    )
    # In single precision, BLAS rounds a meter's output by its position in the block.
    network = network.in_double_precision()
    parameters = TREES | (WITH_MANY_THEFTS if thefts > MANY_THEFTS else {}) | {"seed": seed}
    return Member([xgboost.train(parameters, examples, TREE_COUNT)], network)


def _varies(values: np.ndarray) -> bool:
    return not np.array_equal(values[1:], values[:-1], equal_nan=True)


def _sample(labels: np.ndarray, is_allowed: np.ndarray, seed: int) -> np.ndarray:
    thefts, honest = (np.flatnonzero(is_allowed & (labels == label)) for label in (1, 0))
    count = max(np.clip(HONEST_PER_THEFT * len(thefts), MIN_HONEST, MAX_HONEST), len(thefts))
    return np.sort(np.append(thefts, np.random.default_rng(seed).permutation(honest)[:count]))


@dataclass(frozen=True)
class Learners:
    """Each gives log odds relative to the average labelled meter.

    Models of the first format have no additive model.
    """

    committee: Committee
    additives: list[AdditiveModel]

    @classmethod
    def fit(
        cls,
        features: Features,
        features_without: Callable[[int], Features],
        labels: np.ndarray,
        folds: np.ndarray,
        seed: int,
    ) -> tuple[Self, np.ndarray]:
        """The learners, and their held-out log odds as examples by (committee, additive).

        `features` use no labels. `features_without(fold)` gives those that are derived from
        labels, and must use none from that fold.
        """
        # The network's weights for a feature that never varied would stay random.
        features = {name: values for name, values in features.items() if _varies(values)}
        fixed, held_out = as_matrix(features), np.zeros((len(labels), 2))
        names = [*features, *features_without(0)]
        emphasis = np.where([name.startswith(LARGE_FAMILIES) for name in names], FAMILY_EMPHASIS, 1)

        def matrix_of(rows: np.ndarray, derived: Features) -> np.ndarray:
            columns = [values[rows] for values in derived.values()]
            return np.column_stack([fixed[rows], *columns]).astype(np.float32)

        def fit_fold(fold: int) -> tuple[Member, AdditiveModel]:
            derived, fold_seed = features_without(fold), seed * FOLDS + fold
            rows = _sample(labels, folds != fold, fold_seed)
            training, unseen = matrix_of(rows, derived), matrix_of(folds == fold, derived)
            member = _fit_member(training, labels[rows], fold_seed)
            is_honest = labels[rows] == 0
            is_used = ~is_honest | (
                is_honest.cumsum() % (is_honest.sum() // ADDITIVE_HONEST + 1) == 0
            )
            additive = AdditiveModel.fit(training[is_used], labels[rows][is_used], emphasis)
            held_out[folds == fold] = np.column_stack(
                [member.margins(unseen), additive.log_odds(unseen)]
            )
            return member, additive

        members, additives = zip(*in_parallel(fit_fold, range(FOLDS)), strict=True)
        centres = held_out.mean(axis=0)
        committee = Committee(names, list(members), 1.0, -centres[0])
        centred = [replace(model, intercept=model.intercept - centres[1]) for model in additives]
        return cls(committee, centred), held_out - centres

    def log_odds(self, features: Features) -> np.ndarray:
        """Meters by (committee, additive), each the mean over the folds' models."""
        matrix = as_matrix({name: features[name] for name in self.committee.names})
        additive = sum((model.log_odds(matrix) for model in self.additives), np.zeros(len(matrix)))
        return np.column_stack([self.committee.log_odds(features), additive / FOLDS])

    def to_files(self) -> dict[str, bytes]:
        return self.committee.to_files("labels") | {
            f"labels{fold}/additive.npy": model.to_bytes()
            for fold, model in enumerate(self.additives)
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes], additives: int) -> Self:
        contents = [files[f"labels{fold}/additive.npy"] for fold in range(additives)]
        return cls(
            Committee.from_files(files, "labels"), list(map(AdditiveModel.from_bytes, contents))
        )
