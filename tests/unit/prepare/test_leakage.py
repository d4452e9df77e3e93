"""Nothing from an inspection on reaches any model, and no model sees the labels that it scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.datasets.demo import demo_consumers, demo_homes
from etd.meters import Meters
from etd.models.base.network import KerasModel
from etd.models.base.registry import KINDS, model_class
from tests.unit.prepare.experiments import Run

COUNT, DAYS = 400, 70
SETTINGS = {
    "estimator": {"estimator": "sklearn.tree.DecisionTreeClassifier"},
    "own_model": {"model": f"{__name__}.Snoop"},
    "catboost": {"iterations": 20},
    "random_forest": {"n_estimators": 20},
}
TINY_NETWORK = {"epochs": 3, "batch_size": 32, "units": 8}


def inspected(meters, labels, days):
    dates = meters.start + np.asarray(days).astype("m8[D]")
    return Meters.from_array(
        meters.ids, meters.start, meters.interval, meters.kwh, labels, inspected_on=dates
    )


def caught_afterwards():
    """The labels are random, and only what happens from each visit on gives them away."""
    rng, homes = np.random.default_rng(0), demo_homes(COUNT, DAYS, 1, 0)
    labels, days = (rng.random(COUNT) < 0.5).astype("f"), rng.integers(40, 50, COUNT)
    meters = inspected(homes, labels, days)
    is_after = np.arange(DAYS) >= days[:, None]
    meters.kwh[is_after & (labels == 1)[:, None]] *= 0.01
    meters.kwh[np.arange(COUNT), days - 1] = np.nan  # filling this gap would use the next day
    theirs = pd.DataFrame({"meter_id": meters.ids, "date": meters.inspected_on})[labels == 1]
    events = theirs.rename(columns={"date": "timestamp"}).assign(event="cover_open")
    return replace(meters, facts=theirs.assign(remark="sealed again"), events=events)


class Snoop:
    """Scores by everything that its rows could leak."""

    def fit(self, train, validation):
        pass

    def score(self, rows):
        meters = rows.history
        leaks = np.nan_to_num(meters.labels) - np.nanmin(meters.kwh, axis=1) / np.nanmax(
            meters.kwh, axis=1
        )
        for table in (meters.facts, meters.events, meters.inspections.query("label == 1")):
            leaks[meters.rows_of(table)] += 1
        return leaks[meters.rows_of(rows.examples)] + rows.labels


@pytest.fixture(scope="module")
def run():
    return Run(
        caught_afterwards(), split={"test": 0.5, "validation": 0.1}, balance={"method": "none"}
    )


@pytest.mark.xdist_group("tensorflow")
@pytest.mark.parametrize("kind", KINDS)
def test_what_follows_an_inspection_helps_no_model(run, kind):
    is_network = issubclass(model_class(kind), KerasModel)
    settings = TINY_NETWORK if is_network else SETTINGS.get(kind, {})
    if "convolution_layers" in model_class(kind).Settings.model_fields:
        settings = settings | {"convolution_layers": 1}
    if kind == "cnn_lstm":
        settings = settings | {"lstm_layers": 1}
    assert run.facts({"kind": kind, **settings})["roc_auc"] == pytest.approx(0.5, abs=0.12)


def test_that_data_gives_the_labels_away_without_the_cut():
    meters = caught_afterwards()
    undated = replace(meters, inspected_on=np.full(COUNT, "NaT", "M8[D]"))
    assert Run(undated, balance={"method": "none"}).facts({"kind": "knn"})["roc_auc"] > 0.95


def test_a_row_ends_at_its_inspection_and_its_last_gap_stays_open():
    meters = demo_consumers(40, 14, 0)
    meters = replace(meters, kwh=np.arange(14, dtype="f") + 100 * np.arange(40, dtype="f")[:, None])
    meters = inspected(meters, np.resize([0, 0, 1, 1], 40), np.resize([5, 3], 40))
    meters.kwh[0, 4] = np.nan
    series = Run(meters, split={"ignore_dates": True}).examples.series
    nan = np.nan
    np.testing.assert_array_equal(series["kwh"][:2], [[0, 1, 2, 3, nan], [nan, nan, 100, 101, 102]])
    np.testing.assert_array_equal(series["values"][0], [0, 1, 2, 3, 0])
    short = Run(meters, split={"ignore_dates": True}, interpolate={"max_readings": 2})
    np.testing.assert_array_equal(short.examples.series["kwh"][:2], [[3, nan], [101, 102]])


def test_days_from_an_inspection_on_are_neither_examples_nor_history():
    homes = inspected(demo_homes(12, 30, 12, 0), np.zeros(12), np.full(12, 20))
    run = Run(homes, attacks={"warm_up_days": 0, "share": 0.4}, balance={"method": "none"})
    assert run.examples.frame["date"].max() == homes.start + np.timedelta64(19, "D")
    for part in ("train", "test"):
        assert np.isnan(run.prepared.rows(0, part).history.by_day[:, 20:]).all()


def test_a_part_and_a_sample_of_it_hold_only_their_own_meters(run):
    train = run.prepared.rows(0, "train")
    assert list(train.history.ids) == sorted(run.part("train")["meter_id"])
    assert train.history.labels.tolist() == train.labels.tolist()
    assert len(train.history.inspections) == len(train)
    sample = train.take(np.array([7, 3]))
    assert list(sample.history.ids) == list(train.history.ids[[3, 7]])
    assert list(sample.unbalanced().groups) == list(train.groups[[7, 3]])
    np.testing.assert_array_equal(sample.is_gap, train.is_gap[[7, 3]])
