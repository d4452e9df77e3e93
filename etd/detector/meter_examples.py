"""Episodes as a table to learn from: a row of features for each, and what is true of it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from etd.detector.episodes import Episodes, Simulator
from etd.detector.features.totals import IDLE_KWH
from etd.detector.learners.committee import Committee, Recipe
from etd.detector.meter_features import MeterFeatures
from etd.windows import Features, joined, select
from etd.workers import in_parallel

MIN_EPISODES, MAX_EPISODES, MAX_MONTHLY_EPISODES = 1600, 18_000, 5000
EPISODES_PER_SPAN = 40
"""How many episodes each medium span of readings gives, with a fresh story each time."""
BATCH_CELLS, MAX_BATCHES = 4_000_000, 14
SHORT_EPISODE_PERIODS = 70


def draw_episodes(simulator: Simulator, share: float = 1) -> Iterator[Episodes]:
    """Batches of episodes, `share` times as many as usual.

    Half are short. The others are as long as the record, and fewer where that is costly.
    """
    spans, meters = simulator.spans, simulator.meters
    most = MAX_MONTHLY_EPISODES if meters.is_monthly else MAX_EPISODES
    count = np.clip(EPISODES_PER_SPAN * simulator.is_seen.sum() // spans.medium, MIN_EPISODES, most)
    longest = min(simulator.span, spans.horizon)
    for length in (longest, min(longest, SHORT_EPISODE_PERIODS)):
        cells_each = length * meters.slots_per_day
        wanted = share * min(count / 2, MAX_BATCHES * BATCH_CELLS / cells_each)
        batches = int(wanted * cells_each // BATCH_CELLS) + 1
        for _ in range(batches):
            yield simulator.lasting(int(wanted / batches) + 2, length)


@dataclass(frozen=True)
class MeterExamples:
    """Each array has an item for each episode. The last four are as in `Episodes`."""

    features: Features
    is_theft: np.ndarray
    is_older: np.ndarray
    """Whether the theft began before the record."""
    lost_share: np.ndarray
    """The stolen energy, as a share of the change's `stake_kwh`."""
    groups: np.ndarray
    folds: np.ndarray
    rows: np.ndarray
    ends: np.ndarray

    @classmethod
    def draw(cls, simulator: Simulator, describer: MeterFeatures, share: float = 1) -> Self:
        def describe(episodes: Episodes) -> tuple[Features, Features]:
            panel = episodes.panel
            change, features = describer.of(panel, episodes.folds)
            stolen_kwh = np.nansum(episodes.true_totals - panel.totals, axis=1)
            return features, {
                "is_theft": episodes.starts < panel.kwh.shape[1],
                "is_older": episodes.starts <= panel.is_seen.argmax(axis=1),
                "lost_share": stolen_kwh / (change.stake_kwh + IDLE_KWH),
                "groups": episodes.groups[:, -1],
                "folds": episodes.folds,
                "rows": episodes.rows,
                "ends": episodes.ends,
            }

        features, truth = zip(*in_parallel(describe, draw_episodes(simulator, share)), strict=True)
        return cls(joined(features), **joined(truth))

    def take(self, is_kept: np.ndarray) -> Self:
        truth = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return type(self)(select(self.features, is_kept), **select(truth, is_kept))

    def fit(self, recipe: Recipe, seed: int) -> tuple[Committee, np.ndarray]:
        """A committee that tells the thefts from the rest, and each example's held-out log odds."""
        return Committee.fit(
            self.features, self.is_theft, self.folds, recipe, seed, groups=self.groups
        )
