"""Tests forward in time, on another dataset, on unseen attacks, and with hidden theft."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from etd.datasets.demo import demo_consumers, demo_homes
from etd.errors import EtdError
from etd.evaluate.experiment import Experiment, expand_grids, models_of
from etd.meters import Meters
from tests.unit.prepare.experiments import Run

PLAIN = {"balance": {"method": "none"}}
ATTACKS = {"warm_up_days": 0, "share": 0.3}


def dated_consumers():
    """A hundred inspections on each of days 20, 21, 22 and 23."""
    homes = demo_homes(400, 30, 1, 0)
    dates = homes.start + (20 + np.arange(400) % 4).astype("m8[D]")
    labels = np.arange(400) % 5 == 0
    meters = Meters.from_array(
        homes.ids, homes.start, homes.interval, homes.kwh, labels, None, dates
    )
    return meters, pd.DatetimeIndex(np.unique(dates))


def days_of(run, part, fold=0):
    return set(run.part(part, fold)["date"])


def test_dated_inspections_are_tested_forward_in_time_unless_told_otherwise():
    meters, days = dated_consumers()
    run = Run(meters, split={"test": 0.25}, **PLAIN)
    assert days_of(run, "test") == {days[3]}
    assert days_of(run, "train") == days_of(run, "validation") == set(days[:3])
    assert run.splits.about["split"] == f"other meters, from {days[3]:%Y-%m-%d} on"
    shuffled = Run(meters, split={"ignore_dates": True}, **PLAIN)
    assert days_of(shuffled, "test") == set(days)
    assert "may be older" in shuffled.splits.about["split"]


def test_each_fold_learns_only_from_the_inspections_before_its_own():
    meters, days = dated_consumers()
    run = Run(meters, split={"test_from": days[2].date(), "folds": 2}, **PLAIN)
    for fold, first in enumerate((2, 3)):
        assert len(run.part("test", fold)) == 100
        assert days_of(run, "test", fold) == {days[first]}
        assert days_of(run, "train", fold) == set(days[:first])


def test_attacked_days_are_tested_later_and_on_other_meters():
    homes = demo_homes(12, 30, 12, 0)
    first = pd.Timestamp(homes.dates[20])
    run = Run(homes, attacks=ATTACKS, split={"test_from": first.date()}, **PLAIN)
    assert (
        min(days_of(run, "test")) == first > max(days_of(run, "train") | days_of(run, "validation"))
    )
    assert not set(run.part("test")["meter_id"]) & set(run.part("train")["meter_id"])
    assert np.isnan(run.prepared.rows(0, "train").history.by_day[:, 20:]).all()


@pytest.mark.parametrize(
    ("meters", "message"),
    [(demo_consumers(100, 14, 0), "needs the dates"), (dated_consumers()[0], "examples run from")],
)
def test_a_date_that_divides_nothing_is_refused(meters, message):
    with pytest.raises(EtdError, match=message):
        Run(meters, split={"test_from": "2030-01-01"})


def test_another_dataset_is_tested_whole_at_the_longer_interval():
    here = demo_homes(8, 10, 24, 0)
    there = replace(demo_homes(5, 6, 12, 1), start=np.datetime64("2021-03-01T00:00:00"))
    run = Run(here, there, test_dataset="second", attacks=ATTACKS, **PLAIN)
    assert len(run.part("test")) == 5 * 6
    assert {day.year for day in days_of(run, "test")} == {2021}
    assert len({*run.part("train")["meter_id"], *run.part("validation")["meter_id"]}) == 8
    assert run.prepared.rows(0, "train").history.slots_per_day == 12
    test = run.prepared.rows(0, "test")
    honest = test.take(test.labels == 0)
    assert {row.tobytes() for row in honest.values} <= {
        day.tobytes() for day in there.by_day.reshape(-1, 12)
    }


def test_meters_of_the_test_dataset_are_never_trained_on():
    meters = demo_consumers(300, 14, 0)
    run = Run(meters, meters.take(slice(0, None, 3)), test_dataset="second", **PLAIN)
    assert not set(run.splits.frame.query("part != 'test'")["meter_id"]) & set(meters.ids[::3])
    assert len(run.part("test")) == 100


def test_an_unseen_attack_is_only_in_the_test():
    attacks = ATTACKS | {"kinds": ["scale", "reverse"], "test_kinds": ["cut_window"]}
    run = Run(demo_homes(12, 20, 12, 0), attacks=attacks, **PLAIN)
    for part in ("train", "validation"):
        assert set(run.part(part)["attack"]) == {"", "scale", "reverse"}
    assert set(run.part("test")["attack"]) == {"", "cut_window"}
    assert run.prepared.rows(0, "train").readings.unseen_attacks == ["cut_window"]


def test_hidden_thieves_are_labelled_honest_in_training_only():
    run = Run(demo_consumers(1000, 14, 0), split={"hidden_theft": 0.4}, **PLAIN)
    train = run.part("train")
    assert train["given_label"].sum() == pytest.approx(0.6 * train["label"].sum(), abs=0.5)
    assert run.prepared.rows(0, "train").history.labels.sum() == train["given_label"].sum()
    for part in ("validation", "test"):
        assert (run.part(part)["given_label"] == run.part(part)["label"]).all()


def test_hidden_attacks_replace_honest_days_in_the_rows_and_in_the_history():
    homes = demo_homes(20, 20, 12, 0)
    run = Run(homes, attacks=ATTACKS, split={"hidden_theft": 0.25}, **PLAIN)
    presumed = run.part("train").query("given_label == 0")
    assert len(presumed) == len(presumed.drop_duplicates(["meter_id", "date"])) == 12 * 20
    stolen_days = presumed[presumed["label"] == 1].groupby("meter_id").size()
    assert len(stolen_days) == 3
    assert (stolen_days >= 10).all()
    history = run.prepared.rows(0, "train").history
    changed = (
        (history.by_day != homes.by_day[np.isin(homes.ids, history.ids)]).any(axis=2).sum(axis=1)
    )
    assert changed[changed > 0].tolist() == stolen_days.tolist()


def test_experiments_that_differ_in_one_setting_share_their_test_rows():
    homes = demo_homes(16, 20, 24, 0)
    fine, coarse = (
        Run(each, attacks=ATTACKS, **PLAIN) for each in (homes, homes.to_interval("2h"))
    )
    columns = ["meter_id", "date", "attack"]
    assert (
        fine.part("test")[columns].to_numpy().tolist()
        == coarse.part("test")[columns].to_numpy().tolist()
    )
    assert fine.facts()["pairing"] == coarse.facts()["pairing"]
    assert (
        fine.facts()["pairing"] != Run(homes, seed=1, attacks=ATTACKS, **PLAIN).facts()["pairing"]
    )


def test_each_repeat_redraws_the_attacks_and_adds_no_test_rows():
    run = Run(demo_homes(12, 20, 12, 0), attacks=ATTACKS, split={"folds": 2, "repeats": 2}, **PLAIN)
    attacked = run.examples.frame.query("is_for_test and label == 1")
    first, second = (
        set(zip(rows["meter_id"], rows["date"], strict=True))
        for _, rows in attacked.groupby("repeat")
    )
    assert len(first & second) < len(first) / 2
    assert [set(run.part("test", fold)["repeat"]) for fold in range(4)] == [{0}, {0}, {1}, {1}]
    assert run.facts()["test_rows"] == 12 * 20


def halve_in_place(days, rng):
    days /= 2
    return days


def first_day_only(days, rng):
    return days[0]


def test_an_attack_of_ones_own():
    homes, name = demo_homes(12, 10, 12, 0), f"{__name__}.halve_in_place"
    run = Run(homes, attacks=ATTACKS | {"kinds": [name]}, **PLAIN)
    kwh, frame = run.examples.series["kwh"], run.examples.frame
    np.testing.assert_array_equal(kwh[frame["attack"] == ""].ravel(), homes.kwh.ravel())
    np.testing.assert_allclose(
        kwh[frame["attack"] == name].ravel(), homes.kwh.ravel() / 2, atol=6e-4
    )
    for kind, message in (("first_day_only", "in the shape"), ("missing", "Cannot import")):
        with pytest.raises(EtdError, match=message):
            Run(homes, attacks={"kinds": [f"{__name__}.{kind}"]})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"protocol": "paper", "split": {"test_from": "2020-01-01"}}, "needs `protocol: honest`"),
        ({"split": {"test_from": 2018}}, "a whole date"),
        ({"test_dataset": "first"}, "must differ"),
        ({"balance": {"method": "smote"}}, "imblearn.over_sampling.SMOTE"),
        ({"attacks": {"test_kinds": ["melt"]}}, "`melt` is not one of"),
    ],
)
def test_settings_that_could_not_be_followed_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Experiment(dataset="first", **settings)


def test_a_grid_stands_for_every_combination():
    grid = {"balance.method": ["none", "imblearn.over_sampling.SMOTE"], "seed": [0, 1]}
    expanded = expand_grids({"a": {"balance": {"neighbours": 3}, "grid": grid}, "b": None})
    assert list(expanded) == ["a-none-0", "a-none-1", "a-smote-0", "a-smote-1", "b"]
    assert expanded["a-none-1"] == {"balance": {"neighbours": 3, "method": "none"}, "seed": 1}
    models = expand_grids({"svm": {"grid": {"C": [0.1, 1]}}, "knn": {}, "mlp": {}})
    wanted = Experiment(dataset="first", models=["svm", "knn"])
    assert models_of(wanted, models) == {"svm-0_1": {"C": 0.1}, "svm-1": {"C": 1}, "knn": {}}
    with pytest.raises(ValueError, match="`lstm` is not in models"):
        models_of(Experiment(dataset="first", models=["lstm"]), models)
    with pytest.raises(ValueError, match="give a list"):
        expand_grids({"a": {"grid": {"seed": 3}}})
