"""The part of the detector that learns from simulated attacks: days first, then meters."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.committee import Committee, Recipe, logit
from etd.detector.episodes import Episodes, Simulator
from etd.features.change import Change, likeliest_onset, meter_features
from etd.features.days import HISTORY_SPANS, day_features
from etd.features.panel import Panel
from etd.features.peers import blocks
from etd.features.windows import Features, mean, quantiles

PREVALENCE = 0.05
RANGE_QUANTILES = (0.05, 0.95)
DAY_RECIPE = Recipe(trees=200, depth=6, learning_rate=0.1, min_leaf_weight=3)
METER_RECIPE = Recipe(trees=150, depth=4, learning_rate=0.08, min_leaf_weight=3)
COARSE_RECIPE = Recipe(trees=40, depth=4, learning_rate=0.25, min_leaf_weight=3, column_share=0.5)
MAX_DAYS, MAX_COARSE_DAYS = 120_000, 12_000
MAX_EPISODES = 4000
REUSE = 10
"""How many times over small data is drawn, with fresh attacks each time."""


def joined(parts: list[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _day_features(panel: Panel, last: int) -> Features:
    panel = panel[:, -(last + HISTORY_SPANS * panel.spans.usual) :]
    cells = last * panel.kwh.shape[2] * 4
    return joined([day_features(panel[rows], last) for rows in blocks(len(panel.kwh), cells)])


def _meter_features(change: Change, days: Committee, folds: np.ndarray | None = None) -> Features:
    """The lasting change, and for interval data the scores of the latest days."""
    panel, spans = change.panel, change.panel.spans
    features = meter_features(change)
    if not panel.has_shape:
        return features
    last = min(spans.medium, panel.kwh.shape[1])
    odds = days.log_odds(_day_features(panel, last), None if folds is None else folds.repeat(last))
    odds = np.where(panel.is_seen[:, -last:], odds.reshape(-1, last), np.nan)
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


def _fit_days(simulator: Simulator, seed: int, has_shape: bool) -> tuple[Committee, float]:
    length = min(simulator.span, (HISTORY_SPANS + 1) * simulator.spans.usual)
    wanted = min(REUSE * simulator.is_seen.sum(), MAX_DAYS if has_shape else MAX_COARSE_DAYS)
    episodes = simulator.scattered(max(wanted // length, 30), length, lasting_share=0.25)
    is_seen = episodes.panel.is_seen
    features = _day_features(episodes.panel, length)
    labels = episodes.is_theft[is_seen]
    committee, _ = Committee.fit(
        {name: values[is_seen] for name, values in features.items()},
        labels,
        episodes.folds[is_seen.nonzero()[0]],
        DAY_RECIPE if has_shape else COARSE_RECIPE,
        seed,
    )
    return committee, _shift_to_prevalence(labels)


def _shift_to_prevalence(labels: np.ndarray) -> float:
    return logit(PREVALENCE) - logit((labels.sum() + 1) / (len(labels) + 2))


def _meter_examples(episodes: Episodes, days: Committee) -> tuple[Features, Features]:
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

    days: Committee
    meters: Committee
    day_shift: float
    meter_shift: float
    error_range: list[float]

    @classmethod
    def fit(cls, simulator: Simulator, seed: int) -> Self:
        has_shape = simulator.has_shape
        days, day_shift = _fit_days(simulator, seed, has_shape)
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
        return cls(days, meters, day_shift, _shift_to_prevalence(labels), error_range)

    def day_log_odds(self, panel: Panel) -> np.ndarray:
        odds = self.days.log_odds(_day_features(panel, panel.kwh.shape[1])) + self.day_shift
        return np.where(panel.is_seen, odds.reshape(panel.is_seen.shape), np.nan)

    def meter_log_odds(self, change: Change) -> np.ndarray:
        return self.meters.log_odds(_meter_features(change, self.days)) + self.meter_shift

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
        header = {name: getattr(self, name) for name in ("day_shift", "meter_shift", "error_range")}
        members = self.days.to_members("days") | self.meters.to_members("meters")
        return members | {"simulated.json": json.dumps(header).encode()}

    @classmethod
    def from_members(cls, members: dict[str, bytes]) -> Self:
        days, meters = (Committee.from_members(members, name) for name in ("days", "meters"))
        return cls(days, meters, **json.loads(members["simulated.json"]))
