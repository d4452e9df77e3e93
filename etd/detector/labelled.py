"""The part of the detector that learns from inspections, and how far it is trusted."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from etd.detector.committee import FOLDS, Committee, Recipe, fit_logistic
from etd.detector.simulated import SimulatedModel
from etd.features.attributes import AttributeCoder
from etd.features.change import Change, latest_change, meter_features
from etd.features.panel import cut, reading_ends, spans_of
from etd.features.peers import Peers, blocks, totals_kwh
from etd.features.series import series_features
from etd.features.windows import Features, joined, prefixed
from etd.meters import Meters

MIN_EACH_CLASS = 10
MAX_PERIODS = 1100
RECIPE = Recipe(trees=150, depth=5, learning_rate=0.06, min_leaf_weight=3)
BLEND_PRIOR = np.array([1.0, 0.0, 0.0])
"""Weights of the simulated odds, the label odds and a constant, before any label is seen."""
BLEND_CERTAINTY = np.array([15.0, 15.0, 0.5])


def before_inspection(meters: Meters) -> Meters:
    """The labelled meters, without the readings from their inspection's day or month on."""
    meters = meters.take(np.isfinite(meters.labels))
    visit = meters.inspected_on.astype("M8[M]") if meters.is_monthly else meters.inspected_on
    is_later = (meters.dates >= visit[:, None]).repeat(meters.slots_per_day, axis=1)
    meters = replace(meters, kwh=np.where(is_later, np.nan, meters.kwh))
    return meters.take(np.isfinite(totals_kwh(meters.by_day)).any(axis=1))


def _reading_features(
    meters: Meters, peers: Peers, change: Change, length: int, level_shares: list[float]
) -> Features:
    totals = totals_kwh(meters.by_day)
    standing = peers.standing(totals, np.array(level_shares))
    rows, ends = np.arange(len(meters)), reading_ends(totals)
    aligned = (cut(values, rows, ends, length) for values in (totals, standing))
    lasting = meter_features(change)
    del lasting["peer_count"]  # It describes the file, not the meter.
    return series_features(*aligned, spans_of(meters)) | prefixed("change", lasting)


@dataclass(frozen=True)
class LabelModel:
    committee: Committee
    coder: AttributeCoder
    length: int
    level_shares: list[float]
    blend: list[float]

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, simulated: SimulatedModel, seed: int) -> Self | None:
        """None where there are too few thefts, or too few honest meters, to learn from."""
        meters = before_inspection(meters)
        labels = meters.labels
        if min(labels.sum(), (1 - labels).sum()) < MIN_EACH_CLASS:
            return None
        totals = totals_kwh(meters.by_day)
        span = (reading_ends(totals) - np.isfinite(totals).argmax(axis=1)).max()
        length = int(np.clip(span, 2 * spans_of(meters).short, MAX_PERIODS))
        shares = peers.level_shares.tolist()
        parts, simulated_odds = [], []
        for rows in blocks(len(meters), meters.kwh.shape[1]):
            block = meters.take(rows)
            change = latest_change(block, peers)
            parts.append(_reading_features(block, peers, change, length, shares))
            simulated_odds.append(simulated.meter_log_odds(change))
        coder = AttributeCoder.fit(meters.attributes, labels)
        features = joined(parts) | coder.features(meters.attributes, labels)
        shuffled = np.random.default_rng(seed).permutation(len(labels))
        folds = np.argsort(np.lexsort([shuffled, labels])) % FOLDS
        committee, odds = Committee.fit(features, labels, folds, RECIPE, seed)
        blend = _fit_blend(np.concatenate(simulated_odds), odds, labels)
        return cls(committee, coder, length, shares, blend)

    def features(self, meters: Meters, peers: Peers, change: Change) -> Features:
        readings = _reading_features(meters, peers, change, self.length, self.level_shares)
        return readings | self.coder.features(meters.attributes)

    def log_odds(self, features: Features, simulated_odds: np.ndarray) -> np.ndarray:
        simulated, labelled, constant = self.blend
        return simulated * simulated_odds + labelled * self.committee.log_odds(features) + constant

    def to_members(self) -> dict[str, bytes]:
        header = {name: getattr(self, name) for name in ("length", "level_shares", "blend")}
        content = json.dumps(header | {"coder": asdict(self.coder)}).encode()
        return self.committee.to_members("labels") | {"labelled.json": content}

    @classmethod
    def from_members(cls, members: dict[str, bytes]) -> Self:
        header = json.loads(members["labelled.json"])
        coder = AttributeCoder(**header.pop("coder"))
        return cls(Committee.from_members(members, "labels"), coder, **header)


def _fit_blend(simulated: np.ndarray, labelled: np.ndarray, labels: np.ndarray) -> list[float]:
    """Start from the simulated model alone, and move only as far as held-out labels justify."""
    columns = np.column_stack([simulated, labelled, np.ones(len(labels))])
    weights = fit_logistic(columns, labels, BLEND_PRIOR, BLEND_CERTAINTY)
    if (is_negative := np.append(weights[:2] < 0, False)).any():
        columns[:, is_negative] = 0
        weights = fit_logistic(columns, labels, BLEND_PRIOR * ~is_negative, BLEND_CERTAINTY)
    return weights.tolist()
