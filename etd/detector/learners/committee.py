"""Models fitted on overlapping parts of the meters, so that each example has a held-out score."""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import xgboost

from etd.detector.learners.calibration import fit_logistic, logit, sigmoid
from etd.detector.learners.network import DenseNetwork
from etd.hardware import has_gpu
from etd.windows import Features, as_matrix
from etd.workers import in_parallel

BINS = 64
NETWORK_WIDTHS = (64, 32, 1)
NETWORK_SHARE = 0.4


class Recipe(NamedTuple):
    trees: int
    depth: int
    learning_rate: float
    column_share: float = 0.3
    network_steps: int = 0
    folds: int = 3


@dataclass(frozen=True)
class Member:
    """Boosted trees for each group of attacks, whose odds add up, and perhaps a network."""

    experts: list[xgboost.Booster]
    network: DenseNetwork | None

    @classmethod
    def fit(
        cls, matrix: np.ndarray, labels: np.ndarray, groups: np.ndarray, recipe: Recipe, seed: int
    ) -> Self:
        experts, network = [], None
        for group in np.unique(groups[labels > 0]) if labels.any() else [0]:
            is_used = (labels == 0) | (groups == group)
            experts.append(_boost(matrix[is_used], labels[is_used], recipe, seed))
        if recipe.network_steps:
            steps = min(recipe.network_steps, len(labels) // 20 + 100)
            network = DenseNetwork.fit(
                matrix, labels, _log_loss_gradient, NETWORK_WIDTHS, steps, seed, 0.5, dropout=0.2
            )
        return cls(experts, network)

    def margins(self, matrix: np.ndarray) -> np.ndarray:
        if not len(matrix):
            return np.zeros(0)
        each = [expert.inplace_predict(matrix, predict_type="margin") for expert in self.experts]
        trees = np.logaddexp.reduce(each, axis=0, dtype=float)
        return (
            trees + NETWORK_SHARE * (self.network(matrix)[:, 0] - trees) if self.network else trees
        )

    def to_files(self, name: str) -> dict[str, bytes]:
        trees = {
            f"{name}/expert{number}.ubj": bytes(expert.save_raw("ubj"))
            for number, expert in enumerate(self.experts)
        }
        return trees | ({f"{name}/network.npy": self.network.to_bytes()} if self.network else {})

    @classmethod
    def from_files(cls, members: dict[str, bytes], name: str, experts: int) -> Self:
        files = (members[f"{name}/expert{number}.ubj"] for number in range(experts))
        weights = members.get(f"{name}/network.npy")
        return cls(
            [xgboost.Booster({"nthread": 1}, model_file=bytearray(file)) for file in files],
            DenseNetwork.from_bytes(weights) if weights else None,
        )


@dataclass(frozen=True)
class Committee:
    """Gives log odds, calibrated on the examples that each member did not see."""

    names: list[str]
    members: list[Member]
    slope: float
    intercept: float

    @classmethod
    def fit(
        cls,
        features: Features,
        labels: np.ndarray,
        folds: np.ndarray,
        recipe: Recipe,
        seed: int,
        groups: np.ndarray | None = None,
    ) -> tuple[Self, np.ndarray]:
        """The committee, and each example's log odds from the member that did not see its fold.

        Examples with the same number in `folds` stay together. Labels lie from 0 to 1.
        `groups` divides the positive examples among experts.
        """
        matrix, margins = as_matrix(features), np.zeros(len(labels))
        groups = np.zeros(len(labels), dtype=int) if groups is None else groups

        def fit_member(fold: int) -> Member:
            is_held_out = folds % recipe.folds == fold
            used = ~is_held_out | is_held_out.all()
            member = Member.fit(matrix[used], labels[used], groups[used], recipe, seed + fold)
            margins[is_held_out] = member.margins(matrix[is_held_out])
            return member

        members = in_parallel(fit_member, range(recipe.folds))
        columns = np.column_stack([margins, np.ones(len(margins))])
        slope, intercept = fit_logistic(columns, labels, np.array([1, 0]), np.array([30, 1]))
        slope = max(slope, 0.05)
        return cls(list(features), members, slope, intercept), slope * margins + intercept

    def at_prevalence(self, prevalence: float, labels: np.ndarray) -> Self:
        """The odds where theft is as common as `prevalence`, not as in the fitted `labels`."""
        return replace(self, intercept=self.intercept + logit(prevalence) - logit(_rate(labels)))

    def log_odds(self, features: Features, folds: np.ndarray | None = None) -> np.ndarray:
        """The members' mean; or, given each row's fold, the member that did not see it."""
        matrix = as_matrix({name: features[name] for name in self.names})
        margins = np.zeros(len(matrix))
        for fold, member in enumerate(self.members):
            if folds is None:
                margins += member.margins(matrix) / len(self.members)
            else:
                is_held_out = folds % len(self.members) == fold
                margins[is_held_out] = member.margins(matrix[is_held_out])
        return self.slope * margins + self.intercept

    def to_files(self, name: str) -> dict[str, bytes]:
        header = {"names": self.names, "slope": self.slope, "intercept": self.intercept}
        experts = [len(member.experts) for member in self.members]
        files = {f"{name}.json": json.dumps(header | {"experts": experts}).encode()}
        for fold, member in enumerate(self.members):
            files |= member.to_files(f"{name}{fold}")
        return files

    @classmethod
    def from_files(cls, members: dict[str, bytes], name: str) -> Self:
        header = json.loads(members[f"{name}.json"])
        fitted = [
            Member.from_files(members, f"{name}{fold}", experts)
            for fold, experts in enumerate(header.pop("experts"))
        ]
        return cls(members=fitted, **header)


def _rate(labels: np.ndarray) -> float:
    return float((labels.sum() + 1) / (len(labels) + 2))


def _log_loss_gradient(outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return sigmoid(outputs) - labels[:, None]


def _boost(matrix: np.ndarray, labels: np.ndarray, recipe: Recipe, seed: int) -> xgboost.Booster:
    parameters = {
        "objective": "binary:logistic",
        "base_score": _rate(labels),
        "max_depth": recipe.depth,
        "learning_rate": recipe.learning_rate,
        "colsample_bytree": recipe.column_share,
        "min_child_weight": 2,
        "reg_lambda": 10,
        "max_bin": BINS,
        "seed": seed,
        "nthread": 1,
        "device": "cuda" if has_gpu() else "cpu",
    }
    examples = xgboost.QuantileDMatrix(matrix, labels, max_bin=BINS, nthread=1)
    booster = xgboost.train(parameters, examples, recipe.trees)
    booster.set_param({"device": "cpu"})
    return booster
