"""Finding the real thieves among the training meters, which carry no labels.

This is positive-unlabelled learning: simulated thefts are the positives, and the user's own
readings are a mixture. Left in, the thieves would teach that theft is normal.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from etd.detector.episodes import Simulator
from etd.detector.features.panel import Panel, reading_ends
from etd.detector.features.totals import totals_kwh
from etd.detector.learners.calibration import logit, sigmoid
from etd.detector.learners.committee import SHARP_TREES, Committee, Recipe
from etd.detector.meter_examples import MeterExamples
from etd.detector.meter_features import MeterFeatures
from etd.meters import Meters
from etd.windows import Features, joined
from etd.workers import blocks, in_parallel

MAX_THEFT_SHARE = 0.3
MAX_EXTRA_SHARE = 0.15
"""At most this share of the meters is suspected beyond the estimated thieves."""
MIN_METERS = 10


class Round(NamedTuple):
    """The trees that judge the meters, and how many are suspected for each estimated thief."""

    recipe: Recipe
    margin: float


FIRST_ROUND = Round(
    Recipe(trees=30, depth=2, learning_rate=0.35, column_share=0.5, settings=SHARP_TREES),
    margin=3.5,
)
"""It learns with the thieves still in, so its trees are too simple to learn them as exceptions."""
SECOND_ROUND = Round(
    Recipe(trees=40, depth=3, learning_rate=0.3, column_share=0.5, settings=SHARP_TREES),
    margin=1.7,
)


class Suspects(NamedTuple):
    """For each meter, how many of its first periods are trusted; and the share of thieves."""

    trusted_periods: np.ndarray
    theft_share: float

    def cut_from(self, meters: Meters) -> Meters:
        """The meters with gaps from each suspect's onset on."""
        is_trusted = np.arange(len(meters.dates)) < self.trusted_periods[:, None]
        kwh = np.where(is_trusted[..., None], meters.by_day, np.float32("nan"))
        return replace(meters, kwh=kwh.reshape(meters.kwh.shape))

    def dropped_from(self, examples: MeterExamples) -> MeterExamples:
        """The examples whose stretch of real readings holds nothing suspect."""
        return examples.take(examples.ends <= self.trusted_periods[examples.rows])


def theft_share(log_likelihood_ratios: np.ndarray) -> float:
    """The likeliest share of thieves, by expectation-maximisation (Saerens et al. 2002)."""
    share = 0.1
    for _ in range(50):
        posterior = sigmoid(log_likelihood_ratios + logit(share))
        share = float(posterior.mean().clip(0.005, MAX_THEFT_SHARE))
    return share


def find_suspects(
    simulator: Simulator,
    describer: MeterFeatures,
    examples: MeterExamples,
    round_: Round,
) -> Suspects:
    """Judge the simulator's meters, each by trees that did not see it."""
    trusted = np.full(len(simulator.meters), len(simulator.meters.dates))
    rows = np.arange(len(simulator.meters))
    if len(rows) < MIN_METERS:
        return Suspects(trusted, 0.0)
    committee, _ = examples.fit(round_.recipe, simulator.seed)
    committee = committee.at_prevalence(0.5, examples.is_theft)
    judged = joined(
        in_parallel(
            lambda part: _judged(simulator, describer, committee, rows[part]),
            blocks(len(rows), simulator.meters.kwh.shape[1]),
        )
    )
    share = theft_share(judged["odds"])
    suspected = min(round_.margin * share, share + MAX_EXTRA_SHARE)
    is_suspect = judged["odds"] > np.quantile(judged["odds"], 1 - suspected, method="higher")
    trusted[is_suspect] = judged["onset"][is_suspect]
    return Suspects(trusted, share)


def _judged(
    simulator: Simulator, describer: MeterFeatures, committee: Committee, rows: np.ndarray
) -> Features:
    meters, folds = simulator.meters.take(rows), simulator.folds[rows]
    panel = Panel.latest(meters, simulator.peers)
    change, features = describer.of(panel, folds)
    onset = reading_ends(totals_kwh(meters.by_day)) - panel.kwh.shape[1] + change.onset
    return {"odds": committee.log_odds(features, folds), "onset": onset}
