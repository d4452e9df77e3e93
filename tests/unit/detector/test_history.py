"""Learning from bills' other columns, places and repeated inspections; and not from hindsight."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from etd.detector.features.facts import FactSummary
from etd.detector.features.peers import Peers
from etd.detector.inspections import as_inspected
from etd.detector.labelled import LabelModel
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.meters import MONTH, Meters
from tests.unit.detector.homes import by_id

FIRST = np.datetime64("2020-01")
VISIT = np.datetime64("2020-11-15")


def customers(labels, seed=0, **attributes):
    """Twelve monthly bills that say nothing of theft."""
    count = len(labels)
    kwh = np.random.default_rng([seed, 1]).lognormal(5, 0.2, (count, 12)).round()
    ids, table = [f"m{row:04}" for row in range(count)], pd.DataFrame(attributes, range(count))
    return Meters.from_array(ids, FIRST, MONTH, kwh, labels, table, np.full(count, VISIT))


def with_bills(meters, **columns):
    """Each column is meters by months."""
    dates = np.tile((FIRST + np.arange(12)).astype("M8[s]"), len(meters))
    facts = {name: np.ravel(values) for name, values in columns.items()}
    table = pd.DataFrame({"meter_id": meters.ids.repeat(12), "date": dates, **facts})
    return replace(meters, facts=table)


@pytest.fixture(scope="module")
def train():
    """Trains only the label model, on top of one simulated model."""
    base = Lookout.train(customers(np.full(100, np.nan)))

    def train(meters):
        labelled = LabelModel.fit(meters, Peers.of([meters]), base.simulated, seed=0)
        return Lookout.from_files(replace(base, labelled=labelled).to_files())

    return train


def scores_of(model, meters):
    return by_id(model.score(meters.before(meters.inspected_on)), meters)


def auc(model, meters):
    return roc_auc_score(meters.labels, scores_of(model, meters)["score"])


def test_a_clean_recheck_is_a_second_example_and_erases_no_theft():
    dates = np.array(["2020-05-10", "2020-09-10", "2020-07-01"], "M8[s]")
    visits = pd.DataFrame(
        {"meter_id": ["m0000"] * 2 + ["m0001"], "date": dates, "label": [1, 0, 0]}
    )
    meters = customers([np.nan] * 3).with_inspections(visits)
    first, second = as_inspected(meters)
    assert (first.labels.tolist(), second.labels.tolist()) == ([1, 0], [0])
    assert [np.isfinite(each.kwh).sum(axis=1).tolist() for each in (first, second)] == [[4, 6], [8]]
    assert (len(first.inspections), second.inspections["label"].tolist()) == (0, [1])
    assert not list(as_inspected(replace(meters, labels=meters.labels * np.nan)))


def test_labels_teach_what_an_earlier_theft_means(train):
    rng, meters = np.random.default_rng(0), customers(np.full(500, np.nan))
    first = rng.random(500) < 0.3
    again = rng.random(500) < np.where(first, 0.7, 0.05)
    visits = [
        pd.DataFrame({"meter_id": meters.ids, "date": np.datetime64(date), "label": labels})
        for date, labels in {"2020-06-01": first, "2020-11-01": again}.items()
    ]
    model = train(meters.with_inspections(pd.concat(visits)))
    others = customers(np.full(500, np.nan), seed=1).with_inspections(visits[0])
    scores = by_id(model.score(others), others)["score"]
    assert scores[first].mean() > 0.45 > 0.2 > scores[~first].mean()


def test_facts_are_summarised_by_what_they_hold():
    rng, meters = np.random.default_rng(0), customers(np.zeros(200))
    serials = np.arange(200)[:, None] + 1000 + 500 * (np.arange(12) >= 9)
    tiers = rng.integers(0, 900, (200, 12))
    tiers[0] = [0] * 11 + [30]
    meters = with_bills(
        meters, number=serials, remark=np.tile(list("aaaaaaaaabbb"), 200), tier=tiers
    )
    summary = FactSummary.fit(meters)
    assert summary == FactSummary({"remark": ["a", "b"]}, ["number"], ["tier"])
    features, categories = summary.describe(meters, np.full(200, np.datetime64("2021-01-01")))
    expected = {
        "remark:_value1_share": 0.25,
        "number:_changes_last_age": 92,
        "tier:_nonzero": 1 / 12,
        "tier:_total": np.arcsinh(30),
    }
    assert {name: features[name][0] for name in expected} == pytest.approx(expected)
    assert categories.loc[0, ["latest remark", "number of changes of number"]].tolist() == [
        "b",
        "one",
    ]
    assert all(
        np.ptp(np.nan_to_num(values)) == 0 for name, values in features.items() if "number:" in name
    )


def remarked(seed, month):
    """Six in ten thieves, and one honest customer in twenty, have a remark in one month."""
    rng = np.random.default_rng(seed)
    labels, remarks = rng.random(600) < 0.2, np.full((600, 12), "read", object)
    remarks[rng.random(600) < np.where(labels, 0.6, 0.05), month] = "locked"
    return with_bills(customers(labels, seed), remark=remarks)


def test_a_fact_is_learnt_only_from_before_the_inspection(train):
    model, others = train(remarked(0, month=5)), remarked(1, month=5)
    assert auc(model, others) > 0.72
    is_locked = (others.facts["remark"] == "locked").to_numpy().reshape(-1, 12).any(axis=1)
    assert scores_of(model, others)["reasons"][is_locked].str.contains("remark").all()
    with pytest.raises(EtdError, match="remark"):
        model.score(customers(np.zeros(5)))
    later = remarked(0, month=11)
    never = replace(later, facts=later.facts.assign(remark="read"))
    assert train(later).to_files() == train(never).to_files()


def test_theft_nearby_is_learnt_from_coordinates(train):
    def placed(seed):
        rng = np.random.default_rng(seed)
        north, east = rng.uniform(0, 0.03, (2, 900))
        hot_spots = np.random.default_rng(9).uniform(0, 0.03, (2, 5, 1))
        is_hot = (np.hypot(north - hot_spots[0], east - hot_spots[1]) < 0.003).any(axis=0)
        labels = rng.random(900) < np.where(is_hot, 0.7, 0.04)
        return customers(labels, seed, latitude=north - 34, longitude=east - 58)

    model = train(placed(0))
    assert auc(model, placed(1)) > 0.75
    assert "m square of the map" in model.score(placed(1))["reasons"][0]


LABELS = np.arange(400) % 10 == 0
MOSTLY = LABELS ^ (np.arange(400) % 97 == 1)


@pytest.mark.parametrize(
    "column",
    [
        np.where(MOSTLY, "T1", np.arange(400) % 3),
        np.where(LABELS, 2, 1 + np.arange(400) % 2 * 2),
        LABELS * np.linspace(10, 900, 400),
        np.where(LABELS, np.arange(400), np.nan),
        np.where(LABELS, (VISIT + np.arange(400)).astype(str), ""),
    ],
    ids=["code", "numeric code", "amount", "case number", "date"],
)
def test_a_column_that_gives_the_label_away_is_named(train, column):
    with pytest.raises(EtdError, match="column result_of_visit all but gives the label away"):
        train(customers(LABELS, result_of_visit=column, address=np.arange(400).astype(str)))


def test_a_column_of_the_bills_can_give_the_label_away_too(train):
    fines = LABELS[:, None] * (np.arange(12) == 4) * np.linspace(50, 99, 400)[:, None]
    with pytest.raises(EtdError, match="column fine all but"):
        train(with_bills(customers(LABELS), fine=fines))


def test_a_status_that_changed_after_the_inspection_is_not_learnt(train):
    is_cut_off = LABELS & (np.arange(400) < 200)
    status = np.where(is_cut_off, "disconnected", "active")
    dates = np.where(is_cut_off, "2020-11-16", "2015-01-01")
    with_status = train(customers(LABELS, status=status, status_date=dates))
    assert with_status.to_files() == train(customers(LABELS)).to_files()
