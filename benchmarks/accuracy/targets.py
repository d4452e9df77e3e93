"""The headline figures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.accuracy import datasets, trials
from benchmarks.accuracy.trials import STEADY, caught, with_interval
from etd.detector.lookout import Lookout
from etd.meters import Meters
from etd.simulate.attacks import SIX_ATTACKS

Lines = Iterator[str]


def by_attack(rows: pd.DataFrame) -> str:
    shares = trials.caught_by_attack(rows)
    return ", ".join(f"{name} {share:.2f}" for name, share in shares.items())


def days() -> Lines:
    rows = trials.scored_days(datasets.precon_model(), datasets.homes("precon").report, range(8))
    counted = trials.counted(rows)
    yield f"{len(counted)} days in 8 draws, caught: {with_interval(counted, caught)}"
    yield by_attack(counted)
    idle = rows[rows["is_idle"] & ~rows["is_theft"]]
    limit = trials.threshold(counted)
    yield f"{len(idle)} honest idle days, flagged: {(idle['score'] >= limit).mean():.3f}"
    for first, last in (1, 1), (2, 7), (8, 28):
        early = rows[rows["day"].between(first, last) & ~rows["is_idle"]]
        is_flagged = (early["score"] >= limit).groupby(early["is_theft"])
        for is_theft, flags in is_flagged:
            kind = "attacked" if is_theft else "honest"
            yield f"days {first} to {last}: {len(flags)} {kind}, flagged {flags.mean():.3f}"


@cache
def _meter_rows(attacks: tuple[str, ...]) -> pd.DataFrame:
    stretches = trials.overlapping_windows(datasets.homes("sgsc").report, 7)
    return trials.scored_meters(datasets.sgsc_model(), stretches * 3, 0, attacks)


def meter_rows() -> pd.DataFrame:
    return _meter_rows(SIX_ATTACKS)


def meters() -> Lines:
    for attacks in SIX_ATTACKS, (STEADY, *SIX_ATTACKS[1:]):
        rows = _meter_rows(attacks)
        yield f"{len(rows)} stretches, {attacks[0]}, caught: {with_interval(rows, caught)}"
        yield f"{by_attack(rows)}; threshold {trials.threshold(rows):.3f}"


def calibration() -> Lines:
    rows, prevalence = meter_rows(), datasets.sgsc_model().prevalence
    rate = rows["is_theft"].mean()
    weights = np.where(rows["is_theft"], prevalence / rate, (1 - prevalence) / (1 - rate))
    bands = rows.assign(weight=weights).groupby(pd.cut(rows["score"], [0, 0.02, 0.1, 0.5, 0.9, 1]))
    for band, part in bands:
        said, found = (
            np.average(part[name], weights=part["weight"]) for name in ("score", "is_theft")
        )
        yield f"{band}: {len(part)} stretches, mean score {said:.3f}, tampered {found:.3f}"


def _labelled(develop: Meters, report: Meters) -> str:
    scores = Lookout.train(develop).score(report).set_index("meter_id")["score"]
    rows = pd.DataFrame(
        {"home": report.ids, "label": report.labels, "score": scores[report.ids].array}
    )
    roc = with_interval(rows, lambda part: roc_auc_score(part["label"], part["score"]))
    pr = with_interval(rows, lambda part: average_precision_score(part["label"], part["score"]))
    return f"{len(develop)} to train, {len(report)} to test: ROC-AUC {roc}, PR-AUC {pr}"


def _filled(consumers: Meters) -> Meters:
    table = pd.DataFrame(consumers.kwh).interpolate(axis=1, limit_direction="both")
    return replace(consumers, kwh=table.fillna(0).to_numpy(np.float32).round(2))


def sgcc() -> Lines:
    split = datasets.sgcc()
    yield _labelled(*split)
    yield f"gaps filled: {_labelled(*map(_filled, split))}"


def idb() -> Lines:
    yield _labelled(*datasets.idb())
