"""Accounts and events raise or explain a case, with models that were trained without them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from etd.datasets.demo import demo_homes
from etd.detector.evidence.weights import RULES, learn_weights, weigh
from etd.detector.features.peers import Peers
from etd.detector.learners.calibration import logit, sigmoid
from tests.unit.detector.homes import by_id

HOMES = demo_homes(40, 100, 1, seed=7)
START = 70
DATES = HOMES.dates.astype(str)


def town(factors=(), attributes=None, events=(), facts=None, homes=HOMES, start=START):
    """The first homes' use is multiplied from `start` on, and they get the first attributes."""
    days = homes.by_day.copy()
    for row, factor in enumerate(factors):
        days[row, start:] *= factor
    log = pd.DataFrame(
        [(homes.ids[row], np.datetime64(time, "s"), name) for row, time, name in events],
        columns=["meter_id", "timestamp", "event"],
    )
    return replace(
        homes,
        kwh=days.reshape(homes.kwh.shape),
        attributes=pd.DataFrame(attributes).reindex(range(len(homes))),
        events=log if events else homes.events,
        facts=homes.facts if facts is None else facts,
    )


def facts_of(row, days, homes=HOMES, **columns):
    dates = homes.dates[days].astype("M8[s]")
    return pd.DataFrame({"meter_id": homes.ids[row], "date": dates, **columns})


@pytest.fixture
def score(daily_model):
    return lambda meters: by_id(daily_model.score(meters), meters).reset_index()


def odds_gained(scores, base):
    return [
        logit(new) - logit(old) for new, old in zip(scores["score"], base["score"], strict=True)
    ]


def test_a_disconnected_account_that_consumes_owes_all_of_it(score):
    status = ["Disconnected", "disconnected", "disconnected", "active"]
    dates = [DATES[START], DATES[START - 1], "2030-01-01", DATES[START]]
    scores = score(town([1, 0], {"status": status, "status_date": dates}))
    used, stopped = scores.iloc[0], scores.iloc[1]
    assert (used["score"] > 0.9, used["kind"]) == (True, "used while disconnected")
    assert used["missing_kwh"] == pytest.approx(HOMES.kwh[0, START + 1 :].sum(), abs=0.1)
    assert used["start_date"] == HOMES.dates[START + 1]
    assert used["reasons"].startswith(f"The account has been disconnected since {DATES[START]}")
    assert (stopped["score"] < 0.02, stopped["missing_kwh"]) == (True, 0)
    pd.testing.assert_series_equal(scores["score"][2:], score(town([1, 0]))["score"][2:])


def test_a_meter_that_fell_silent_when_it_was_disconnected_is_explained(score):
    status = {"status": ["disconnected", "vacant", "vacant"], "status_date": [DATES[START + 2]] * 3}
    scores = score(town([np.nan, 0.02, 1], status))
    assert scores["reasons"][:3].str.contains("little use is expected").tolist() == [1, 1, 0]
    assert scores["score"][:2].max() < 0.02
    assert odds_gained(scores, score(town([np.nan, 0.02, 1])))[2] == pytest.approx(1.5, abs=0.01)


def test_a_status_may_come_with_the_bills(score):
    facts = facts_of(0, [10, 40, 70], status=pd.Categorical(["active", "closed", "closed"]))
    assert f"closed since {DATES[40]}" in score(town(facts=facts))["reasons"][0]


def test_a_new_tenant_is_not_compared_with_the_last_one_but_can_still_steal(score):
    moved = [DATES[START], DATES[10], "2030-01-01"]
    base, scores = score(town([0.3] * 3)), score(town([0.3] * 3, {"move_in": moved}))
    assert base["score"][:3].min() > 0.5
    assert scores["score"][0] < 0.1
    assert f"moved in on {DATES[START]}" in scores["reasons"][0]
    assert scores["score"][1:3].min() > 0.5


def test_an_event_is_strong_at_the_start_of_a_drop_and_weak_alone(score):
    events = [(row, f"{DATES[START]}T10:00", "cover_open") for row in (0, 1)]
    events += [(2, DATES[20], "magnet"), (2, DATES[30], "magnet"), (3, DATES[START], "low_battery")]
    scores = score(town([0.6], events=events))
    assert odds_gained(scores, score(town([0.6])))[:4] == pytest.approx([3, 0.7, 0.7, 0], abs=0.01)
    assert scores["reasons"][0].startswith(f"The meter's cover was opened on {DATES[START]}, and")
    assert scores["reasons"][2].startswith(
        f"The meter sensed a magnet 2 times, last on {DATES[30]}."
    )


def test_staff_open_meters_too(score):
    opened = [(row, DATES[START], "cover_open") for row in (0, 1)]
    meters = town(attributes={"meter_exchange": [DATES[START]]}, events=opened)
    visit = {"meter_id": [HOMES.ids[1]], "date": HOMES.dates[START + 5], "label": 0}
    scores = score(meters.with_inspections(pd.DataFrame(visit)))
    assert odds_gained(scores, score(town()))[:2] == pytest.approx([0, 0], abs=0.01)


def test_a_power_cut_explains_and_a_loss_at_one_meter_accuses_whatever_the_chunks(daily_model):
    cut = [(row, f"{DATES[88]}T06:0{row}", "power_loss") for row in range(3)]
    restored = [(row, f"{DATES[99]}T23:00", "power_restored") for row in range(3)]
    flickers = [(3, f"{DATES[88]}T06:0{minute}", "power_loss") for minute in range(3)]
    areas = {"area": ["north"] * 3 + ["south"]}
    meters = town([0.2] * 4, areas, sorted(cut + restored + flickers), start=88)
    chunks = [meters.take(slice(2)), meters.take(slice(2, None))]
    peers = Peers.of(chunks)
    scores = by_id(pd.concat([daily_model.score(chunk, peers) for chunk in chunks]), meters)
    assert scores["score"].iloc[:3].max() < 0.1
    assert scores["score"].iloc[3] > 0.9
    assert scores["reasons"].str.contains("neighbours kept").iloc[:4].tolist() == [0, 0, 0, 1]


def test_exports_explain_a_drop_unless_the_meter_may_have_been_turned_round(score):
    days = np.arange(START, 100)
    facts = pd.concat([facts_of(row, days, exported_kwh=4.0) for row in range(3)])
    factors = [0.4, 0.01, 0.4]
    scores = score(town(factors, {"solar": ["", "", "no"]}, facts=facts))
    assert scores["score"][0] < 0.03
    assert "solar panels started" in scores["reasons"][0]
    pd.testing.assert_series_equal(scores["score"][1:], score(town(factors))["score"][1:])


def test_solar_panels_explain_a_drop_by_day_but_not_by_night(hourly_model):
    homes = demo_homes(12, 56, 24, seed=7)
    by_day = np.where(np.abs(np.arange(24) - 13) < 6, 0.2, 1).astype("f4")
    meters = town([by_day, 0.3], {"solar": ["yes", "yes"]}, homes=homes, start=40)
    scores = by_id(hourly_model.score(meters), meters)
    assert scores["score"].iloc[0] < 0.03
    assert scores["score"].iloc[1] > 0.5
    assert scores["reasons"].str.contains("solar").iloc[:2].tolist() == [True, False]


def test_a_drop_at_an_exchange_is_explained_unless_the_new_meter_stops(score):
    meters = town([0.5, 0.01], {"meter_exchange": [DATES[START]] * 2})
    gained = odds_gained(score(meters), score(town([0.5, 0.01])))
    assert (gained[0] < -2, gained[1]) == (True, 0)


def test_a_register_that_keeps_falling_is_tampering(score):
    falls = [
        facts_of(0, [50, 70, 90], register_fall_kwh=100.0),
        facts_of(1, [70], register_fall_kwh=5.0),
    ]
    scores = score(town(facts=pd.concat(falls)))
    assert scores["score"][0] > 0.8 > 0.4 > scores["score"][1] > score(town())["score"][1]
    assert scores.loc[0, ["kind", "missing_kwh"]].tolist() == ["wound back", 300]
    assert f"3 times from {DATES[50]} on, by 300 kWh" in scores["reasons"][0]


def test_a_small_fall_of_the_register_hides_no_large_loss(score):
    scores = score(town([0.3], facts=facts_of(0, [80], register_fall_kwh=2.0)))
    assert scores["missing_kwh"][0] == score(town([0.3]))["missing_kwh"][0]


def test_a_theft_counts_only_once_there_are_readings_after_it(score):
    dates = [HOMES.dates[50], HOMES.dates[-1] + np.timedelta64(1, "D")]
    visits = pd.DataFrame({"meter_id": HOMES.ids[:2], "date": dates, "label": 1})
    scores = score(HOMES.with_inspections(visits))
    assert odds_gained(scores, score(HOMES))[:2] == pytest.approx([1, 0], abs=0.01)
    assert f"found theft here on {DATES[50]}" in scores["reasons"][0]


def test_weights_are_learnt_from_labels_and_unseen_signs_keep_theirs():
    rng, names = np.random.default_rng(0), list(RULES)
    odds, is_shown = rng.normal(-3, 1, 20_000), np.zeros((20_000, len(RULES)), bool)
    useless, strong = names.index("cover_open at a drop"), names.index("magnet alone")
    is_shown[:1000, useless] = is_shown[1000:2000, strong] = True
    labels = rng.random(20_000) < sigmoid(odds + 2.5 * is_shown[:, strong])
    learnt = learn_weights(odds, is_shown, labels)
    each = weigh(np.zeros(len(RULES)), np.eye(len(RULES), dtype=bool), learnt)
    unseen = names.index("reverse_flow at a drop")
    assert each[[useless, strong, unseen]] == pytest.approx([0, 2.5, 3], abs=0.3)


def test_the_manual_states_the_weights_in_use():
    page = (Path(__file__).parents[3] / "docs" / "labels.md").read_text()
    for number, rule in enumerate(RULES.values()):
        is_shown = np.eye(len(RULES), dtype=bool)[[number, number]]
        low, high = sigmoid(weigh(np.array([logit(0.05), logit(0.9)]), is_shown, {}))
        assert not rule.weight or f"| {low:.0%} | {high:.0%} |" in page
