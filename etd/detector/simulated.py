"""The part of the detector that learns from simulated attacks: days first, then meters."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from etd.detector.days import COARSE_RECIPE, PREVALENCE, REUSE, DayModel
from etd.detector.episodes import Episodes, Simulator
from etd.detector.features.change import Change, likeliest_onset, meter_features
from etd.detector.features.panel import Panel, cut
from etd.detector.features.totals import IDLE_KWH
from etd.detector.learners.committee import Committee, Recipe
from etd.detector.loss import LossModel, stake_kwh
from etd.detector.unlabelled_theft import is_credible
from etd.windows import Features, joined, mean, quantiles, select
from etd.workers import in_parallel

RECIPE = Recipe(trees=120, depth=3, learning_rate=0.13)
MIN_EPISODES, MAX_EPISODES, MAX_MONTHLY_EPISODES = 200, 7000, 2500
EPISODE_CELLS = 4_000_000
MAX_LOST_SHARE = 2
SUSPECT_ODDS = 0.0
SECOND_LOOK = 0.7
"""Taken off an older change's log odds: a second look doubles the chances of a fluke."""
RECENT_DAYS = 70
"""Interval data is judged on this many days at a time."""
AVERAGED = (
    *("forecast_gain_if_reversed", "forecast_gain_if_random", "forecast_fit", "forecast_first_fit"),
    *("midnight_gain_if_reversed", "step_skew", "rising", "smoothness", "zigzag", "range"),
    *("peak_share", "zero_run", "zero_edges", "gaps"),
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


def _draw_examples(simulator: Simulator, days: DayModel) -> tuple[Features, Features]:
    spans, meters = simulator.spans, simulator.meters
    length = min(simulator.span, RECENT_DAYS if simulator.has_shape else spans.horizon)
    most = MAX_MONTHLY_EPISODES if meters.is_monthly else MAX_EPISODES
    count = int(np.clip(REUSE * simulator.is_seen.sum() // spans.medium, MIN_EPISODES, most))
    parts = np.array_split(range(count), count * length * meters.slots_per_day // EPISODE_CELLS + 1)
    episodes = (simulator.lasting(len(part), length) for part in parts)
    examples = in_parallel(partial(_meter_examples, days=days), episodes)
    features, truth = (joined(side) for side in zip(*examples, strict=True))
    return features, truth


def _stretch(panel: Panel, rows: np.ndarray, *parts: tuple[np.ndarray, int]) -> Panel:
    """Some rows' periods, joined from parts that each have their ends and a length."""
    kwh, trend, peer_count = (
        np.concatenate([cut(values, rows, *part) for part in parts], axis=1)
        for values in (panel.kwh, panel.trend, panel.peer_count)
    )
    return Panel(kwh, trend, peer_count, panel.spans)


class Verdict(NamedTuple):
    """Each meter's log odds, the change that they rest on, and that change's features."""

    odds: np.ndarray
    change: Change
    features: Features


@dataclass(frozen=True)
class SimulatedModel:
    """Log odds for days and for meters, and the size of a meter's loss."""

    days: DayModel
    meters: Committee
    loss: LossModel

    @classmethod
    def fit(cls, simulator: Simulator, seed: int) -> Self:
        days = DayModel.fit(simulator, seed)
        features, truth = _draw_examples(simulator, days)
        if simulator.has_shape:  # In daily totals, honest changes can look like the clearest theft.
            is_kept = is_credible(features, truth["is_theft"], truth["fold"], seed)
            features, truth = select(features, is_kept), select(truth, is_kept)
        labels, folds = truth["is_theft"], truth["fold"]
        recipe = COARSE_RECIPE if simulator.meters.is_monthly else RECIPE
        meters, odds = Committee.fit(features, labels, folds, recipe, seed, truth["group"])
        thefts = labels | ~labels.any()
        loss = LossModel.fit(
            select(features, thefts),
            truth["lost_share"][thefts],
            folds[thefts],
            odds[thefts] > 0,
            seed,
        )
        return cls(days, meters.at_prevalence(PREVALENCE, labels), loss)

    def _judge_end(self, panel: Panel) -> Verdict:
        change = Change(panel, likeliest_onset(panel))
        features = _meter_features(change, self.days)
        return Verdict(self.meters.log_odds(features), change, features)

    def judge(self, panel: Panel) -> Verdict:
        """As of each row's last period.

        Months of theft would pass for habit. So an older change is also judged as it looked
        two weeks on, and with the latest two weeks in their place; it counts if both are suspect.
        """
        if not panel.has_shape:
            return self._judge_end(panel)
        length, weeks = panel.kwh.shape[1], panel.spans.medium
        odds, recent, features = self._judge_end(panel[:, -RECENT_DAYS:])
        onset = recent.onset + length - recent.panel.kwh.shape[1]
        old_onset = likeliest_onset(panel, min_age=2 * weeks)
        rows = np.flatnonzero(old_onset <= length - weeks)
        if len(rows):
            then = self._judge_end(
                _stretch(panel, rows, (old_onset[rows] + weeks, RECENT_DAYS))
            ).odds
            is_suspect = then - SECOND_LOOK > np.minimum(odds[rows], SUSPECT_ODDS)
            rows, then = rows[is_suspect], then[is_suspect]
        if len(rows):
            parts = (old_onset[rows], RECENT_DAYS - weeks), (np.full(len(rows), length), weeks)
            still = self._judge_end(_stretch(panel, rows, *parts))
            old_odds = np.minimum(then, still.odds) - SECOND_LOOK
            is_older = old_odds > np.minimum(odds[rows], SUSPECT_ODDS)
            odds[rows] = np.maximum(odds[rows], old_odds)
            rows = rows[is_older]
            onset[rows] = old_onset[rows]
            for name, values in features.items():
                values[rows] = still.features[name][is_older]
        return Verdict(odds, Change(panel, onset), features)

    def to_files(self) -> dict[str, bytes]:
        return self.days.to_files() | self.meters.to_files("meters") | self.loss.to_files()

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        meters = Committee.from_files(files, "meters")
        return cls(DayModel.from_files(files), meters, LossModel.from_files(files))
