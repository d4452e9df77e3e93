"""The part of the detector that learns from simulated attacks: days first, then meters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.committee import Committee, Recipe
from etd.detector.days import COARSE_RECIPE, PREVALENCE, REUSE, DayModel
from etd.detector.episodes import Episodes, Simulator
from etd.detector.loss import LossModel, stake_kwh
from etd.features.change import Change, likeliest_onset, meter_features
from etd.features.peers import IDLE_KWH
from etd.features.windows import Features, joined, mean, quantiles

RECIPE = Recipe(trees=120, depth=3, learning_rate=0.13)
MIN_EPISODES, MAX_EPISODES, MAX_MONTHLY_EPISODES = 200, 7000, 2500
EPISODE_CELLS = 4_000_000
MAX_LOST_SHARE = 2
AVERAGED = (
    *("forecast_gain_if_reversed", "forecast_gain_if_random", "forecast_fit", "forecast_first_fit"),
    *("midnight_gain_if_reversed", "step_skew", "rising", "smoothness", "zigzag", "range"),
    *("peak_share", "zero_run", "zero_edges"),
)
"""Features of single days whose mean over the latest days describes the meter."""


def _meter_features(change: Change, days: DayModel, folds: np.ndarray | None = None) -> Features:
    """The lasting change, and for interval data the scores of the latest days."""
    panel, spans = change.panel, change.panel.spans
    features = meter_features(change)
    if not panel.has_shape:
        return features
    latest = days.features(panel, min(spans.medium, panel.kwh.shape[1]))
    is_seen = panel.is_seen[:, -spans.medium :]
    odds = np.where(is_seen, days.log_odds(latest, folds), np.nan)
    for name in AVERAGED:
        features[f"days_{name}"] = mean(np.where(is_seen, latest[name], np.nan))
    for length in (spans.short // 2, spans.short, spans.medium):
        features[f"days{length}_mean"] = mean(odds[:, -length:])
    names = ("days_low", "days_middle", "days_high", "days_highest")
    return features | dict(zip(names, quantiles(odds, 0.2, 0.5, 0.8, 1), strict=True))


def _meter_examples(episodes: Episodes, days: DayModel) -> tuple[Features, Features]:
    """The features of each episode, and what is true of it."""
    panel = episodes.panel
    change = Change(panel, likeliest_onset(panel))
    stolen_kwh = np.nansum(episodes.true_totals - panel.totals, axis=1)
    truth = {
        "is_theft": episodes.is_theft[:, -(panel.spans.short // 2) :].any(axis=1),
        "group": episodes.groups[:, -1],
        "fold": episodes.folds,
        "lost_share": (stolen_kwh / (stake_kwh(change) + IDLE_KWH)).clip(0, MAX_LOST_SHARE),
    }
    return _meter_features(change, days, episodes.folds), truth


@dataclass(frozen=True)
class SimulatedModel:
    """Log odds at PREVALENCE, for days and for meters, and the size of a meter's loss."""

    days: DayModel
    meters: Committee
    loss: LossModel

    @classmethod
    def fit(cls, simulator: Simulator, seed: int) -> Self:
        days, spans, is_monthly = (
            DayModel.fit(simulator, seed),
            simulator.spans,
            simulator.meters.is_monthly,
        )
        length, slots = min(simulator.span, spans.horizon), simulator.meters.slots_per_day
        most = MAX_MONTHLY_EPISODES if is_monthly else MAX_EPISODES
        count = int(np.clip(REUSE * simulator.is_seen.sum() // spans.short, MIN_EPISODES, most))
        examples = [
            _meter_examples(simulator.lasting(len(part), length), days)
            for part in np.array_split(range(count), count * length * slots // EPISODE_CELLS + 1)
        ]
        features, truth = (joined(parts) for parts in zip(*examples, strict=True))
        labels, folds = truth["is_theft"], truth["fold"]
        recipe = COARSE_RECIPE if is_monthly else RECIPE
        meters, odds = Committee.fit(features, labels, folds, recipe, seed, truth["group"])
        thefts = labels | ~labels.any()
        loss = LossModel.fit(
            {name: values[thefts] for name, values in features.items()},
            truth["lost_share"][thefts],
            folds[thefts],
            odds[thefts] > 0,
            seed,
        )
        return cls(days, meters.at_prevalence(PREVALENCE, labels), loss)

    def features(self, change: Change) -> Features:
        return _meter_features(change, self.days)

    def to_members(self) -> dict[str, bytes]:
        return self.days.to_members() | self.meters.to_members("meters") | self.loss.to_members()

    @classmethod
    def from_members(cls, members: dict[str, bytes]) -> Self:
        meters = Committee.from_members(members, "meters")
        return cls(DayModel.from_members(members), meters, LossModel.from_members(members))
