"""Learning from inspections, on synthetic consumers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from etd.datasets.demo import demo_consumers, demo_homes
from etd.detector.blend import Blend
from etd.detector.features.peers import Peers
from etd.detector.inspections import as_inspected
from etd.detector.labelled import LabelModel
from etd.detector.learners.calibration import sigmoid
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.meters import DAY, MONTH, Meters
from tests.unit.detector.homes import by_id


def auc(model, meters):
    return roc_auc_score(meters.labels, by_id(model.score(meters), meters)["score"])


def billed(count, seed):
    """Monthly bills that say nothing of theft, which is common in one zone only."""
    rng = np.random.default_rng(seed)
    zones = rng.choice(["10", "20", "30", "40"], count)
    labels = rng.random(count) < np.where(zones == "10", 0.6, 0.03)
    attributes = pd.DataFrame({"zone": zones, "serial": np.argsort(np.argsort(labels))})
    kwh = rng.lognormal(5, 0.2, (count, 12)).round()
    ids = np.arange(count).astype(str)
    return Meters.from_array(ids, np.datetime64("2020-01"), MONTH, kwh, labels, attributes)


@pytest.fixture(scope="module")
def zone_model():
    return Lookout.train(billed(800, seed=0))


def test_attributes_are_learnt_and_named(zone_model):
    meters = billed(800, seed=1)
    scores = by_id(zone_model.score(meters), meters)
    is_risky = (meters.attributes["zone"] == "10").to_numpy()
    assert scores["score"][is_risky].mean() == pytest.approx(0.6, abs=0.12)
    assert scores["score"][~is_risky].mean() < 0.08
    assert scores["reasons"][is_risky].str.contains("the same zone").all()


def test_serial_numbers_are_not_attributes_and_codes_may_be_numbers(zone_model):
    meters = billed(50, seed=1)
    zones = pd.DataFrame({"zone": meters.attributes["zone"].astype(float), "new": "x"})
    other = replace(meters, attributes=zones)
    pd.testing.assert_frame_equal(zone_model.score(other), zone_model.score(meters))


def test_a_missing_attribute_is_refused_by_name(zone_model):
    meters = billed(50, seed=1)
    with pytest.raises(EtdError, match="zone"):
        zone_model.score(replace(meters, attributes=meters.attributes[["serial"]]))


def test_unlabelled_meters_are_not_honest():
    meters = billed(1500, seed=0)
    is_known = np.arange(len(meters)) % 5 == 0
    model = Lookout.train(replace(meters, labels=np.where(is_known, meters.labels, np.nan)))
    assert model.prevalence == pytest.approx(meters.labels.mean(), abs=0.04)


def test_long_daily_records_with_gaps_are_learnt(monkeypatch):
    monkeypatch.setattr("etd.detector.meter_examples.MAX_EPISODES", 500)
    model = Lookout.train(demo_consumers(1000, 1034, seed=0))
    # Over a quarter of these thieves leave no trace, so no model comes near 1.
    assert auc(model, demo_consumers(2000, 1034, seed=1)) > 0.75


def test_readings_from_the_visit_on_do_not_inform_a_label():
    meters = billed(400, seed=0)
    meters = replace(meters, inspected_on=np.full(400, np.datetime64("2020-09-15")))
    (examples,) = as_inspected(meters)
    assert np.isfinite(examples.kwh).sum(axis=1).tolist() == [8] * 400

    is_after = (meters.labels == 1)[:, None] & (np.arange(12) >= 8)
    repaired = replace(meters, kwh=meters.kwh * (1 + 4 * is_after).astype(np.float32))
    model, peers = Lookout.train(repaired), Peers.of([meters])
    assert model.last_inspection == "2020-09-15"
    fitted = [LabelModel.fit(given, peers, model.simulated, 0) for given in (meters, repaired)]
    assert fitted[0].to_files() == fitted[1].to_files()


def test_held_out_scores_of_random_labels_are_chance(monkeypatch):
    """Like meters and shared categories carry each other's labels unless fitted in the fold."""
    rng, held_out = np.random.default_rng(0), []
    shapes = rng.lognormal(2, 0.5, (400, 28)).repeat(5, axis=0)
    kwh = shapes * rng.lognormal(0, 0.02, shapes.shape)
    streets = pd.DataFrame({"street": (np.arange(2000) // 5).astype(str)})
    ids, labels = np.arange(2000).astype(str), rng.random(2000) < 0.3
    meters = Meters.from_array(ids, np.datetime64("2020-01-01"), DAY, kwh, labels, streets)

    def spy(simulated, odds, labels, anchors):
        held_out.extend(roc_auc_score(labels, learner) for learner in odds.T)
        return Blend(1, 1, 1)

    monkeypatch.setattr("etd.detector.meter_examples.MAX_EPISODES", 200)
    monkeypatch.setattr(Blend, "fit", spy)
    Lookout.train(meters)
    assert held_out == pytest.approx([0.5, 0.5], abs=0.04)


def stealing(count, seed):
    homes, rng = demo_homes(count, 60, 1, seed), np.random.default_rng(seed)
    labels = rng.random(count) < 0.1
    factors = np.where(
        labels[:, None] & (np.arange(60) >= 40), rng.uniform(0.2, 0.8, (count, 1)), 1
    )
    return replace(
        homes, kwh=(homes.kwh * factors).astype(np.float32), labels=labels * np.float32(1)
    )


@pytest.fixture(scope="module")
def without_labels():
    meters = stealing(300, seed=0)
    model = Lookout.train(replace(meters, labels=meters.labels * np.nan))
    return meters, model, stealing(1500, seed=1)


@pytest.mark.parametrize(
    ("thefts", "honest", "are_true"),
    [(3, 5, True), (0, 40, True), (12, 0, True), (12, 25, True), (12, 25, False)],
)
def test_a_handful_of_labels_does_no_harm(without_labels, thefts, honest, are_true):
    meters, before, later = without_labels
    found = meters.labels if are_true else np.random.default_rng(0).permutation(meters.labels)
    labels = meters.labels * np.nan
    labels[np.flatnonzero(found == 1)[:thefts]], labels[np.flatnonzero(found == 0)[:honest]] = 1, 0
    after = Lookout.train(replace(meters, labels=labels))
    assert auc(after, later) > auc(before, later) - 0.015


def test_labels_help_more_as_they_grow(zone_model):
    meters, others = billed(400, seed=2), billed(800, seed=1)
    peers, gaps = Peers.of([meters]), []
    is_risky = (others.attributes["zone"] == "10").to_numpy()
    for count in (90, 140, 400):
        labelled = LabelModel.fit(meters.take(slice(count)), peers, zone_model.simulated, 0)
        scores = by_id(replace(zone_model, labelled=labelled).score(others), others)["score"]
        gaps.append(scores[is_risky].mean() - scores[~is_risky].mean())
    assert 0.02 < gaps[0] < gaps[1] < gaps[2]


def test_visits_to_suspects_alone_do_not_make_calm_meters_suspect():
    """Crews visited only the top of the list, where the score no longer tells thieves apart."""
    rng = np.random.default_rng(0)
    blend = Blend.fit(
        rng.uniform(1, 4, 300), rng.normal(0, 0.1, (300, 2)), rng.random(300) < 0.6, np.zeros(0)
    )
    suspect, calm = sigmoid(blend.log_odds(np.array([2.5, -4.0]), np.zeros((2, 2))))
    assert suspect == pytest.approx(0.6, abs=0.08)
    assert calm < 0.02


def test_thefts_found_by_tips_do_not_make_every_calm_meter_suspect(without_labels):
    """Crews found most thieves, and eight more whose readings look honest. Few honest were seen."""
    meters, before, later = without_labels
    labels, honest = meters.labels * np.nan, np.flatnonzero(meters.labels == 0)
    labels[meters.labels == 1], labels[honest[:8]], labels[honest[8:19]] = 1, 1, 0
    labelled = LabelModel.fit(
        replace(meters, labels=labels), Peers.of([meters]), before.simulated, 0
    )
    scores = by_id(replace(before, labelled=labelled).score(later), later)["score"]
    assert scores[later.labels == 0].mean() < 0.1
    assert scores[later.labels == 1].median() > 0.7
