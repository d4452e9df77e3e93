"""The part of the detector that needs no labels. It learns from simulated theft."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np

from etd.detector.days import PREVALENCE, REUSE, DayModel
from etd.detector.episodes import Episodes, Simulator
from etd.detector.features.change import Change
from etd.detector.features.panel import Panel, reading_ends
from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.detector.glitches import without_glitches
from etd.detector.learners.committee import SHARP_TREES, Committee, Recipe
from etd.detector.like_customers import LikeCustomers
from etd.detector.loss import LossModel, stake_kwh
from etd.detector.meter_features import MeterFeatures
from etd.detector.onset import OnsetFinder
from etd.detector.unlabelled_theft import without_thieves
from etd.meters import Meters
from etd.windows import Features, joined, select
from etd.workers import blocks, in_parallel

RECIPE = Recipe(trees=100, depth=4, learning_rate=0.15, column_share=0.5, settings=SHARP_TREES)
TOTALS_RECIPE = Recipe(trees=150, depth=4, learning_rate=0.08, column_share=0.3)
MIN_EPISODES, MAX_EPISODES, MAX_MONTHLY_EPISODES = 1600, 8000, 5000
ONSET_EPISODE_SHARE = 0.3
BATCH_CELLS, MAX_BATCHES = 4_000_000, 6
SHORT_EPISODE_PERIODS = 70


class Verdict(NamedTuple):
    """For each meter: its log odds, the change that they rest on, and that change's features.

    `ends` is one past each meter's last period in the change's panel, on the meters' calendar.
    """

    odds: np.ndarray
    change: Change
    features: Features
    ends: np.ndarray


def _draw(simulator: Simulator, share: float = 1) -> Iterator[Episodes]:
    """Batches of episodes. Half are as long as the record, and fewer where that is costly."""
    spans, meters = simulator.spans, simulator.meters
    most = MAX_MONTHLY_EPISODES if meters.is_monthly else MAX_EPISODES
    count = np.clip(REUSE * simulator.is_seen.sum() // spans.medium, MIN_EPISODES, most)
    longest = min(simulator.span, spans.horizon)
    for length in (longest, min(longest, SHORT_EPISODE_PERIODS)):
        cells_each = length * meters.slots_per_day
        wanted = share * min(count / 2, MAX_BATCHES * BATCH_CELLS / cells_each)
        batches = int(wanted * cells_each // BATCH_CELLS) + 1
        for _ in range(batches):
            yield simulator.lasting(int(wanted / batches) + 2, length)


def _examples(
    simulator: Simulator, describer: MeterFeatures, like_kwh: np.ndarray
) -> tuple[Features, Features]:
    """The features of each episode, and what is true of it."""

    def describe(episodes: Episodes) -> tuple[Features, Features]:
        panel = episodes.panel
        change, features = describer.of(panel, like_kwh[episodes.rows], episodes.folds)
        stolen_kwh = np.nansum(episodes.true_totals - panel.totals, axis=1)
        return features, {
            "is_theft": episodes.starts < panel.kwh.shape[1],
            "is_older": episodes.starts <= panel.is_seen.argmax(axis=1),
            "lost_share": stolen_kwh / (stake_kwh(change) + IDLE_KWH),
            "group": episodes.groups[:, -1],
            "fold": episodes.folds,
            "row": episodes.rows,
            "end": episodes.ends,
        }

    features, truth = zip(*in_parallel(describe, _draw(simulator)), strict=True)
    return joined(features), joined(truth)


def _real_meters(
    simulator: Simulator, describer: MeterFeatures, like_kwh: np.ndarray, rows: np.ndarray
) -> tuple[Features, Features]:
    """The features of some of the training meters as they are, and each one's onset."""

    def describe(part: slice) -> tuple[Features, Features]:
        meters, folds = simulator.meters.take(rows[part]), simulator.folds[rows[part]]
        panel = Panel.latest(meters, simulator.peers)
        change, features = describer.of(panel, like_kwh[rows[part]], folds)
        onset = reading_ends(totals_kwh(meters.by_day)) - panel.kwh.shape[1] + change.onset
        return features, {"row": rows[part], "fold": folds, "onset": onset}

    parts = blocks(len(rows), simulator.meters.kwh.shape[1])
    features, found = zip(*in_parallel(describe, parts), strict=True)
    return joined(features), joined(found)


@dataclass(frozen=True)
class SimulatedModel:
    """Gives log odds for days and for meters, and the size of a meter's loss.

    The meters' odds assume that `prevalence` of them are tampered with.
    """

    describer: MeterFeatures
    like_customers: LikeCustomers
    meters: Committee
    loss: LossModel
    prevalence: float

    @classmethod
    def fit(cls, meters: Meters, peers: Peers, seed: int, left_out: tuple[str, ...] = ()) -> Self:
        """Learn from meters that `without_glitches` has cleaned. Some may be stealing."""
        simulator, like_customers = (
            Simulator(meters, peers, seed, left_out),
            LikeCustomers.fit(meters),
        )
        days = DayModel.fit(simulator, seed)
        onsets = OnsetFinder()
        if simulator.has_shape:
            onsets = OnsetFinder.fit(_draw(simulator, ONSET_EPISODE_SHARE), seed)
        describer, like_kwh = MeterFeatures(onsets, days), like_customers.usual_kwh(meters)
        features, truth = _examples(simulator, describer, like_kwh)
        real = _real_meters(simulator, describer, like_kwh, np.unique(truth["row"]))
        is_kept, theft_share = without_thieves(features, truth, *real, seed)
        features, truth = select(features, is_kept), select(truth, is_kept)

        labels, recipe = truth["is_theft"], RECIPE if simulator.has_shape else TOTALS_RECIPE
        committee, odds = Committee.fit(
            features, labels, truth["fold"], recipe, seed, truth["group"]
        )
        thefts = labels | ~labels.any()
        loss = LossModel.fit(
            select(features, thefts), select(truth, thefts), odds[thefts] > 0, seed
        )
        prevalence = max(theft_share, PREVALENCE)
        committee = committee.at_prevalence(prevalence, labels)
        return cls(describer, like_customers, committee, loss, prevalence)

    def judge(self, meters: Meters, peers: Peers) -> Verdict:
        """Judge each meter as of its last reading that is no glitch."""
        meters = without_glitches(meters, peers)
        like_kwh = self.like_customers.usual_kwh(meters)
        change, features = self.describer.of(Panel.latest(meters, peers), like_kwh)
        ends = reading_ends(totals_kwh(meters.by_day))
        return Verdict(self.meters.log_odds(features), change, features, ends)

    def to_files(self) -> dict[str, bytes]:
        header = {"prevalence": self.prevalence, "like_customers": asdict(self.like_customers)}
        return {
            "simulated.json": json.dumps(header).encode(),
            **self.describer.onsets.to_files(),
            **self.describer.days.to_files(),
            **self.meters.to_files("meters"),
            **self.loss.to_files(),
        }

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        """The first format knows no like customers, and has a fixed prevalence."""
        header = json.loads(files.get("simulated.json", b"{}"))
        return cls(
            describer=MeterFeatures(OnsetFinder.from_files(files), DayModel.from_files(files)),
            like_customers=LikeCustomers(**header.get("like_customers", {})),
            meters=Committee.from_files(files, "meters"),
            loss=LossModel.from_files(files),
            prevalence=header.get("prevalence", PREVALENCE),
        )
