"""Where the detector is weaker: new attacks and countries, old theft, and its estimates."""

import numpy as np
import pandas as pd

from benchmarks.accuracy import datasets, trials
from benchmarks.accuracy.targets import Lines, by_attack, meter_rows
from benchmarks.accuracy.trials import STEADY, caught, with_interval
from etd.detector.lookout import Lookout
from etd.simulate.attacks import ATTACKS, SIX_ATTACKS

SMALL_TRAINING = 60
"""Stretches to train on where many models are needed."""


def estimates() -> Lines:
    rows = meter_rows()
    found = rows[rows["is_theft"] & (rows["score"] >= trials.threshold(rows))]
    found = found.assign(
        error_kwh=(found["missing_kwh"] - found["stolen_kwh"]).abs(),
        # Flattening and reversal lose nothing but rounding.
        is_covered=found["stolen_kwh"].between(
            found["missing_kwh_low"] - 0.5, found["missing_kwh_high"] + 0.5
        ),
        days_off=(found["start_date"] - found["true_start"]).dt.days.abs(),
    )
    for name, part in [*found.groupby("attack"), ("all", found)]:
        kind, share = next(part["kind"].value_counts(normalize=True).items())
        yield (
            f"{name}: {len(part)} found, lost {part['stolen_kwh'].mean():.0f} kWh, "
            f"off by {part['error_kwh'].mean():.0f}, in range {part['is_covered'].mean():.2f}, "
            f"start within 1 day {(part['days_off'] <= 1).mean():.2f}, "
            f"within 7 {(part['days_off'] <= 7).mean():.2f}, {kind} {share:.2f}"
        )
    yield f"in range: {with_interval(found, lambda part: part['is_covered'].mean())}"


def left_out() -> Lines:
    develop, report = datasets.homes("sgsc")
    training, stretches = (
        trials.training_windows(develop, SMALL_TRAINING),
        trials.overlapping_windows(report, 3),
    )
    complete, shares = Lookout.train(training), []
    for name in (*ATTACKS, "swap"):
        seen, unseen = (
            caught(trials.scored_meters(model, stretches, 0, [name]))
            for model in (complete, Lookout.train(training, left_out=(name,)))
        )
        shares.append((seen, unseen))
        yield f"{name}: in training {seen:.2f}, left out {unseen:.2f}"
    yield "mean: in training {:.3f}, left out {:.3f}".format(*np.mean(shares, axis=0))


def countries() -> Lines:
    sgsc = datasets.Split(*(part.to_interval("1h") for part in datasets.homes("sgsc")))
    models = {"PRECON": datasets.precon_model(), "SGSC": Lookout.train(sgsc.develop)}
    for tested, homes in {"PRECON": datasets.homes("precon").report, "SGSC": sgsc.report}.items():
        for trained, model in models.items():
            days = trials.counted(trials.scored_days(model, homes, range(2)))
            meters = trials.scored_meters(model, trials.overlapping_windows(homes, 7), 0)
            yield f"{trained} to {tested}, days: {with_interval(days, caught)}"
            yield f"{trained} to {tested}, meters: {with_interval(meters, caught)}"


def ages() -> Lines:
    """Theft of other ages, judged by the model that was trained on 49 days."""
    model, report = datasets.sgsc_model(), datasets.homes("sgsc").report
    attacks = (*SIX_ATTACKS, STEADY)
    for length, first in (49, 0), (49, 44), (210, 196), (210, 90):
        stretches = trials.overlapping_windows(report, 7 if length == 49 else 20, length)
        rows = trials.scored_meters(model, stretches, 0, attacks, first)
        yield f"last {length - first} of {length} days: {with_interval(rows, caught)}"
        yield by_attack(rows)
    rng, days = np.random.default_rng(0), []
    for window in trials.overlapping_windows(report, 3):
        meters, rows = trials.meter_trial(window, rng, attacks)
        days += [rows.assign(score=scores) for scores in model.score_days(meters).T[-7:]]
    second_week = pd.concat(days).dropna(subset="score")
    yield f"day scores in a theft's second week: {with_interval(second_week, caught)}"
