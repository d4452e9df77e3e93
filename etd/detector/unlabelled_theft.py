"""Finding the real, unlabelled theft among examples that were taken to be honest."""

import numpy as np

from etd.detector.learners.committee import Committee, Recipe
from etd.windows import Features, select

CLEAREST_SHARE = 0.4
MIN_HIDDEN_SHARE, MAX_HIDDEN_SHARE = 0.02, 0.2
MIN_EXAMPLES = 100
ROUNDS = 2
MARGIN = 2
"""The estimate runs low, since an example may end just after its real theft began."""
RECIPE = Recipe(trees=30, depth=2, learning_rate=0.3)
"""Too simple to learn the real thefts as exceptions."""


def hidden_share(odds: np.ndarray, labels: np.ndarray) -> float:
    """The share of theft among the negatives, from held-out odds.

    No honest home looks like the clearest simulated thefts. So the negatives that do are theft,
    and for each there are as many less clear ones as among the positives.
    """
    clear = np.quantile(odds[labels], 1 - CLEAREST_SHARE)
    return min(float((odds[~labels] > clear).mean() / CLEAREST_SHARE), MAX_HIDDEN_SHARE)


def is_credible(features: Features, labels: np.ndarray, folds: np.ndarray, seed: int) -> np.ndarray:
    """False for negatives that seem to be theft. Left in, they would teach that theft is normal."""
    is_kept = np.ones(len(labels), dtype=bool)
    for _ in range(ROUNDS if min(labels.sum(), (~labels).sum()) >= MIN_EXAMPLES else 0):
        examples = select(features, is_kept), labels[is_kept], folds[is_kept]
        odds = Committee.fit(*examples, RECIPE, seed)[0].log_odds(features, folds)
        share = hidden_share(odds, labels)
        if share < MIN_HIDDEN_SHARE:
            break
        is_kept = labels | (odds <= np.quantile(odds[~labels], 1 - MARGIN * share))
    return is_kept
