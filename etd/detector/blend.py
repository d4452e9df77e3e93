"""Stacking: how the simulated model and the learners of labels are weighed against each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.learners.calibration import fit_logistic, sigmoid
from etd.windows import correlation

PROVEN_Z_SCORE = 3.5
HALF_TRUST_LABELS = 100
HALF_FLEXIBLE_THEFTS = 200
MIN_SIMULATED_WEIGHT = 0.02
CALM_SHARE = 0.75
"""This share of the unvisited meters, those with the lowest simulated odds, count as calm."""
SELECTED_CALM_SHARES = (0.3, 0.55)
"""Anchors count fully, and not at all, where these shares of the inspected meters are calm."""
ANCHORS_PER_LABEL = 20
SUSPECT_ODDS = -1.0
"""Above these log odds, only the labels say how often crews find theft."""
FIXED = 1e9
"""A prior precision that no labels can overcome."""


def anchors_for(inspected: np.ndarray, unvisited: np.ndarray, unvisited_count: int) -> np.ndarray:
    """Simulated log odds of unsuspected, unvisited meters, to be learnt as if they were right.

    Crews visit suspects, and the calm-looking meters that they do visit were often pointed out by
    a tip or a transformer's loss. Alone, such labels would say that every calm meter steals. There
    are no anchors where the `inspected` meters' log odds look like those of the others, of which
    `unvisited` is a sample.
    """
    if not len(unvisited):
        return unvisited
    calm_odds = np.quantile(unvisited, CALM_SHARE)
    selection = np.interp((inspected <= calm_odds).mean(), SELECTED_CALM_SHARES, (1, 0))
    count = selection * min(unvisited_count, ANCHORS_PER_LABEL * len(inspected))
    anchors = np.resize(unvisited, round(count))
    return anchors[anchors <= max(calm_odds, SUSPECT_ODDS)]


def _is_proven(odds: np.ndarray, labels: np.ndarray) -> float:
    """From 0 to 1, as held-out odds follow the labels more closely than luck would make them."""
    z_score = correlation(odds, labels.astype(float)) * np.sqrt(len(labels))
    return float(sigmoid(2 * (z_score - PROVEN_Z_SCORE)))


def _standard_error(columns: np.ndarray, weights: np.ndarray, certainty: np.ndarray) -> float:
    """Of the first weight."""
    fitted = sigmoid(columns @ weights)
    curvature = (columns.T * (fitted * (1 - fitted))) @ columns + np.diag(certainty)
    return float(np.sqrt(np.linalg.inv(curvature)[0, 0]))


@dataclass(frozen=True)
class Blend:
    """Weights of log odds. Models of the first format have the first three."""

    simulated: float
    committee: float
    constant: float
    additive: float = 0.0
    lowest_covered: float | None = None
    """The lowest simulated log odds of any inspected meter."""

    @classmethod
    def fit(
        cls, simulated: np.ndarray, held_out: np.ndarray, labels: np.ndarray, anchors: np.ndarray
    ) -> Self:
        """Logistic regression on held-out log odds, under a prior that moves smoothly.

        As labels grow, the prior expects more of the learners, and holds the simulated model less
        firmly. As thefts grow, it expects more of trees and networks, and less of the additive
        model. A learner that has proven itself may take far more weight than expected.
        `held_out` is examples by (committee, additive), and `anchors` is from `anchors_for`.
        """
        learnt = np.pad(held_out, [(0, len(anchors)), (0, 0)]).T
        targets = np.append(labels, sigmoid(anchors))
        columns = np.column_stack(
            [np.append(simulated, anchors), learnt[0], np.ones(len(targets)), learnt[1]]
        )
        trust = len(labels) ** 2 / (len(labels) ** 2 + HALF_TRUST_LABELS**2)
        flexible = 0.8 * labels.sum() / (labels.sum() + HALF_FLEXIBLE_THEFTS)
        prior = np.array([1, trust * flexible, 0, trust * (1 - flexible)])
        committee, additive = (_is_proven(odds, labels) for odds in held_out.T)
        variances = [1 / (16 - 15 * trust), (flexible**2 + committee) / 20, 10, 0.05 + 2 * additive]
        certainty = 1 / np.array(variances)
        weights = fit_logistic(columns, targets, prior, certainty)
        # James-Stein shrinkage: a weight that luck could have given would only add noise.
        weight = max(weights[0], MIN_SIMULATED_WEIGHT)
        weight -= 2 * trust * _standard_error(columns, weights, certainty) ** 2 / weight
        prior[0], certainty[0] = max(weight, MIN_SIMULATED_WEIGHT), FIXED
        # A learner that did worse than chance is left out, not turned round.
        is_useless = (weights < 0) & [False, True, False, True]
        prior[is_useless], certainty[is_useless] = 0, FIXED
        weights = fit_logistic(columns, targets, prior, certainty)
        return cls(*np.append(weights, simulated.min()).tolist())

    def log_odds(self, simulated: np.ndarray, learnt: np.ndarray) -> np.ndarray:
        """`learnt` is meters by (committee, additive)."""
        odds = self.simulated * simulated + self.constant
        odds += self.committee * learnt[:, 0] + self.additive * learnt[:, 1]
        if self.lowest_covered is None:
            return odds
        # Visits to suspects say nothing of calmer meters, so there the simulated model holds.
        return odds + max(1 - self.simulated, 0) * np.minimum(simulated - self.lowest_covered, 0)
