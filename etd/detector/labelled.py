"""The part of the detector that learns from inspections, and how far it is trusted."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.description import Describer, Description
from etd.detector.evidence.weights import learn_weights
from etd.detector.features.attributes import AttributeCoder, without_hindsight
from etd.detector.features.crossfit import FOLDS, draw_parts
from etd.detector.features.facts import FactSummary
from etd.detector.features.neighbours import (
    Neighbours,
    neighbour_features,
    neighbour_tallies,
)
from etd.detector.features.peers import Peers
from etd.detector.giveaway import refuse_giveaways
from etd.detector.inspections import Examples, examples_of, join_examples
from etd.detector.learners.calibration import fit_logistic
from etd.detector.learners.supervised import Learners
from etd.detector.simulated import SimulatedModel
from etd.meters import Meters
from etd.windows import Features
from etd.workers import blocks, in_parallel

MIN_EACH_CLASS = 10
HALF_TRUST_LABELS = 100
HALF_FLEXIBLE_THEFTS = 200
MIN_SIMULATED_WEIGHT = 0.02


@dataclass(frozen=True)
class LabelModel:
    """Months are too few to tell neighbours by, so monthly data has no `neighbours`."""

    describer: Describer
    coder: AttributeCoder
    neighbours: Neighbours | None
    learners: Learners
    blend: list[float]
    """The weights of the simulated model, the committee, a constant and the additive model."""
    sign_weights: dict[str, float]

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, simulated: SimulatedModel, seed: int) -> Self | None:
        """Learn from every inspection. None if there are too few thefts or honest meters."""
        meters = meters.take(np.isfinite(meters.labels))
        if not len(meters):
            return None
        describer = Describer.fit(meters.before(meters.inspected_on), peers)
        by_block = in_parallel(
            lambda rows: examples_of(meters.take(rows), peers, simulated, describer),
            blocks(*meters.kwh.shape),
        )
        found = [examples for block in by_block for examples in block]
        counts = sum(np.bincount(part.labels.astype(int), minlength=2) for part in found)
        if np.min(counts) < MIN_EACH_CLASS:
            return None
        examples = join_examples(found)
        refuse_giveaways(meters, examples.description, examples.labels)
        return cls._learn(describer, examples, not meters.is_monthly, seed)

    @classmethod
    def _learn(
        cls, describer: Describer, examples: Examples, has_neighbours: bool, seed: int
    ) -> Self:
        (features, outlines, attributes, today), labels = examples.description, examples.labels
        attributes = without_hindsight(attributes, labels, examples.dates)
        parts = draw_parts(pd.factorize(examples.ids)[0], labels, seed)
        coder = AttributeCoder.fit(attributes, labels)
        by_category = coder.tallies(attributes, labels, parts)
        by_outline = neighbour_tallies(outlines, labels, parts) if has_neighbours else {}

        def features_without(fold: int) -> Features:
            categories, outlines = (
                {name: tally.without(fold) for name, tally in tallies.items()}
                for tallies in (by_category, by_outline)
            )
            return coder.risks(categories) | neighbour_features(outlines)

        features = features | coder.features(attributes, today)
        learners, held_out = Learners.fit(features, features_without, labels, parts % FOLDS, seed)
        columns = _blend_columns(examples.simulated_odds, held_out)
        blend = _fit_blend(columns, labels)
        return cls(
            describer=describer,
            coder=coder,
            neighbours=Neighbours.fit(outlines, labels) if has_neighbours else None,
            learners=learners,
            blend=blend.tolist(),
            sign_weights=learn_weights(columns @ blend, examples.signs, labels),
        )

    def log_odds(self, description: Description, simulated_odds: np.ndarray) -> np.ndarray:
        """Each meter's log odds of theft, before the signs in its account and events."""
        features, outlines, attributes, today = description
        features = features | self.coder.features(attributes, today)
        features |= self.coder.risks(self.coder.counts(attributes))
        features |= neighbour_features(self.neighbours.counts(outlines)) if self.neighbours else {}
        columns = _blend_columns(simulated_odds, self.learners.log_odds(features))
        return (columns[:, : len(self.blend)] * self.blend).sum(axis=1)

    def to_files(self) -> dict[str, bytes]:
        header = asdict(self.describer) | {
            "coder": asdict(self.coder),
            "additives": len(self.learners.additives),
            "blend": self.blend,
            "sign_weights": self.sign_weights,
        }
        files = {"labelled.json": json.dumps(header).encode()}
        files |= {"neighbours.npy": self.neighbours.to_bytes()} if self.neighbours else {}
        return files | self.learners.to_files()

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        """The first format has no facts, additive models or weights of signs."""
        header, known = json.loads(files["labelled.json"]), files.get("neighbours.npy")
        facts = FactSummary(**header.get("facts", {}))
        return cls(
            describer=Describer(header["length"], header["level_shares"], facts),
            coder=AttributeCoder(**header["coder"]),
            neighbours=Neighbours.from_bytes(known) if known else None,
            learners=Learners.from_files(files, header.get("additives", 0)),
            blend=header["blend"],
            sign_weights=header.get("sign_weights", {}),
        )


def _blend_columns(simulated_odds: np.ndarray, learnt_odds: np.ndarray) -> np.ndarray:
    committee, additive = learnt_odds.T
    return np.column_stack([simulated_odds, committee, np.ones(len(committee)), additive])


def _fit_blend(columns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Stacking: logistic weights for the held-out log odds, under a prior that moves smoothly.

    As labels grow, the prior expects more of the learners, and holds the simulated model less
    firmly. As thefts grow, it expects more of trees and networks, and less of the additive model.
    """
    trust = len(labels) ** 2 / (len(labels) ** 2 + HALF_TRUST_LABELS**2)
    flexible = 0.8 * labels.sum() / (labels.sum() + HALF_FLEXIBLE_THEFTS)
    prior = np.array([1, trust * flexible, 0, trust * (1 - flexible)])
    certainty = np.array([16 - 15 * trust, 20, 0.1, 20])
    blend = fit_logistic(columns, labels, prior, certainty)
    if blend[0] >= MIN_SIMULATED_WEIGHT:
        return blend
    prior[0], certainty[0] = MIN_SIMULATED_WEIGHT, 1e9
    return fit_logistic(columns, labels, prior, certainty)
