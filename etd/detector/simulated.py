"""The part of the detector that needs no labels. It learns from simulated theft."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np

from etd.detector.days import PREVALENCE, DayModel
from etd.detector.episodes import Simulator
from etd.detector.features.change import Change
from etd.detector.features.panel import Panel, reading_ends
from etd.detector.features.peers import Peers
from etd.detector.features.totals import totals_kwh
from etd.detector.glitches import without_glitches
from etd.detector.learners.committee import SHARP_TREES, Committee, Recipe
from etd.detector.like_customers import LikeCustomers
from etd.detector.loss import LossModel
from etd.detector.meter_examples import MeterExamples, draw_episodes
from etd.detector.meter_features import MeterFeatures
from etd.detector.onset import OnsetFinder
from etd.detector.unlabelled_theft import MAX_THEFT_SHARE, find_suspects
from etd.meters import Meters
from etd.windows import Features

RECIPE = Recipe(
    trees=100,
    depth=4,
    learning_rate=0.15,
    column_share=0.5,
    network_steps=3000,
    network_share=0.3,
    folds=5,
    settings=SHARP_TREES,
)
TOTALS_RECIPE = Recipe(trees=100, depth=4, learning_rate=0.1, network_steps=1000, network_share=0.7)
NOTICED_SHARE = 0.6
"""About this share of the simulated thefts in interval data looks likelier than not."""
MAX_METERS = 4000
"""More would add little, since each gives only an episode or two."""
FIRST_LOOK_SHARE, ONSET_SHARE = 0.3, 0.45
"""The episodes for the first look at the meters and for onsets, as shares of the usual number."""


class Verdict(NamedTuple):
    """For each meter: its log odds, the change that they rest on, and that change's features.

    `ends` is one past each meter's last period in the change's panel, on the meters' calendar.
    """

    odds: np.ndarray
    change: Change
    features: Features
    ends: np.ndarray


@dataclass(frozen=True)
class SimulatedModel:
    """Gives log odds for days and for meters, and the size of a meter's loss.

    The meters' odds assume that `prevalence` of them are tampered with.
    """

    days: DayModel
    describer: MeterFeatures
    like_customers: LikeCustomers
    meters: Committee
    loss: LossModel
    prevalence: float

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, seed: int, left_out: tuple[str, ...] = ()) -> Self:
        """Learn from meters that `without_glitches` has cleaned. Some may be stealing."""
        like_customers, meters = LikeCustomers.fit(meters), meters.take(slice(MAX_METERS))
        simulator = Simulator(meters, peers, seed, left_out)
        # A first look needs nothing learnt, and keeps the thieves out of what the second needs.
        describer = MeterFeatures()
        examples = MeterExamples.draw(simulator, describer, FIRST_LOOK_SHARE)
        suspects = find_suspects(simulator, describer, examples)
        cleaned = Simulator(suspects.cut_from(meters), peers, seed, left_out)
        days = DayModel.fit(cleaned, seed)
        if simulator.has_shape:
            onsets = OnsetFinder.fit(draw_episodes(cleaned, ONSET_SHARE), seed)
            describer = MeterFeatures(onsets, days)

        examples = MeterExamples.draw(simulator, describer)
        suspects = find_suspects(simulator, describer, examples, earlier=suspects)
        examples = suspects.dropped_from(examples)
        committee, odds = examples.fit(RECIPE if simulator.has_shape else TOTALS_RECIPE, seed)
        # In totals, honest changes pass for thieves about as often as thieves go unnoticed.
        noticed = NOTICED_SHARE if simulator.has_shape else 1
        prevalence = float(np.clip(suspects.likely_share / noticed, PREVALENCE, MAX_THEFT_SHARE))
        return cls(
            days=days,
            describer=describer,
            like_customers=like_customers,
            meters=committee.at_prevalence(prevalence, examples.is_theft),
            loss=LossModel.fit(examples, odds > 0, seed),
            prevalence=prevalence,
        )

    def judge(self, meters: Meters, peers: Peers) -> Verdict:
        """Judge each meter as of its last reading that is no glitch."""
        meters = without_glitches(meters, peers)
        change, features = self.describer.of(Panel.latest(meters, peers))
        ends = reading_ends(totals_kwh(meters.by_day))
        return Verdict(self.meters.log_odds(features), change, features, ends)

    def to_files(self) -> dict[str, bytes]:
        header = {
            "prevalence": self.prevalence,
            "like_customers": asdict(self.like_customers),
        }
        return {
            "simulated.json": json.dumps(header).encode(),
            **self.describer.onsets.to_files(),
            **self.days.to_files(),
            **self.meters.to_files("meters"),
            **self.loss.to_files(),
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        """The first format knows no like customers, and has a fixed prevalence."""
        header = json.loads(files.get("simulated.json", b"{}"))
        days = DayModel.from_files(files)
        return cls(
            days=days,
            describer=MeterFeatures(
                OnsetFinder.from_files(files), days if days.forecaster else None
            ),
            like_customers=LikeCustomers(**header.get("like_customers", {})),
            meters=Committee.from_files(files, "meters"),
            loss=LossModel.from_files(files),
            prevalence=header.get("prevalence", PREVALENCE),
        )
