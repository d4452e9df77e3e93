"""The honest protocol, from readings to scores."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etd.datasets.demo import demo_consumers, demo_homes
from etd.errors import EtdError
from etd.meters import Meters
from etd.prepare.settings import SplitSettings
from etd.prepare.split import TEST, split_rows
from tests.unit.prepare.experiments import Run

UNBALANCED = {"method": "none"}


@settings(max_examples=12)
@given(seed=st.integers(0, 1000), folds=st.integers(1, 4), is_by_day=st.booleans())
def test_no_meter_or_twin_is_on_two_sides(seed, folds, is_by_day):
    meters = demo_homes(20, 6, 12, seed) if is_by_day else demo_consumers(120, 14, seed)
    meters.kwh[-4:] = meters.kwh[:4]
    frame = Run(
        meters,
        seed=seed,
        attacks={"warm_up_days": 0, "share": 0.5} if is_by_day else None,
        split={"folds": folds, "repeats": 2},
        balance=UNBALANCED,
    ).splits.frame
    readings = dict(zip(meters.ids, (str(row.tolist()) for row in meters.kwh), strict=True))
    assert (frame.groupby(["fold", frame["meter_id"].map(readings)])["part"].nunique() == 1).all()
    assert (frame.groupby("fold")["part"].nunique() == 3).all()
    assert frame["fold"].nunique() == 2 * folds


@given(sizes=st.tuples(st.integers(6, 40), st.integers(6, 40)), folds=st.integers(2, 5))
def test_k_fold_tests_each_unit_once(sizes, folds):
    parts = np.array(list(split_rows(np.repeat([0, 1], sizes), SplitSettings(folds=folds), 0, 0)))
    assert ((parts == TEST).sum(axis=0) == 1).all()


def test_a_crowd_of_twins_is_only_trained_on():
    meters = demo_consumers(200, 14, 0)
    meters.kwh[150:] = 0
    splits = Run(meters, split={"folds": 4}).splits
    assert set(splits.frame[splits.frame["meter_id"].isin(meters.ids[150:])]["part"]) == {"train"}
    assert splits.about["meters_only_trained_on"] >= 50


def test_shuffled_labels_give_chance_honestly_and_far_more_by_the_paper():
    meters = demo_consumers(2000, 28, 0)
    meters = replace(meters, labels=np.random.default_rng(0).permutation(meters.labels))
    honest = Run(meters, scale="minmax", split={"folds": 3}).facts()
    assert (honest["balance"], honest["made_up_test_rows"]) == ("adasyn", 0)
    assert honest["roc_auc"] == pytest.approx(0.5, abs=0.06)
    leaked = Run(meters, scale="minmax", protocol="paper").facts()
    assert leaked["roc_auc"] > 0.75
    assert leaked["made_up_test_rows"] > 0


def test_row_order_changes_nothing():
    meters = demo_consumers(300, 14, 0)
    order = np.random.default_rng(0).permutation(300)
    shuffled = Meters.from_array(
        meters.ids[order], meters.start, meters.interval, meters.kwh[order], meters.labels[order]
    )
    assert Run(shuffled).facts() == Run(meters).facts()


def test_a_search_never_looks_at_test_rows():
    run = Run(demo_consumers(400, 14, 0), scale="minmax")
    model = {"kind": "knn", "search": {"neighbours": [1, 9, 40]}}
    (fold,) = run.scores(model).about["folds"]
    best = max(fold["trials"], key=lambda trial: trial["roc_auc"])
    assert fold["chosen"] == {"neighbours": best["neighbours"]}
    assert run.fits[0].settings.neighbours == best["neighbours"]
    run.balanced.series["values"][run.balanced.frame["part"] == "test"] = 0.5
    assert run.scores(model).about["folds"] == [fold]


def test_each_day_after_the_warm_up_is_scored_once_and_one_in_eight_is_attacked():
    meters = demo_homes(30, 68, 24, 0)
    meters.by_day[0, 40:45] = 0.001
    run = Run(meters, attacks={}, balance=UNBALANCED)
    frame = run.examples.frame
    scored = frame[frame["is_for_test"]]
    assert len(scored) == len(scored.drop_duplicates(["meter_id", "date"])) == 30 * 40
    assert scored["label"].mean() == pytest.approx(1 / 8, abs=0.03)
    assert scored[scored["is_dormant"]]["label"].tolist() == [0] * 5
    assert not (frame["is_dormant"] & frame["is_for_train"]).any()

    reported = run.prepared.rows(0, "test").history
    is_changed = (reported.by_day != meters.by_day[np.isin(meters.ids, reported.ids)]).any(axis=2)
    labels = run.part("test").sort_values(["meter_id", "date"])["label"]
    assert is_changed[:, 28:].ravel().tolist() == labels.astype(bool).tolist()
    trained_on = run.prepared.rows(0, "train").history
    np.testing.assert_array_equal(trained_on.kwh, meters.kwh[np.isin(meters.ids, trained_on.ids)])


@pytest.mark.parametrize(
    ("thieves", "message"), [(0, "one class"), (2, "Only 2 distinct"), (3, None)]
)
def test_few_thieves_give_a_result_or_a_message(thieves, message):
    homes = replace(demo_homes(60, 14, 1, 0), labels=(np.arange(60) < thieves).astype("f"))
    if message:
        with pytest.raises(EtdError, match=message):
            Run(homes)
    else:
        assert Run(homes).facts()["balance"].endswith("too small")


@pytest.mark.parametrize(
    ("meters", "message"),
    [
        (demo_homes(1, 40, 24, 0), "Only 1 distinct"),
        (demo_homes(9, 7, 24, 0), "warm_up_days"),
        (replace(demo_homes(9, 40, 24, 0), kwh=np.zeros((9, 960), "f")), "No whole day"),
        (demo_homes(9, 40, 1, 0), "several readings a day"),
    ],
)
def test_days_that_cannot_be_split_say_why(meters, message):
    with pytest.raises(EtdError, match=message):
        Run(meters, attacks={})
