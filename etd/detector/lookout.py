"""The default detector."""

import hashlib
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from etd.artifact import read_artifact, write_artifact
from etd.detector import days, labelled, simulated
from etd.detector.evidence.record import own_readings
from etd.detector.features.panel import DAILY_SPANS, MONTHLY_SPANS, Panel, spans_of
from etd.detector.features.peers import AMPLE_PEERS, Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.detector.glitches import without_glitches
from etd.detector.labelled import LabelModel
from etd.detector.learners import supervised
from etd.detector.learners.calibration import sigmoid
from etd.detector.opinion import ESTIMATES, Opinion
from etd.detector.reasons import explain
from etd.detector.sampling import MAX_UNLABELLED_CELLS, in_content_order
from etd.detector.simulated import SimulatedModel, Verdict
from etd.detector.supposed_use import supposed_kwh
from etd.errors import EtdError, refuse_newer
from etd.intervals import as_seconds
from etd.meters import MONTH, Meters, count_and_unit
from etd.workers import Result, blocks, in_parallel

NAME = "lookout"
FORMAT_VERSION = 2
FINEST_INTERVAL = np.timedelta64(15, "m")
SCORED, TOO_LITTLE_DATA = "scored", "too little data"
TOO_FEW_READINGS = "Too few readings to judge."
SCORE_DECIMALS = 9
PREVALENCE_SAMPLE = 1000
MAX_COSTLY_SLOTS = 16
"""Most of a block's memory goes by days. Blocks of few meters leave threads waiting on Python."""
COLUMNS = [
    *("meter_id", "rank", "score", "status", "kind", "start_date"),
    *("missing_kwh", "missing_kwh_low", "missing_kwh_high", "reasons"),
]


def working_interval(interval: np.timedelta64) -> np.timedelta64:
    """Readings finer than a quarter hour cost time and add nothing, so they are summed."""
    is_finer = as_seconds(interval) < as_seconds(FINEST_INTERVAL)
    return FINEST_INTERVAL if is_finer and not FINEST_INTERVAL % interval else interval


def ranked(scores: pd.DataFrame) -> pd.DataFrame:
    """Best first, and unscored meters last. Equal scores are told apart by missing kWh, then id."""
    order = ["status", "score", "missing_kwh", "meter_id"]
    scores = scores.sort_values(order, ascending=[True, False, False, True], ignore_index=True)
    return scores.assign(rank=np.arange(1, len(scores) + 1))[COLUMNS]


def _unaccused(meters: Meters) -> Meters:
    """The meters to simulate theft in: those that are in use, less the known thieves."""
    least = spans_of(meters).least
    is_usable = (totals_kwh(meters.by_day) > IDLE_KWH).sum(axis=1) >= least
    if not is_usable.any():
        unit = "months" if meters.is_monthly else "days"
        raise EtdError(
            f"Too little data to train on: no meter has {least} {unit} with over {IDLE_KWH} kWh."
        )
    is_honest = is_usable & (meters.labels != 1)
    rows = np.flatnonzero(is_honest if is_honest.any() else is_usable)
    return meters.take(rows[: max(MAX_UNLABELLED_CELLS // meters.kwh.shape[1], 1)])


@dataclass(frozen=True)
class Lookout:
    """Scores meters and days for tampering. Make one with `train` or `load`.

    Methods that take `peers` compare the meters with each other unless given a wider population.
    Work is spread over threads by folds and by blocks of meters, and libraries get one each: their
    own threads gain little on pieces this small, and crawl when the cores are busy.
    """

    interval: np.timedelta64
    prevalence: float
    """The share of tampered meters that the scores assume."""
    data: dict[str, Any]
    """What it was trained on."""
    seed: int
    simulated: SimulatedModel
    labelled: LabelModel | None

    @classmethod
    def train(
        cls,
        meters: Meters,
        seed: int = 0,
        *,
        peers: Peers | None = None,
        left_out: tuple[str, ...] = (),
    ) -> Self:
        """Learn from simulated theft, less the kinds `left_out`, and from any labels."""
        meters = in_content_order(meters.to_interval(working_interval(meters.interval)))
        peers = peers or Peers.of([meters])
        unaccused = _unaccused(without_glitches(own_readings(meters, peers), peers))
        with threadpool_limits(1):
            from_attacks = SimulatedModel.fit(unaccused, peers, seed, left_out)
            from_labels = LabelModel.fit(meters, peers, from_attacks, seed)
        visits = meters.inspected_on[np.isfinite(meters.labels) & ~np.isnat(meters.inspected_on)]
        data = {
            "meters": len(meters),
            "first": str(meters.dates[0]),
            "last": str(meters.dates[-1]),
            "labelled_theft": int((meters.labels == 1).sum()),
            "labelled_honest": int((meters.labels == 0).sum()),
            "last_inspection": str(visits.max()) if len(visits) else None,
            "readings_sha256": hashlib.sha256(np.ascontiguousarray(meters.kwh).data).hexdigest(),
        }
        model = cls(meters.interval, from_attacks.prevalence, data, seed, from_attacks, from_labels)
        if not from_labels:
            return model
        if np.isfinite(meters.labels).all():
            return replace(model, prevalence=from_labels.coder.theft_rate)
        # Visits go to suspects, so their hit rate is not the population's.
        scores = model.score(meters.take(slice(PREVALENCE_SAMPLE)), peers)["score"]
        return replace(model, prevalence=float(scores.mean()))

    @property
    def last_inspection(self) -> str | None:
        """The date of the latest inspection among its labels."""
        return self.data["last_inspection"]

    def summary(self) -> str:
        """What the model learnt from, in a line or two."""
        thefts, honest = self.data["labelled_theft"], self.data["labelled_honest"]
        text = "Trained on {meters:,} meters, {first} to {last}, with simulated theft".format(
            **self.data
        )
        if not thefts + honest:
            return f"{text}."
        text += f" and labels ({thefts:,} theft, {honest:,} honest)."
        if self.labelled:
            return text
        return (
            f"{text}\nLearning from labels takes {labelled.MIN_EACH_CLASS} of each, with readings "
            "before the visit. Until then, they only keep known theft out of the honest examples."
        )

    def convert(self, meters: Meters) -> Meters:
        """The meters at the model's interval. Coarser readings are refused."""
        try:
            return meters.to_interval(self.interval)
        except EtdError as error:
            raise EtdError(
                f"These readings do not fit the model's interval. {error} "
                "Train a model on readings like these."
            ) from error

    def _by_block(
        self, work: Callable[[Meters, Peers], Result], meters: Meters, peers: Peers | None
    ) -> list[Result]:
        if not meters.kwh.size:
            raise EtdError("There are no readings to score.")
        meters = self.convert(meters)
        group = peers or Peers.of([meters])
        cost = len(meters.dates) * min(meters.slots_per_day, MAX_COSTLY_SLOTS)
        with threadpool_limits(1):
            return in_parallel(
                lambda rows: work(meters.take(rows), group), blocks(len(meters), cost)
            )

    def score(self, meters: Meters, peers: Peers | None = None) -> pd.DataFrame:
        """A row for each meter, best suspect first, as of its last reading."""
        return ranked(pd.concat(self._by_block(self._score, meters, peers)))

    def _score(self, meters: Meters, peers: Peers) -> pd.DataFrame:
        return self._judged(own_readings(meters, peers), peers)[0]

    def _judged(self, meters: Meters, peers: Peers) -> tuple[pd.DataFrame, Verdict]:
        verdict = self.simulated.judge(meters, peers)
        opinion, panel = Opinion.of(meters, peers, verdict, self.labelled), verdict.change.panel
        like_kwh = self.simulated.like_customers.usual_kwh(meters)
        loss = self.simulated.loss.estimate(verdict.change, verdict.features, like_kwh)
        kinds, reasons = explain(verdict, loss, like_kwh, meters.dates[verdict.ends - 1])
        starts = meters.dates[(verdict.ends - panel.kwh.shape[1] + loss.start).clip(0)]
        is_scored = (panel.is_seen.sum(axis=1) >= panel.spans.least) | opinion.is_decisive
        sizes = dict(zip(ESTIMATES, (loss.kwh, loss.low, loss.high), strict=True))
        scores = pd.DataFrame(
            {
                "meter_id": meters.ids,
                "score": np.where(is_scored, sigmoid(opinion.odds).round(SCORE_DECIMALS), 0),
                "status": np.where(is_scored, SCORED, TOO_LITTLE_DATA),
                "kind": np.where(is_scored, kinds, ""),
                "start_date": np.where(is_scored, starts, np.datetime64("NaT", "D")),
                **{name: np.where(is_scored, kwh.round(1), np.nan) for name, kwh in sizes.items()},
                "reasons": np.where(is_scored, reasons, TOO_FEW_READINGS),
            }
        )
        return opinion.amend(scores), verdict

    def score_days(self, meters: Meters, peers: Peers | None = None) -> np.ndarray:
        """Meters by dates, each from that date and earlier ones; NaN if under half was read."""

        def of_block(block: Meters, peers: Peers) -> np.ndarray:
            return self.simulated.days.score(Panel.whole(block.measured(), peers))

        odds = self._by_block(of_block, meters, peers)
        return sigmoid(np.concatenate(odds)).round(SCORE_DECIMALS)

    def expected_kwh(
        self, meters: Meters, peers: Peers | None = None, suspects: Collection[str] | None = None
    ) -> np.ndarray:
        """Meters by dates, in kWh: use before the likely start, moving as the peers' use moved.

        From a suspect's start date on, this is scaled to add up to its recorded plus its missing
        kWh. The `suspects` are ids, and by default those with a score of 0.5 or more. Dates whose
        readings were ignored, such as a spike or a blackout, are NaN.
        """

        def of_block(block: Meters, peers: Peers) -> np.ndarray:
            own = own_readings(block, peers)
            scores, verdict = self._judged(own, peers)
            is_suspect = (
                scores["score"] >= 0.5 if suspects is None else scores["meter_id"].isin(suspects)
            )
            trusted = totals_kwh(without_glitches(own, peers).by_day)
            expected = verdict.change.usual_kwh[:, None] * np.exp(peers.trend)
            supposed = supposed_kwh(scores, trusted, block.dates, peers.trend)
            expected = np.where(
                is_suspect.to_numpy()[:, None] & np.isfinite(supposed), supposed, expected
            )
            return np.where(
                np.isnan(trusted) & np.isfinite(totals_kwh(block.by_day)), np.nan, expected
            )

        return np.concatenate(self._by_block(of_block, meters, peers))

    def cautions(self, peers: Peers) -> list[str]:
        """Sentences on what makes the scores of these meters less reliable than usual."""
        is_monthly, found = as_seconds(self.interval) == as_seconds(MONTH), []
        spans, unit = (MONTHLY_SPANS, "months") if is_monthly else (DAILY_SPANS, "days")
        history = peers.levels.sum() / max(peers.meter_count, 1)
        if history < spans.trusted:
            found.append(
                f"The meters have about {history:.0f} {unit} of readings each. With under "
                f"{spans.trusted}, their habits are not known, and the scores are unreliable."
            )
        if peers.meter_count < AMPLE_PEERS:
            found.append(
                f"The meters that were scored together number only {peers.meter_count}. With under "
                f"{AMPLE_PEERS}, a change in the weather can pass for theft."
            )
        if self.data["meters"] < AMPLE_PEERS:
            found.append(
                f"The meters that the model was trained on number only {self.data['meters']}, so "
                "it has seen little of how honest customers vary."
            )
        return found

    def to_files(self) -> dict[str, bytes]:
        header = {
            "format_version": FORMAT_VERSION,
            "interval": count_and_unit(self.interval),
            "prevalence": self.prevalence,
            "data": self.data,
            "seed": self.seed,
        }
        files = {"lookout.json": json.dumps(header).encode(), **self.simulated.to_files()}
        return files | (self.labelled.to_files() if self.labelled else {})

    @classmethod
    def from_files(cls, files: dict[str, bytes], file: object = NAME) -> Self:
        # XGBoost aborts the process on an empty model; left out, it is reported as missing.
        files = {name: content for name, content in files.items() if content}
        header = json.loads(files["lookout.json"])
        refuse_newer(file, header.pop("format_version"), FORMAT_VERSION)
        return cls(
            interval=np.timedelta64(*header.pop("interval")),
            simulated=SimulatedModel.from_files(files),
            labelled=LabelModel.from_files(files) if "labelled.json" in files else None,
            **header,
        )

    def save(self, path: Path | str) -> None:
        parameters = {
            "seed": self.seed,
            "interval": str(self.interval),
            "prevalence": self.prevalence,
            "day_trees": days.RECIPE._asdict(),
            "meter_trees": simulated.RECIPE._asdict(),
            "label_trees": supervised.TREES,
        }
        manifest = {"model": NAME, "parameters": parameters, "data": self.data}
        write_artifact(Path(path), manifest, self.to_files(), ["xgboost", "pandas"])

    @classmethod
    def load(cls, path: Path | str) -> Self:
        manifest, files = read_artifact(Path(path))
        if manifest.get("model") != NAME:
            raise EtdError(f"{path}: holds {manifest.get('model')}, not {NAME}. Use `etd train`.")
        # An experiment stores a fit for each fold, and the first one is used.
        files = {name.removeprefix("fold0/"): content for name, content in files.items()}
        try:
            return cls.from_files(files, path)
        except (KeyError, TypeError, ValueError) as error:
            raise EtdError(f"{path}: a damaged model. Train it again.") from error
