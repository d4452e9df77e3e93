"""The model of single days, learnt from simulated attacks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.episodes import Simulator
from etd.detector.features.days import HISTORY_SPANS, day_features
from etd.detector.features.forecast import fit_forecaster
from etd.detector.features.panel import Panel
from etd.detector.learners.committee import Committee, Recipe
from etd.detector.learners.network import DenseNetwork
from etd.windows import Features, joined, select
from etd.workers import blocks, in_parallel

PREVALENCE = 0.05
"""The share of meters, or of days, that scores from simulated attacks take to be tampered with."""
RECIPE = Recipe(trees=80, depth=5, learning_rate=0.18)
COARSE_RECIPE = Recipe(trees=40, depth=4, learning_rate=0.25, column_share=0.5)
MAX_DAYS, MAX_COARSE_DAYS = 90_000, 12_000
FORECASTER_CELLS = 1_200_000
REUSE = 10
"""How many times over small data is drawn, with fresh attacks each time."""
LASTING_SHARE, COARSE_LASTING_SHARE = 0.04, 0.5


def _features(forecaster: DenseNetwork | None, panel: Panel, last: int) -> Features:
    panel = panel[:, -(last + HISTORY_SPANS * panel.spans.usual) :]

    def describe(rows: slice) -> Features:
        return day_features(panel[rows], last, forecaster)

    return joined(in_parallel(describe, blocks(len(panel.kwh), 4 * last * panel.kwh.shape[2])))


@dataclass(frozen=True)
class DayModel:
    """Only days with a shape have a `forecaster`."""

    forecaster: DenseNetwork | None
    committee: Committee

    @classmethod
    def fit(cls, simulator: Simulator, seed: int) -> Self:
        has_shape = simulator.has_shape
        length = min(simulator.span, (HISTORY_SPANS + 1) * simulator.spans.usual)
        wanted = min(REUSE * simulator.is_seen.sum(), MAX_DAYS if has_shape else MAX_COARSE_DAYS)
        lasting_share = LASTING_SHARE if has_shape else COARSE_LASTING_SHARE
        episodes = simulator.scattered(max(wanted // length, 30), length, lasting_share)
        panel, forecaster = episodes.panel, None
        if has_shape:
            some = slice(None, None, panel.kwh.size // FORECASTER_CELLS + 1)
            forecaster = fit_forecaster(panel[some], ~episodes.is_theft[some], seed)
        features = _features(forecaster, panel, length)
        labels = episodes.is_theft[panel.is_seen]
        committee, _ = Committee.fit(
            select(features, panel.is_seen),
            labels,
            episodes.folds[panel.is_seen.nonzero()[0]],
            RECIPE if has_shape else COARSE_RECIPE,
            seed,
            episodes.groups[panel.is_seen],
        )
        return cls(forecaster, committee.at_prevalence(PREVALENCE, labels))

    def features(self, panel: Panel, last: int) -> Features:
        return _features(self.forecaster, panel, last)

    def log_odds(self, features: Features, folds: np.ndarray | None = None) -> np.ndarray:
        """Rows by days. Given each row's fold, from the trees that did not see that meter."""
        rows, days = features["history"].shape
        odds = self.committee.log_odds(features, None if folds is None else folds.repeat(days))
        return odds.reshape(rows, days)

    def score(self, panel: Panel) -> np.ndarray:
        odds = self.log_odds(self.features(panel, panel.kwh.shape[1]))
        return np.where(panel.is_seen, odds, np.nan)

    def to_files(self) -> dict[str, bytes]:
        weights = {"forecaster.npy": self.forecaster.to_bytes()} if self.forecaster else {}
        return self.committee.to_files("days") | weights

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        weights = files.get("forecaster.npy")
        forecaster = DenseNetwork.from_bytes(weights) if weights else None
        return cls(forecaster, Committee.from_files(files, "days"))
