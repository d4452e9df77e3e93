"""Two changes that no formula made: a real lockdown, and real air conditioners."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import datasets, trials
from benchmarks.accuracy.targets import Lines
from benchmarks.accuracy.trials import CLEAN_DAYS, caught, with_interval
from etd.detector.lookout import Lookout
from etd.read.load import read_meters

MIN_AC_SHARE = 0.2


def buildings() -> Lines:
    """Honest university buildings, trained and scored on one export that ends in the lockdown."""
    meters = read_meters([datasets.folder() / "cambridge"]).before(np.datetime64("2020-05-01"))
    scores = Lookout.train(meters).score(meters)
    likely = scores[scores["score"] >= 0.5]
    kinds = likely["kind"].value_counts().to_dict()
    yield f"{len(likely)} of {len(scores)} score 0.5 or more: {kinds}"


def air_conditioners() -> Lines:
    """Each reported house's measured air conditioners are taken off its last 14 days in turn."""
    circuits = pd.read_parquet(datasets.folder() / "precon_circuits.parquet")
    ac_kwh = circuits.pivot_table("ac_kw", "house", "timestamp")
    model, tables = datasets.precon_model(), []
    for window in trials.overlapping_windows(datasets.homes("precon").report, 3):
        hidden = (
            ac_kwh.reindex(index=window.ids, columns=window.timestamps)
            .fillna(0)
            .to_numpy(copy=True)
        )
        hidden[:, : CLEAN_DAYS * 24] = 0
        shares = hidden.sum(axis=1) / np.nansum(window.kwh[:, CLEAN_DAYS * 24 :], axis=1).clip(1)
        tables.append(model.score(window).assign(is_theft=False))
        for row in np.flatnonzero(shares >= MIN_AC_SHARE):
            kwh = window.kwh.copy()
            kwh[row] = (kwh[row] - hidden[row]).clip(0).round(3)
            scores = model.score(replace(window, kwh=kwh))
            tables.append(scores[scores["meter_id"] == window.ids[row]].assign(is_theft=True))
    rows = pd.concat(tables).rename(columns={"meter_id": "home"})
    yield f"{rows['is_theft'].sum()} thefts in {len(rows)} stretches"
    yield f"caught: {with_interval(rows, caught)}"
