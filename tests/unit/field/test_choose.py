from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.field.choose import choose_visits, gain_by_visits, with_gain, with_standings
from etd.field.feeders import ESTIMATES
from etd.field.outcomes import Visit, visit_table
from etd.field.settings import PlanSettings
from etd.field.standing import after_inspections

DATE = np.datetime64("2020-03-01")


def ranked(probability, missing_kwh, **changes):
    defaults = {"visits": 3, "tariff": 0.5, "visit_cost": 20, "min_probability": 0}
    settings = PlanSettings(**defaults | changes)
    ids = [f"m{number}" for number in range(len(probability))]
    table = pd.DataFrame({"meter_id": ids, "probability": probability, "missing_kwh": missing_kwh})
    return with_gain(table, settings), settings


def test_gain_decides_and_visits_that_would_lose_money_are_left_out():
    meters, settings = ranked([0.9, 0.2, 1, 0.99], [100, 1000, 40, 10], random_share=0)
    visits = choose_visits(meters, settings, DATE)
    assert visits["meter_id"].tolist() == ["m1", "m0"]
    assert visits["expected_gain"].tolist() == pytest.approx([80, 25])
    curve = gain_by_visits(meters, settings)
    assert curve["visits"].tolist() == [0, 1, 2, 3, 4]
    assert curve["expected_gain"].tolist() == [0, 80, 105, 105, 89.95]


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 500)), min_size=1, max_size=7))
def test_no_other_list_has_a_larger_gain(rows):
    meters, settings = ranked(*zip(*rows, strict=True), random_share=0)
    gains = [chance * kwh * 0.5 - 20 for chance, kwh in rows]
    best = max(sum(some) for size in range(4) for some in combinations(gains, size))
    assert choose_visits(meters, settings, DATE)["expected_gain"].sum() == pytest.approx(best)


@pytest.mark.parametrize(
    ("paying", "visits", "share", "expected"),
    [
        (50, 20, 0.25, {"gain": 15, "random": 5}),
        (9, 90, 0.1, {"gain": 9, "random": 1}),
        (0, 20, 0.1, {}),
        (50, 1, 0.5, {"gain": 1}),
        (50, 5000, 1, {"random": 1000}),
    ],
)
def test_the_random_share_is_a_share_of_the_list(paying, visits, share, expected):
    chances = np.arange(1000) < paying
    meters, settings = ranked(chances, 500, visits=visits, random_share=share)
    chosen = choose_visits(meters, settings, DATE)
    assert Counter(chosen["chosen_by"]) == expected
    assert chosen["meter_id"].is_unique


def test_the_draw_is_seeded_new_each_week_and_blind_to_scores():
    def drawn(chances, date=DATE, seed=0):
        meters, settings = ranked(chances, 500, visits=10, random_share=0.5, seed=seed)
        visits = choose_visits(meters, settings, date)
        return set(visits["meter_id"][visits["chosen_by"] == "random"])

    chances = np.linspace(0, 1, 50)
    assert drawn(chances) == drawn(chances[::-1])
    assert drawn(chances) != drawn(chances, seed=1)
    assert drawn(chances) != drawn(chances, DATE + 7)
    best = {f"m{number}" for number in range(45, 50)}
    assert 30 < sum(len(drawn(chances, seed=seed) & best) for seed in range(100)) < 70


@pytest.mark.parametrize(
    ("outcome", "days_ago", "is_left_out", "missing_kwh"),
    [
        ("theft", 89, True, 445),
        ("theft", 100, False, 500),
        ("fault", -3, True, 0),
        ("no access", 1, False, 1000),
        ("clean", 100, True, 500),
        ("clean", 201, False, 1000),
    ],
)
def test_earlier_visits_count(outcome, days_ago, is_left_out, missing_kwh):
    """Both meters' readings changed 200 days ago, and only `a` has been visited."""
    meters = pd.DataFrame(
        {"meter_id": ["a", "b"], "start_date": DATE - 200, "inspected_on": pd.NaT, "standing": ""}
    ).assign(last_outcome=None, last_read=DATE, **dict.fromkeys(ESTIMATES, 1000.0))
    outcomes = visit_table([Visit(meter_id="a", date=(DATE - days_ago).item(), outcome=outcome)])
    after = after_inspections(meters, outcomes, DATE, rest_days=90)
    assert (after["standing"] != "").tolist() == [is_left_out, False]
    assert after["missing_kwh"].tolist() == [missing_kwh, 1000]
    assert after["settled_kwh"].tolist() == [1000 - missing_kwh, 0]


@pytest.mark.parametrize(
    ("changes", "listed"),
    [
        ({}, ["m1", "m0"]),
        ({"min_probability": 0.5}, ["m0"]),
        ({"min_probability": None}, ["m0"]),
        ({"rank_by": "probability"}, ["m2", "m3", "m0"]),
        ({"rank_by": "probability", "min_probability": 0.95}, ["m2", "m3"]),
    ],
)
def test_the_analyst_can_ask_for_likelier_visits(changes, listed):
    meters, settings = ranked([0.9, 0.2, 1, 0.99], [100, 1000, 40, 10], random_share=0, **changes)
    assert choose_visits(meters, settings, DATE)["meter_id"].tolist() == listed


def test_every_meter_has_its_reason():
    meters, settings = ranked([0.9, 0.2, 1, 1], [100, 1000, 10, 80], visits=1, min_probability=0.5)
    visits = choose_visits(meters, settings, DATE)
    standings = with_standings(meters.assign(standing=""), visits, settings, 0.5).sort_index()
    assert standings["standing"].tolist() == ["listed", "too unlikely", "would not pay", "no room"]


def test_a_record_that_ends_before_its_inspection_is_all_settled():
    dates = {"start_date": DATE - 500, "last_read": DATE - 201, "inspected_on": DATE - 200}
    meters = pd.DataFrame({"meter_id": ["a"], "last_outcome": "theft", "standing": "", **dates})
    after = after_inspections(meters.assign(**dict.fromkeys(ESTIMATES, 900.0)), None, DATE, 90)
    assert after[["missing_kwh", "settled_kwh"]].to_numpy().tolist() == [[0, 900]]
