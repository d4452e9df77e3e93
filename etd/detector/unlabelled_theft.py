"""Finding the real thieves among the training meters, which carry no labels.

This is positive-unlabelled learning: simulated thefts are the positives, and the user's own
readings are a mixture. Left in, the thieves would teach that theft is normal.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from etd.detector.days import PREVALENCE
from etd.detector.episodes import Simulator
from etd.detector.features.panel import Panel, reading_ends
from etd.detector.features.totals import totals_kwh
from etd.detector.learners.calibration import logit, sigmoid
from etd.detector.learners.committee import SHARP_TREES, Recipe
from etd.detector.meter_examples import MeterExamples
from etd.detector.meter_features import MeterFeatures
from etd.meters import Meters
from etd.windows import Features, joined
from etd.workers import blocks, in_parallel

MAX_THEFT_SHARE = 0.3
MAX_EXTRA_SHARE = 0.12
"""At most this share of the meters is suspected beyond the estimated thieves."""
MIN_METERS = 10
PRIOR_METERS = 20
"""The assumed prevalence counts as this many meters, which steadies a small sample."""
RECIPE = Recipe(trees=30, depth=2, learning_rate=0.35, column_share=0.5, settings=SHARP_TREES)
"""Too simple to learn the thieves that are still among the examples as exceptions."""
MARGIN = 1.8
"""Meters suspected for each estimated thief, since the ranking is not perfect."""


class Suspects(NamedTuple):
    """For each meter, how many of its first periods are trusted.

    `likely_share` is the share of the meters that are likelier to be stealing than not.
    """

    trusted_periods: np.ndarray
    likely_share: float

    def cut_from(self, meters: Meters) -> Meters:
        """The meters with gaps where a suspect's periods are not trusted."""
        is_trusted = np.arange(len(meters.dates)) < self.trusted_periods[:, None]
        kwh = np.where(is_trusted[..., None], meters.by_day, np.float32("nan"))
        return replace(meters, kwh=kwh.reshape(meters.kwh.shape))

    def dropped_from(self, examples: MeterExamples) -> MeterExamples:
        """The examples whose stretch of real readings holds nothing suspect."""
        return examples.take(examples.ends <= self.trusted_periods[examples.rows])


def theft_share(log_likelihood_ratios: np.ndarray) -> float:
    """The likeliest share of thieves, by expectation-maximisation (Saerens et al. 2002)."""
    share = PREVALENCE
    for _ in range(50):
        posterior = sigmoid(log_likelihood_ratios + logit(share))
        thieves = posterior.sum() + PRIOR_METERS * PREVALENCE
        share = min(float(thieves / (len(posterior) + PRIOR_METERS)), MAX_THEFT_SHARE)
    return share


def find_suspects(
    simulator: Simulator,
    describer: MeterFeatures,
    examples: MeterExamples,
    earlier: Suspects | None = None,
) -> Suspects:
    """Judge each of the simulator's meters, by trees that saw neither it nor `earlier` suspects.

    Trees that learnt the thieves as honest still rank them high, but cannot count them. So where
    there are no earlier suspects, the most that could be thieves are set aside to begin with.
    """
    count, length = len(simulator.meters), len(simulator.meters.dates)
    if count < MIN_METERS:
        return Suspects(np.full(count, length), 0.0)
    parts = blocks(count, simulator.meters.kwh.shape[1])
    features = joined(in_parallel(partial(_described, simulator, describer), parts))
    # An onset can be found a month late, as with a creeping fault.
    before_onsets = features.pop("onset") - simulator.spans.year // 12
    # Only a change can be told from the data's own habits. Were a low level enough, the small
    # customers would be set aside, and a low level would then look more like theft than ever.
    examples = examples.take(~examples.is_older)
    examples.features.pop("level")

    def log_likelihood_ratios(trusted: MeterExamples) -> np.ndarray:
        committee, _ = trusted.fit(RECIPE, simulator.seed)
        return committee.at_prevalence(0.5, trusted.is_theft).log_odds(features, simulator.folds)

    def highest(ratios: np.ndarray, share: float) -> np.ndarray:
        return np.where(
            ratios > np.quantile(ratios, 1 - share, method="higher"), before_onsets, length
        )

    if earlier is None:
        ratios = log_likelihood_ratios(examples)
        earlier = Suspects(highest(ratios, MAX_THEFT_SHARE), MAX_THEFT_SHARE)
    ratios = log_likelihood_ratios(earlier.dropped_from(examples))
    share = theft_share(ratios)
    return Suspects(
        trusted_periods=highest(ratios, min(MARGIN * share, share + MAX_EXTRA_SHARE)),
        likely_share=float((ratios + logit(share) > 0).mean()),
    )


def _described(simulator: Simulator, describer: MeterFeatures, rows: slice) -> Features:
    """The features of real meters, and each one's `onset` on the meters' calendar."""
    meters = simulator.meters.take(rows)
    panel = Panel.latest(meters, simulator.peers)
    change, features = describer.of(panel, simulator.folds[rows])
    ends = reading_ends(totals_kwh(meters.by_day))
    return features | {"onset": ends - panel.kwh.shape[1] + change.onset}
