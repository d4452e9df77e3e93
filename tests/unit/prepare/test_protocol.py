"""The honest protocol, from readings to scores."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.datasets.demo import demo_consumers, demo_homes
from etd.errors import EtdError
from etd.evaluate.folds import PreparedData, fit_folds
from etd.evaluate.settings import EvaluateSettings
from etd.evaluate.summary import evaluate
from etd.meters import Meters
from etd.pipeline.params import model_entry
from etd.prepare.balance import balance_then_split, balance_training
from etd.prepare.examples import day_examples, meter_examples, reported_meters
from etd.prepare.interpolate import interpolate
from etd.prepare.settings import AttackSettings, BalanceSettings, InterpolateSettings, SplitSettings
from etd.prepare.split import TEST, deal, split


def examples_of(meters, attacks=None, protocol="honest"):
    filled = interpolate(meters, InterpolateSettings())
    if attacks:
        return day_examples(filled, attacks, "none", protocol, 0)
    return meter_examples(filled, "minmax")


def scores_of(examples, protocol="honest", folds=1, model=None):
    settings = SplitSettings(folds=folds)
    splits = split(examples, settings, protocol, 0)
    if protocol == "paper":
        balanced = balance_then_split(examples, BalanceSettings(), settings, 0)
    else:
        balanced = balance_training(examples, splits, BalanceSettings(), 0)
    entry = model_entry("knn", model or {"neighbours": 5})
    return fit_folds(PreparedData(examples, splits, balanced, lambda: None), entry, 0)[1]


def metrics_of(scores, protocol="honest"):
    return evaluate(scores, EvaluateSettings(resamples=20), protocol, 0).metrics


@given(seed=st.integers(0, 1000), folds=st.integers(1, 4), is_by_day=st.booleans())
def test_no_meter_or_twin_is_on_two_sides(seed, folds, is_by_day):
    meters = demo_homes(20, 6, 12, seed) if is_by_day else demo_consumers(120, 14, seed)
    meters.kwh[-4:] = meters.kwh[:4]
    examples = examples_of(meters, AttackSettings(warm_up_days=0) if is_by_day else None)
    frame = split(examples, SplitSettings(folds=folds, repeats=2), "honest", seed).frame
    readings = dict(zip(meters.ids, (str(row.tolist()) for row in meters.kwh), strict=True))
    assert (frame.groupby(["fold", frame["meter_id"].map(readings)])["part"].nunique() == 1).all()
    assert (frame.groupby("fold")["part"].nunique() == 3).all()
    assert frame["fold"].nunique() == 2 * folds


@given(sizes=st.tuples(st.integers(6, 40), st.integers(6, 40)), folds=st.integers(2, 5))
def test_k_fold_tests_each_unit_once(sizes, folds):
    parts = np.array(list(deal(np.repeat([0, 1], sizes), SplitSettings(folds=folds), 0)))
    assert ((parts == TEST).sum(axis=0) == 1).all()


def test_a_crowd_of_twins_is_only_trained_on():
    meters = demo_consumers(200, 14, 0)
    meters.kwh[150:] = 0
    splits = split(examples_of(meters), SplitSettings(folds=4), "honest", 0)
    assert set(splits.frame[splits.frame["meter_id"].isin(meters.ids[150:])]["part"]) == {"train"}
    assert splits.about["meters_only_trained_on"] >= 50


def test_shuffled_labels_give_chance_honestly_and_far_more_by_the_paper():
    meters = demo_consumers(2000, 28, 0)
    examples = examples_of(
        replace(meters, labels=np.random.default_rng(0).permutation(meters.labels))
    )
    scores = scores_of(examples, folds=3)
    assert scores.about["balance"] == "adasyn"
    assert not scores.frame["is_made_up"].any()
    assert metrics_of(scores)["roc_auc"] == pytest.approx(0.5, abs=0.06)
    leaked = metrics_of(scores_of(examples, "paper"), "paper")
    assert leaked["roc_auc"] > 0.75
    assert leaked["made_up_test_rows"] > 0


def test_row_order_changes_nothing():
    meters = demo_consumers(300, 14, 0)
    order = np.random.default_rng(0).permutation(300)
    shuffled = Meters.from_array(
        meters.ids[order], meters.start, meters.interval, meters.kwh[order], meters.labels[order]
    )
    assert metrics_of(scores_of(examples_of(shuffled))) == metrics_of(
        scores_of(examples_of(meters))
    )


def test_a_search_never_looks_at_test_rows():
    examples, grid = examples_of(demo_consumers(400, 14, 0)), {"search": {"neighbours": [1, 9, 40]}}
    scores = scores_of(examples, model=grid)
    (fold,) = scores.about["folds"]
    assert (
        fold["chosen"]["neighbours"]
        == max(fold["trials"], key=lambda trial: trial["roc_auc"])["neighbours"]
    )
    examples.series["values"][scores.frame.query("part == 'test'")["row"]] = 0.5
    assert scores_of(examples, model=grid).about["folds"] == [fold]


def test_each_day_after_the_warm_up_is_scored_once_and_one_in_eight_is_attacked():
    meters = demo_homes(30, 68, 24, 0)
    meters.by_day[0, 40:45] = 0.001
    examples = examples_of(meters, AttackSettings())
    scored = examples.frame[examples.frame["is_for_scoring"]]
    assert len(scored) == len(scored.drop_duplicates(["meter_id", "date"])) == 30 * 40
    assert scored["label"].mean() == pytest.approx(1 / 8, abs=0.03)
    assert scored[scored["is_dormant"]]["label"].tolist() == [0] * 5
    assert not (examples.frame["is_dormant"] & examples.frame["is_for_training"]).any()
    is_changed = (reported_meters(meters, examples).by_day != meters.by_day).any(axis=2)
    assert is_changed[:, 28:].ravel().tolist() == scored["label"].astype(bool).tolist()


def test_readings_after_an_inspection_are_not_examples():
    meters = demo_consumers(40, 14, 0)
    meters = replace(
        meters,
        kwh=np.tile(np.arange(14, dtype="f"), (40, 1)),
        inspected_on=meters.start + np.resize([5, 3], 40).astype("m8[D]"),
    )
    kwh = examples_of(meters).series["kwh"]
    np.testing.assert_array_equal(kwh[:2], [[0, 1, 2, 3, 4], [np.nan, np.nan, 0, 1, 2]])


@pytest.mark.parametrize(
    ("thieves", "message"), [(0, "one class"), (2, "Only 2 distinct"), (3, None)]
)
def test_few_thieves_give_a_result_or_a_message(thieves, message):
    homes = demo_homes(60, 14, 1, 0)
    examples = examples_of(replace(homes, labels=(np.arange(60) < thieves).astype("f")))
    if message:
        with pytest.raises(EtdError, match=message):
            scores_of(examples)
    else:
        assert metrics_of(scores_of(examples))["balance"].endswith("too small")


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
        scores_of(examples_of(meters, AttackSettings()))
