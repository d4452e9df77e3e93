"""Finding the real thieves among the training meters, which carry no labels.

This is positive-unlabelled learning: simulated thefts are the positives, and the user's own
readings are a mixture. Left in, the thieves would teach that theft is normal.
"""

import numpy as np

from etd.detector.learners.calibration import logit, sigmoid
from etd.detector.learners.committee import SHARP_TREES, Committee, Recipe
from etd.windows import Features, select

MAX_THEFT_SHARE = 0.3
MIN_METERS = 10
ROUNDS = (
    (Recipe(trees=30, depth=2, learning_rate=0.35, column_share=0.5, settings=SHARP_TREES), 2.2),
    (Recipe(trees=40, depth=3, learning_rate=0.3, column_share=0.5, settings=SHARP_TREES), 1.3),
)
"""Each round's trees, and how many meters it sets aside for each estimated thief.

The first round learns with the thieves still in. So its trees are too simple to learn them as
exceptions, and it sets aside many. The second round judges every meter again.
"""


def theft_share(log_likelihood_ratios: np.ndarray) -> float:
    """The likeliest share of thieves, by expectation-maximisation (Saerens et al. 2002)."""
    share = 0.1
    for _ in range(50):
        posterior = sigmoid(log_likelihood_ratios + logit(share))
        share = float(posterior.mean().clip(0.005, MAX_THEFT_SHARE))
    return share


def without_thieves(
    features: Features, truth: Features, meter_features: Features, meters: Features, seed: int
) -> tuple[np.ndarray, float]:
    """Which episodes to keep, and the estimated share of thieves among the meters.

    `meters` gives the `row`, `fold` and `onset` of the real meters behind the episodes, in the
    order of their rows. An episode goes if it ends after the onset of a suspect meter.
    """
    is_kept, share = np.ones(len(truth["fold"]), dtype=bool), 0.0
    meter_of_episode = np.searchsorted(meters["row"], truth["row"])
    is_after_onset = truth["end"] > meters["onset"][meter_of_episode]
    for recipe, margin in ROUNDS if len(meters["row"]) >= MIN_METERS else ():
        kept = select(truth, is_kept)
        committee, _ = Committee.fit(
            select(features, is_kept), kept["is_theft"], kept["fold"], recipe, seed, kept["group"]
        )
        committee = committee.at_prevalence(0.5, kept["is_theft"])
        odds = committee.log_odds(meter_features, meters["fold"])
        share = theft_share(odds)
        is_suspect = odds > np.quantile(odds, 1 - min(margin * share, 0.5), method="higher")
        is_kept = ~(is_suspect[meter_of_episode] & is_after_onset)
    return is_kept, share
