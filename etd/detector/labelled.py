"""The part of the detector that learns from inspections, and how far it is trusted."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from etd.detector.committee import FOLDS, Committee, Recipe
from etd.detector.odds import fit_logistic
from etd.detector.simulated import SimulatedModel
from etd.features.attributes import AttributeCoder
from etd.features.change import latest_change
from etd.features.neighbours import Neighbours, outline, unit_shape
from etd.features.panel import cut, longest_span, reading_ends, spans_of
from etd.features.peers import Peers, blocks, totals_kwh
from etd.features.series import series_features
from etd.features.windows import Features, joined, prefixed
from etd.meters import Meters

MIN_EACH_CLASS = 10
MAX_PERIODS = 1100
RECIPE = Recipe(trees=130, depth=5, learning_rate=0.06, column_share=0.25, network_steps=500)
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
    meters: Meters, peers: Peers, lasting: Features, length: int, level_shares: list[float]
) -> tuple[Features, np.ndarray]:
    """Features of the `length` periods up to each meter's last reading, and their outline."""
    totals = totals_kwh(meters.by_day)
    standing = peers.standing(totals, np.array(level_shares))
    rows, ends = np.arange(len(meters)), reading_ends(totals)
    totals, standing = (cut(values, rows, ends, length) for values in (totals, standing))
    features = series_features(totals, standing, spans_of(meters)) | prefixed("change", lasting)
    del features["change_peer_count"]  # It describes the file, not the meter.
    return features, outline(totals)


def _outline_features(neighbours: Neighbours | None, outlines: np.ndarray) -> Features:
    if not neighbours:
        return {}
    points = {f"outline{point}": values for point, values in enumerate(unit_shape(outlines).T)}
    return points | prefixed("neighbours", neighbours.features(outlines))


@dataclass(frozen=True)
class LabelModel:
    """Months are too few to tell neighbours by, so monthly data has no `neighbours`."""

    committee: Committee
    coder: AttributeCoder
    neighbours: Neighbours | None
    length: int
    level_shares: list[float]
    blend: list[float]

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, simulated: SimulatedModel, seed: int) -> Self | None:
        """None where there are too few thefts, or too few honest meters, to learn from."""
        labels = meters.labels
        if min(labels.sum(), (1 - labels).sum()) < MIN_EACH_CLASS:
            return None
        length = int(
            np.clip(
                longest_span(totals_kwh(meters.by_day)), 2 * spans_of(meters).short, MAX_PERIODS
            )
        )
        shares = peers.level_shares.tolist()

        def describe(block: Meters) -> Features:
            lasting = simulated.features(latest_change(block, peers))
            features, outlines = _reading_features(block, peers, lasting, length, shares)
            return features | {"outlines": outlines, "odds": simulated.meters.log_odds(lasting)}

        features = joined([describe(meters.take(rows)) for rows in blocks(*meters.kwh.shape)])
        outlines, simulated_odds = features.pop("outlines"), features.pop("odds")
        neighbours = None if meters.is_monthly else Neighbours.fit(outlines, labels)
        coder = AttributeCoder.fit(meters.attributes, labels)
        features |= _outline_features(neighbours, outlines)
        features |= coder.features(meters.attributes, labels)
        committee, odds = Committee.fit(features, labels, _folds(labels, seed), RECIPE, seed)
        return cls(
            committee, coder, neighbours, length, shares, _fit_blend(simulated_odds, odds, labels)
        )

    def features(self, meters: Meters, peers: Peers, lasting: Features) -> Features:
        features, outlines = _reading_features(
            meters, peers, lasting, self.length, self.level_shares
        )
        features |= _outline_features(self.neighbours, outlines)
        return features | self.coder.features(meters.attributes)

    def log_odds(self, features: Features, simulated_odds: np.ndarray) -> np.ndarray:
        simulated, labelled, constant = self.blend
        return simulated * simulated_odds + labelled * self.committee.log_odds(features) + constant

    def to_members(self) -> dict[str, bytes]:
        header = {name: getattr(self, name) for name in ("length", "level_shares", "blend")}
        members = {"labelled.json": json.dumps(header | {"coder": asdict(self.coder)}).encode()}
        members |= {"neighbours.npy": self.neighbours.to_bytes()} if self.neighbours else {}
        return members | self.committee.to_members("labels")

    @classmethod
    def from_members(cls, members: dict[str, bytes]) -> Self:
        header, known = json.loads(members["labelled.json"]), members.get("neighbours.npy")
        coder = AttributeCoder(**header.pop("coder"))
        neighbours = Neighbours.from_bytes(known) if known else None
        return cls(Committee.from_members(members, "labels"), coder, neighbours, **header)


def _folds(labels: np.ndarray, seed: int) -> np.ndarray:
    """Random folds that share each class out evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return np.argsort(np.lexsort([shuffled, labels])) % FOLDS


def _fit_blend(simulated: np.ndarray, labelled: np.ndarray, labels: np.ndarray) -> list[float]:
    """Start from the simulated model alone, and move only as far as held-out labels justify."""
    columns = np.column_stack([simulated, labelled, np.ones(len(labels))])
    weights = fit_logistic(columns, labels, BLEND_PRIOR, BLEND_CERTAINTY)
    if (is_negative := np.append(weights[:2] < 0, False)).any():
        columns[:, is_negative] = 0
        weights = fit_logistic(columns, labels, BLEND_PRIOR * ~is_negative, BLEND_CERTAINTY)
    return weights.tolist()
