"""The part of the detector that learns from inspections, and how far it is trusted."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from etd.detector.features.attributes import AttributeCoder
from etd.detector.features.neighbours import Neighbours, outline, unit_shape
from etd.detector.features.panel import Panel, cut, longest_span, reading_ends, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.series import series_features
from etd.detector.features.totals import totals_kwh
from etd.detector.learners.calibration import fit_logistic
from etd.detector.learners.committee import Committee, Recipe
from etd.detector.simulated import SimulatedModel
from etd.meters import Meters
from etd.windows import Features, joined, prefixed
from etd.workers import blocks, in_parallel

MIN_EACH_CLASS = 10
MAX_PERIODS = 1100
RECIPE = Recipe(
    trees=150, depth=6, learning_rate=0.04, column_share=0.25, network_steps=600, folds=6
)
MONTHLY_RECIPE = Recipe(
    trees=120, depth=5, learning_rate=0.07, column_share=0.25, network_steps=700, folds=4
)
BLEND_PRIOR = np.array([1.0, 0.0, 0.0])
"""Weights of the simulated odds, the label odds and a constant, before any label is seen."""
BLEND_CERTAINTY = np.array([15.0, 15.0, 0.5])
MIN_EVIDENCE = 4
"""The held-out log likelihood that the label model must add; luck seldom gives as much."""
MIN_SIMULATED_WEIGHT = 0.02


def before_inspection(meters: Meters) -> Meters:
    """The labelled meters, without the readings from their inspection's day or month on."""
    meters = meters.take(np.isfinite(meters.labels))
    meters = meters.before(meters.inspected_on)
    return meters.take(np.isfinite(totals_kwh(meters.by_day)).any(axis=1))


def _reading_features(
    meters: Meters, peers: Peers, lasting: Features, length: int, level_shares: list[float]
) -> tuple[Features, np.ndarray]:
    """Features of the `length` periods up to each meter's last reading, and their outline."""
    totals = totals_kwh(meters.by_day)
    standing = peers.standing(totals, np.array(level_shares))
    rows, ends = np.arange(len(meters)), reading_ends(totals)
    trend = np.broadcast_to(peers.trend, totals.shape)
    totals, standing, trend = (
        cut(values, rows, ends, length) for values in (totals, standing, trend)
    )
    features = series_features(totals, standing, trend, spans_of(meters)) | prefixed(
        "change", lasting
    )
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
            odds, _, lasting = simulated.judge(Panel.latest(block, peers))
            features, outlines = _reading_features(block, peers, lasting, length, shares)
            return features | {"outlines": outlines, "odds": odds}

        features = joined(in_parallel(describe, map(meters.take, blocks(*meters.kwh.shape))))
        outlines, simulated_odds = features.pop("outlines"), features.pop("odds")
        neighbours = None if meters.is_monthly else Neighbours.fit(outlines, labels)
        coder = AttributeCoder.fit(meters.attributes, labels)
        features |= _outline_features(neighbours, outlines)
        features |= coder.features(meters.attributes, labels)
        recipe = MONTHLY_RECIPE if meters.is_monthly else RECIPE
        committee, odds = Committee.fit(features, labels, _folds(labels, seed), recipe, seed)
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

    def to_files(self) -> dict[str, bytes]:
        header = {name: getattr(self, name) for name in ("length", "level_shares", "blend")}
        files = {"labelled.json": json.dumps(header | {"coder": asdict(self.coder)}).encode()}
        files |= {"neighbours.npy": self.neighbours.to_bytes()} if self.neighbours else {}
        return files | self.committee.to_files("labels")

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        header, known = json.loads(files["labelled.json"]), files.get("neighbours.npy")
        coder = AttributeCoder(**header.pop("coder"))
        neighbours = Neighbours.from_bytes(known) if known else None
        return cls(Committee.from_files(files, "labels"), coder, neighbours, **header)


def _folds(labels: np.ndarray, seed: int) -> np.ndarray:
    """Random numbers that deal each class out evenly, whatever the count of folds."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    return np.argsort(np.lexsort([shuffled, labels]))


def _fit_blend(simulated: np.ndarray, labelled: np.ndarray, labels: np.ndarray) -> list[float]:
    """Start from the simulated model alone, and move only as far as held-out labels justify."""
    columns = np.column_stack([simulated, labelled, np.ones(len(labels))])

    def fit(*used: bool) -> tuple[np.ndarray, float]:
        weights = fit_logistic(columns * used, labels, BLEND_PRIOR * used, BLEND_CERTAINTY)
        return weights, -np.logaddexp(0, (1 - 2 * labels) * (columns @ weights)).sum()

    (alone, fit_alone), (both, fit_both) = fit(True, False, True), fit(True, True, True)
    if both[1] > 0 and fit_both > fit_alone + MIN_EVIDENCE:
        return (both if both[0] > 0 else fit(False, True, True)[0]).tolist()
    return [max(alone[0], MIN_SIMULATED_WEIGHT), 0, alone[2]]
