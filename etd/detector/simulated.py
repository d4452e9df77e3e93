"""The part of the detector that learns from simulated attacks: days first, then meters."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.committee import Committee, Recipe
from etd.detector.days import COARSE_RECIPE, PREVALENCE, REUSE, DayModel
from etd.detector.episodes import Episodes, Simulator
from etd.features.change import Change, likeliest_onset, meter_features
from etd.features.peers import blocks
from etd.features.windows import Features, joined, mean, quantiles

RANGE_QUANTILES = (0.05, 0.95)
METER_RECIPE = Recipe(trees=150, depth=4, learning_rate=0.08, min_leaf_weight=3)
MAX_EPISODES = 4000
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


def _uncertainty_kwh(change: Change) -> np.ndarray:
    """The scale of the error in missing kWh: more for erratic meters and for older changes."""
    age = change.features["periods_since"] / change.panel.spans.usual
    erratic = np.minimum(change.features["against_peers_spread_before"], 1)
    return np.abs(change.expected_kwh) * (0.15 + erratic / 2) * (1 + age) ** 0.25


def _shortfall_kwh(change: Change) -> np.ndarray:
    return change.expected_kwh - change.sum_since(change.panel.totals)


def _meter_examples(episodes: Episodes, days: DayModel) -> tuple[Features, Features]:
    """The features of each episode, and what is true of it."""
    panel = episodes.panel
    change = Change(panel, likeliest_onset(panel))
    stolen_kwh = np.nansum(episodes.true_totals - panel.totals, axis=1)
    truth = {
        "is_theft": episodes.is_theft[:, -(panel.spans.short // 2) :].any(axis=1),
        "fold": episodes.folds,
        "error": (stolen_kwh - _shortfall_kwh(change)) / (_uncertainty_kwh(change) + 1e-6),
    }
    return _meter_features(change, days, episodes.folds), truth


@dataclass(frozen=True)
class SimulatedModel:
    """Log odds at PREVALENCE, for days and for meters."""

    days: DayModel
    meters: Committee
    error_range: list[float]

    @classmethod
    def fit(cls, simulator: Simulator, seed: int) -> Self:
        days = DayModel.fit(simulator, seed)
        spans = simulator.spans
        length = min(simulator.span, spans.horizon)
        count = int(np.clip(REUSE * simulator.is_seen.sum() // spans.medium, 200, MAX_EPISODES))
        examples = [
            _meter_examples(simulator.lasting(len(range(count)[rows]), length), days)
            for rows in blocks(count, length * simulator.meters.slots_per_day // 2)
        ]
        features, truth = (joined(list(parts)) for parts in zip(*examples, strict=True))
        labels = truth["is_theft"]
        recipe = COARSE_RECIPE if simulator.meters.is_monthly else METER_RECIPE
        meters, odds = Committee.fit(features, labels, truth["fold"], recipe, seed)
        errors = truth["error"][labels & (odds > 0) & np.isfinite(truth["error"])]
        low, high = np.quantile(errors, RANGE_QUANTILES) if len(errors) >= 20 else (-2, 2)
        error_range = [min(float(low), 0), max(float(high), 0)]
        return cls(days, meters.at_prevalence(PREVALENCE, labels), error_range)

    def meter_log_odds(self, change: Change) -> np.ndarray:
        return self.meters.log_odds(_meter_features(change, self.days))

    def missing_kwh(self, change: Change) -> Features:
        """The energy not recorded since the onset, if the meter is tampered with, and its range."""
        shortfall, uncertainty = _shortfall_kwh(change), _uncertainty_kwh(change)
        low, high = self.error_range
        errors = {"missing_kwh": 0, "missing_kwh_low": low, "missing_kwh_high": high}
        return {
            name: np.fmax(shortfall + error * uncertainty, 0).astype(float).round(1)
            for name, error in errors.items()
        }

    def to_members(self) -> dict[str, bytes]:
        members = self.days.to_members() | self.meters.to_members("meters")
        return members | {"error_range.json": json.dumps(self.error_range).encode()}

    @classmethod
    def from_members(cls, members: dict[str, bytes]) -> Self:
        days, meters = DayModel.from_members(members), Committee.from_members(members, "meters")
        return cls(days, meters, json.loads(members["error_range.json"]))
