"""The headline figures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import datasets, trials
from benchmarks.accuracy.trials import STEADY, caught, with_interval
from etd.detector.features.panel import cut, reading_ends
from etd.detector.lookout import Lookout
from etd.meters import Meters
from etd.simulate.attacks import SIX_ATTACKS
from etd.windows import mean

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


def without_labels() -> Lines:
    """Real inspections, scored by a model that saw none of their results."""
    for name, split in {"IDB 2018": datasets.idb(), "SGCC": datasets.sgcc()}.items():
        model = Lookout.train(_unlabelled(split.develop))
        scores = model.score(_unlabelled(split.report)).set_index("meter_id")["score"]
        report = split.report
        recent = cut(report.kwh, np.arange(len(report)), reading_ends(report.kwh), 3)
        rows = pd.DataFrame(
            {
                "home": report.ids,
                "label": report.labels,
                "lookout": scores[report.ids].array,
                "low recent use": -np.nan_to_num(mean(recent)),
            }
        )
        for rule in ("lookout", "low recent use"):
            roc = with_interval(rows, lambda part, by=rule: roc_auc_score(part["label"], part[by]))
            yield f"{name}, {rule}: ROC-AUC {roc}"


def _unlabelled(meters: Meters) -> Meters:
    return replace(meters, labels=meters.labels * np.nan, inspections=meters.inspections[:0])
