"""The detector without labels, on synthetic homes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from etd.datasets.demo import FIRST_DAY, demo_homes
from etd.detector.features.peers import Peers
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.meters import DAY, Meters
from tests.unit.detector.homes import TAMPERING, by_id, tampered, town


@pytest.mark.parametrize(("days", "first"), [(49, 35), (200, 60)], ids=["two weeks", "months"])
def test_tampered_meters_come_first_with_their_kind_and_start(hourly_model, days, first):
    meters, _ = town(days, first)
    scores = by_id(hourly_model.score(meters), meters)
    thieves = scores.iloc[:5]
    assert sorted(thieves["rank"]) == [1, 2, 3, 4, 5]
    assert thieves["score"].min() > 0.3 > scores["score"].iloc[5:].max()
    assert thieves["kind"].tolist() == list(TAMPERING)
    assert (thieves["start_date"] - meters.dates[first]).abs().max() <= pd.Timedelta(days=2)


def test_missing_energy_is_near_the_truth(hourly_model):
    meters, truth = town()
    stolen = (truth.kwh - meters.kwh).sum(axis=1)[:5]
    found = by_id(hourly_model.score(meters), meters).iloc[:5]
    assert (np.abs(found["missing_kwh"] - stolen) < 0.2 * truth.by_day[:5, 35:].sum((1, 2))).all()
    lowered = found.iloc[[0, 1, 4]]
    assert (lowered["missing_kwh_low"] < stolen[[0, 1, 4]]).all()
    assert (lowered["missing_kwh_high"] > stolen[[0, 1, 4]]).all()
    expected = hourly_model.expected_kwh(meters)[0, 35:].sum()
    assert expected == pytest.approx(truth.by_day[0, 35:].sum(), rel=0.2)


def test_theft_that_has_ended_is_not_suspected(hourly_model):
    meters = tampered(demo_homes(10, 120, 24, seed=5), 0, "flattened", 40, 80)
    assert by_id(hourly_model.score(meters), meters)["score"].iloc[0] < 0.2


def test_theft_in_the_training_data_is_not_learnt_as_normal():
    meters, _ = town(count=25)
    assert by_id(Lookout.train(meters).score(meters), meters)["score"].iloc[:5].median() > 0.5


def test_single_attacked_days_stand_out(hourly_model):
    meters = demo_homes(10, 45, 24, seed=5)
    for row, kind in enumerate(TAMPERING):
        meters = tampered(meters, row, kind, 40, 41)
    scores = hourly_model.score_days(meters)
    assert scores[:5, 40].min() > np.quantile(scores[5:], 0.99)


def test_shape_alone_serves_without_history(hourly_model):
    meters = tampered(demo_homes(10, 14, 24, seed=5), 4, "flattened", 0)
    assert hourly_model.score_days(meters)[:, 0].argmax() == 4
    assert hourly_model.score(meters)["meter_id"][0] == meters.ids[4]


def test_a_fall_that_all_share_is_less_suspect(daily_model):
    meters = demo_homes(60, 100, 1, seed=5)
    alone = everyone = tampered(meters, 0, "scaled down", 80)
    for row in range(1, len(meters)):
        everyone = tampered(everyone, row, "scaled down", 80)
    scores = [by_id(daily_model.score(case), meters)["score"].iloc[0] for case in (alone, everyone)]
    assert scores[0] > 2 * scores[1]


@pytest.mark.parametrize(("model", "slots"), [("hourly_model", 24), ("daily_model", 1)])
def test_a_day_uses_nothing_later(request, model, slots):
    model, meters = request.getfixturevalue(model), demo_homes(8, 130, slots, seed=5)
    whole = model.score_days(meters)
    for days in (1, 9, 100):
        early = replace(meters, kwh=meters.kwh[:, : days * slots])
        np.testing.assert_array_equal(model.score_days(early), whole[:, :days])


def test_ids_and_order_reach_neither_model_nor_scores():
    meters = demo_homes(30, 30, 1, seed=2)
    renamed = Meters.from_array(meters.ids[::-1], meters.start, DAY, meters.kwh)
    first, second = Lookout.train(meters), Lookout.train(renamed)
    assert first.to_files() == second.to_files()
    scores = by_id(first.score(meters), meters)["score"].to_numpy()
    np.testing.assert_array_equal(scores, by_id(first.score(renamed), meters)["score"][::-1])


def test_a_meter_scores_the_same_alone_given_the_same_peers(hourly_model):
    meters, _ = town(days=120, first=60, count=8)
    together, peers = by_id(hourly_model.score(meters), meters), Peers.of([meters])
    alone = pd.concat(hourly_model.score(meters.take([row]), peers) for row in range(len(meters)))
    pd.testing.assert_frame_equal(
        by_id(alone, meters).drop(columns="rank"), together.drop(columns="rank"), check_exact=True
    )
    assert hourly_model.score(meters.take([0]))["score"][0] > 0.3


def test_scores_are_calibrated_at_the_stated_prevalence():
    daily_model = Lookout.train(demo_homes(300, 100, 1, seed=1))
    meters, rng = demo_homes(2000, 100, 1, seed=9), np.random.default_rng(0)
    is_theft = rng.random(len(meters)) < daily_model.prevalence
    # Daily totals cannot tell a smaller household from a shunt, and scores must allow for that.
    is_smaller = ~is_theft & (rng.random(len(meters)) < 0.02)
    kept = np.select([is_theft, is_smaller], rng.uniform([[0.1], [0.3]], 0.8, (2, len(meters))), 1)
    is_since = np.arange(100) >= rng.integers(40, 94, (len(meters), 1))
    factors = np.where(is_since, kept[:, None], 1)
    meters = replace(meters, kwh=(meters.kwh * factors).astype(np.float32))
    scores = by_id(daily_model.score(meters), meters)["score"].to_numpy()
    assert scores.mean() == pytest.approx(is_theft.mean(), abs=0.02)
    assert -0.15 < scores[scores > 0.2].mean() - is_theft[scores > 0.2].mean() < 0.1


def test_finer_readings_are_summed_and_coarser_ones_refused(hourly_model):
    half_hourly = demo_homes(6, 20, 48, seed=5)
    pd.testing.assert_frame_equal(
        hourly_model.score(half_hourly), hourly_model.score(half_hourly.to_interval("1h"))
    )
    with pytest.raises(EtdError, match="interval"):
        hourly_model.score(half_hourly.to_interval("1d"))


def test_meters_with_too_little_data_say_so_and_come_last(hourly_model):
    meters = demo_homes(4, 20, 24, seed=5)
    meters.kwh[0], meters.kwh[1, 48:] = np.nan, np.nan
    scores = hourly_model.score(meters)
    assert scores["status"].tolist() == ["scored"] * 2 + ["too little data"] * 2
    assert set(scores["meter_id"][2:]) == set(meters.ids[:2])
    assert np.isnan(hourly_model.score_days(meters)[1]).tolist() == [False] * 2 + [True] * 18


@pytest.mark.filterwarnings("error")
@settings(max_examples=12)
@given(data=st.data(), slots=st.sampled_from([1, 24]), days=st.sampled_from([1, 2, 5, 40]))
def test_any_readings_give_a_sound_row_for_each_meter(hourly_model, daily_model, data, slots, days):
    values = st.sampled_from([np.nan, 0, 0.25, 1, -3, 800_000])
    kwh = data.draw(arrays(np.float32, (3, days * slots), elements=values))
    meters = Meters.from_array(np.array(list("abc")), FIRST_DAY, DAY.astype("m8[h]") // slots, kwh)
    scores = (hourly_model if slots > 1 else daily_model).score(meters)
    assert sorted(scores["meter_id"]) == list("abc")
    assert scores["score"].between(0, 1).all()
    scored = scores[scores["status"] == "scored"]
    assert (
        scored["missing_kwh"].between(scored["missing_kwh_low"], scored["missing_kwh_high"]).all()
    )
    assert (scored["missing_kwh_low"] >= 0).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "meters",
    [
        demo_homes(1, 7, 48, seed=1),
        demo_homes(1, 3, 1, seed=1),
        demo_homes(2, 10, 3, seed=1),
        demo_homes(2, 4, 1440, seed=1),
        replace(demo_homes(3, 10, 24, seed=1), kwh=np.ones((3, 240), dtype=np.float32)),
        demo_homes(5, 400, 1, seed=1).to_interval("1month"),
    ],
    ids=["one home, a week", "three days", "three a day", "minutes", "flat", "monthly"],
)
def test_small_or_odd_data_trains(few_trees, meters):
    model = Lookout.train(meters)
    assert model.score(meters)["score"].between(0, 1, inclusive="neither").all()
    assert np.isfinite(model.score_days(meters)[:, 1]).all()


def test_training_on_nothing_but_zeros_is_explained():
    meters = demo_homes(3, 10, 1, seed=1)
    with pytest.raises(EtdError, match="Too little data"):
        Lookout.train(replace(meters, kwh=meters.kwh * 0))
