"""Models fitted on overlapping parts of the meters, so that each example has a held-out score."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import xgboost

from etd.detector.learners.calibration import fit_logistic, log_loss_gradient, logit
from etd.detector.learners.network import DenseNetwork
from etd.hardware import has_gpu
from etd.windows import Features, as_matrix
from etd.workers import in_parallel

BINS = 64
SHARP_TREES = {
    "colsample_bynode": 0.3,
    "subsample": 0.7,
    "reg_lambda": 1,
    "min_child_weight": 0.1,
    "max_delta_step": 2,
}
"""For classes that part cleanly. Heavier regularisation holds the odds of a rare fraud down."""
NETWORK_WIDTHS = (96, 48)


class Recipe(NamedTuple):
    trees: int
    depth: int
    learning_rate: float
    column_share: float = 0.3
    network_steps: int = 0
    network_share: float = 0
    folds: int = 3
    settings: Mapping[str, float] = {}
    """Further parameters of XGBoost."""


@dataclass(frozen=True)
class Member:
    """An expert, which is a set of boosted trees, for each group of attacks. Their odds add up.

    A `network`, if there is one, has an output for each group. It gives `network_share` of the
    margin.
    """

    experts: list[xgboost.Booster]
    network: DenseNetwork | None
    network_share: float = 0

    @classmethod
    def fit(
        cls, matrix: np.ndarray, labels: np.ndarray, groups: np.ndarray, recipe: Recipe, seed: int
    ) -> Self:
        experts, kinds = [], np.unique(groups[labels > 0]) if labels.any() else np.zeros(1)
        for group in kinds:
            is_used = (labels == 0) | (groups == group)
            experts.append(_boost(matrix[is_used], labels[is_used], recipe, seed))
        if not recipe.network_steps:
            return cls(experts, None)
        network = DenseNetwork.fit(
            matrix,
            labels[:, None] * (groups[:, None] == kinds),
            log_loss_gradient,
            widths=(*NETWORK_WIDTHS, len(kinds)),
            steps=min(recipe.network_steps, len(labels) // 4),
            seed=seed,
            decay=0.3,
            dropout=0.15,
        )
        return cls(experts, network.in_double_precision(), recipe.network_share)

    def margins(self, matrix: np.ndarray) -> np.ndarray:
        if not len(matrix):
            return np.zeros(0)
        each = [expert.inplace_predict(matrix, predict_type="margin") for expert in self.experts]
        trees = np.logaddexp.reduce(each, axis=0, dtype=float)
        if not self.network:
            return trees
        network = np.logaddexp.reduce(self.network(matrix), axis=1)
        return trees + self.network_share * (network - trees)

    def to_files(self, name: str) -> dict[str, bytes]:
        trees = {
            f"{name}/expert{number}.ubj": bytes(expert.save_raw("ubj"))
            for number, expert in enumerate(self.experts)
        }
        return trees | ({f"{name}/network.npy": self.network.to_bytes()} if self.network else {})

    @classmethod
    def from_files(cls, members: dict[str, bytes], name: str, experts: int, share: float) -> Self:
        files = (members[f"{name}/expert{number}.ubj"] for number in range(experts))
        weights = members.get(f"{name}/network.npy")
        return cls(
            [xgboost.Booster({"nthread": 1}, model_file=bytearray(file)) for file in files],
            DenseNetwork.from_bytes(weights) if weights else None,
            share,
        )


@dataclass(frozen=True)
class Committee:
    """Gives log odds, by Platt scaling on the examples that each member did not see.

    `bend` steepens the scaling for high margins. Trees stop short of certainty in a region that
    holds few examples, and all such regions together show how certain they may be.
    """

    names: list[str]
    members: list[Member]
    slope: float
    intercept: float
    bend: float = 0.0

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
        columns = np.column_stack([margins, np.ones(len(margins)), np.logaddexp(0, margins)])
        prior, certainty = np.array([1, 0, 0]), np.array([30, 1, 2])
        slope, intercept, bend = fit_logistic(columns, labels, prior, certainty)
        if bend < 0:
            (slope, intercept), bend = (
                fit_logistic(columns[:, :2], labels, prior[:2], certainty[:2]),
                0,
            )
        committee = cls(list(features), members, max(slope, 0.05), intercept, bend)
        return committee, committee._calibrated(margins)

    def _calibrated(self, margins: np.ndarray) -> np.ndarray:
        return self.slope * margins + self.intercept + self.bend * np.logaddexp(0, margins)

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
        return self._calibrated(margins)

    def to_files(self, name: str) -> dict[str, bytes]:
        header = {name: getattr(self, name) for name in ("names", "slope", "intercept", "bend")}
        header["experts"] = [len(member.experts) for member in self.members]
        header["network_share"] = self.members[0].network_share
        files = {f"{name}.json": json.dumps(header).encode()}
        for fold, member in enumerate(self.members):
            files |= member.to_files(f"{name}{fold}")
        return files

    @classmethod
    def from_files(cls, members: dict[str, bytes], name: str) -> Self:
        header = json.loads(members[f"{name}.json"])
        network_share = header.pop("network_share", 0.4)
        fitted = [
            Member.from_files(members, f"{name}{fold}", experts, network_share)
            for fold, experts in enumerate(header.pop("experts"))
        ]
        return cls(members=fitted, **header)


def _rate(labels: np.ndarray) -> float:
    return float((labels.sum() + 1) / (len(labels) + 2))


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
    booster = xgboost.train({**parameters, **recipe.settings}, examples, recipe.trees)
    booster.set_param({"device": "cpu"})
    return booster
