"""The part of the detector that learns from inspections, and how far it is trusted."""

import json
from dataclasses import asdict, astuple, dataclass
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.blend import Blend, anchors_for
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
from etd.detector.learners.supervised import Learners
from etd.detector.simulated import SimulatedModel
from etd.meters import Meters
from etd.windows import Features
from etd.workers import blocks, in_parallel

MIN_EACH_CLASS = 10
UNVISITED_SAMPLE = 300


def _simulated_odds(meters: Meters, peers: Peers, simulated: SimulatedModel) -> np.ndarray:
    """Of those meters that have readings."""
    meters = meters.take(np.isfinite(meters.kwh).any(axis=1))
    by_block = in_parallel(
        lambda rows: simulated.judge(meters.take(rows), peers).odds, blocks(*meters.kwh.shape)
    )
    return np.concatenate([np.zeros(0), *by_block])


@dataclass(frozen=True)
class LabelModel:
    """Months are too few to tell neighbours by, so monthly data has no `neighbours`."""

    describer: Describer
    coder: AttributeCoder
    neighbours: Neighbours | None
    learners: Learners
    blend: Blend
    sign_weights: dict[str, float]

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, simulated: SimulatedModel, seed: int) -> Self | None:
        """Learn from every inspection. None if there are too few thefts or honest meters."""
        is_labelled = np.isfinite(meters.labels)
        if not is_labelled.any():
            return None
        unvisited = meters.take(np.flatnonzero(~is_labelled)[:UNVISITED_SAMPLE])
        meters = meters if is_labelled.all() else meters.take(is_labelled)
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
        # An inspection that a sign prompted is no example of a calm meter.
        inspected = np.where(examples.signs.any(axis=1), np.inf, examples.simulated_odds)
        others = _simulated_odds(unvisited, peers, simulated)
        anchors = anchors_for(inspected, others, int((~is_labelled).sum()))
        return cls._learn(describer, examples, anchors, not meters.is_monthly, seed)

    @classmethod
    def _learn(
        cls,
        describer: Describer,
        examples: Examples,
        anchors: np.ndarray,
        has_neighbours: bool,
        seed: int,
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
        # A theft that a sign found says nothing against the readings, so signs are weighed apart.
        is_plain = ~examples.signs.any(axis=1)
        rows = is_plain if is_plain.sum() >= MIN_EACH_CLASS else slice(None)
        blend = Blend.fit(examples.simulated_odds[rows], held_out[rows], labels[rows], anchors)
        odds = blend.log_odds(examples.simulated_odds, held_out)
        return cls(
            describer=describer,
            coder=coder,
            neighbours=Neighbours.fit(outlines, labels) if has_neighbours else None,
            learners=learners,
            blend=blend,
            sign_weights=learn_weights(odds, examples.signs, labels),
        )

    def log_odds(self, description: Description, simulated_odds: np.ndarray) -> np.ndarray:
        """Each meter's log odds of theft, before the signs in its account and events."""
        features, outlines, attributes, today = description
        features = features | self.coder.features(attributes, today)
        features |= self.coder.risks(self.coder.counts(attributes))
        features |= neighbour_features(self.neighbours.counts(outlines)) if self.neighbours else {}
        return self.blend.log_odds(simulated_odds, self.learners.log_odds(features))

    def to_files(self) -> dict[str, bytes]:
        header = asdict(self.describer) | {
            "coder": asdict(self.coder),
            "additives": len(self.learners.additives),
            "blend": astuple(self.blend),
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
            describer=Describer(
                header["length"], header["level_shares"], facts, header.get("uses_verdict", True)
            ),
            coder=AttributeCoder(**header["coder"]),
            neighbours=Neighbours.from_bytes(known) if known else None,
            learners=Learners.from_files(files, header.get("additives", 0)),
            blend=Blend(*header["blend"]),
            sign_weights=header.get("sign_weights", {}),
        )
