"""The detector without labels on data as utilities have it: with thieves, faults and glitches."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.datasets.demo import demo_homes
from etd.detector.episodes import Simulator
from etd.detector.features.panel import Panel
from etd.detector.features.peers import Peers
from etd.detector.features.totals import totals_kwh
from etd.detector.glitches import is_glitch
from etd.detector.lookout import Lookout
from etd.detector.patterns import PATTERNS
from etd.field.recovery import least_probability
from tests.unit.detector.homes import by_id

START, DAYS = 60, 100


def changed(meters, change, rows=slice(1), first=START):
    days = meters.by_day.copy()
    days[rows, first:] = np.round(change(days[rows, first:]), 3)
    return replace(meters, kwh=days.reshape(meters.kwh.shape))


def weekdays(meters):
    return pd.DatetimeIndex(meters.dates[START:]).day_of_week.to_numpy()[:, None]


@pytest.mark.parametrize("share", [0, 0.25])
def test_an_export_with_thieves_in_it_gives_them_away(share):
    meters = demo_homes(200, DAYS, 1, seed=3)
    count = round(share * len(meters))
    factors = np.linspace(0, 0.4, count)[:, None, None]
    meters = changed(meters, lambda days: days * factors, slice(count))
    model = Lookout.train(meters)
    is_likely = by_id(model.score(meters), meters)["score"].to_numpy() >= 0.5
    assert is_likely[:count].sum() >= 0.9 * count
    # Some homes change honestly. The more thieves there are, the more such a fall suggests one.
    assert is_likely[count:].mean() <= 0.02 + share / 10
    assert model.prevalence == pytest.approx(max(share, 0.05), abs=0.06)


@pytest.mark.parametrize(
    ("change", "kind", "reason"),
    [
        (lambda days: days * 0, "stopped", "Every reading of the last 40 days is zero."),
        (lambda days: days * 0 + 1.5, "stuck", "Every reading of the last 40 days is 1.5 kWh."),
        (lambda days: -days, "runs backwards", "negative readings in 40 of the 40 days"),
    ],
)
def test_a_faulty_meter_is_a_suspect_with_its_true_shortfall(daily_model, change, kind, reason):
    truth = demo_homes(60, DAYS, 1, seed=5)
    meters = changed(truth, change)
    best = daily_model.score(meters).iloc[0]
    assert (best["meter_id"], best["kind"]) == (meters.ids[0], kind)
    assert best["score"] > 0.5
    assert best["missing_kwh"] == pytest.approx((truth.kwh - meters.kwh).sum(), rel=0.25)
    assert reason in best["reasons"]
    assert "below" not in best["reasons"] or kind == "stuck"
    assert PATTERNS[kind].check


def test_reasons_name_the_hours_and_the_weekdays(hourly_model):
    meters, hour = demo_homes(12, DAYS, 24, seed=5), np.arange(24)
    meters = changed(meters, lambda days: days * ((hour >= 6) & (hour < 22)))
    is_weekend = weekdays(meters) >= 5
    meters = changed(meters, lambda days: days * np.where(is_weekend, 0.1, 1), slice(1, 2))
    scores = by_id(hourly_model.score(meters), meters)
    assert sorted(scores["rank"][:2]) == [1, 2]
    assert scores["reasons"].iloc[0].startswith("From 22:00 to 6:00, use is 0% of")
    assert re.match("On Saturdays and Sundays, use is (9|10|11)% of", scores["reasons"].iloc[1])
    assert "zero" not in scores["reasons"].iloc[1]


def test_a_suspects_expected_use_adds_up_to_its_missing_energy(daily_model):
    meters = changed(demo_homes(60, DAYS, 1, seed=5), lambda days: days * 0.3)
    meters.kwh[0, 70], meters.kwh[0, 80] = 999, np.nan
    scores = by_id(daily_model.score(meters), meters)
    expected = daily_model.expected_kwh(meters, suspects=meters.ids)
    is_since = meters.dates >= scores["start_date"].to_numpy("M8[D]")[:, None]
    gaps = np.nansum((expected - totals_kwh(meters.by_day)) * is_since, axis=1)
    np.testing.assert_allclose(gaps, scores["missing_kwh"], atol=0.1)


def zeros_on(day):
    def spoil(kwh):
        kwh[:, day] = 0

    return spoil


def spike(kwh):
    kwh[:12, 50] = 999


def catch_up(kwh):
    kwh[:12, 55] = kwh[:12, 34:56].sum(axis=1)
    kwh[:12, 34:55] = np.where(np.arange(12) % 2, 0, np.nan)[:, None]


@pytest.mark.parametrize("spoil", [zeros_on(-1), zeros_on(slice(-9, -7)), spike, catch_up])
def test_glitches_neither_hide_thieves_nor_accuse_honest_homes(daily_model, spoil):
    meters = changed(demo_homes(60, DAYS, 1, seed=5), lambda days: days * 0.2, slice(6))
    clean = by_id(daily_model.score(meters), meters)
    spoil(meters.kwh)
    dirty = by_id(daily_model.score(meters), meters)
    assert dirty["score"][:6].min() > 4 * daily_model.prevalence
    assert dirty["score"][6:].max() < 0.5
    np.testing.assert_allclose(dirty["score"], clean["score"], atol=0.25)
    np.testing.assert_allclose(dirty["missing_kwh"][:6], clean["missing_kwh"][:6], rtol=0.25)


def test_only_spikes_and_what_they_make_up_for_are_glitches():
    totals = np.full((4, 30), 10, dtype=np.float32)
    totals[0, 5] = 999
    totals[1, 5:8] = 0, 0, 35
    totals[2, 5:7] = 90, -70
    totals[3, 3:] = -10
    assert [np.flatnonzero(row).tolist() for row in is_glitch(totals)] == [
        [5],
        [5, 6, 7],
        [5, 6],
        [],
    ]


def test_a_theft_that_began_years_ago_is_found(daily_model):
    meters = changed(demo_homes(40, 1100, 1, seed=5), lambda days: days * 0.25, first=200)
    best = daily_model.score(meters).iloc[0]
    assert best["meter_id"] == meters.ids[0]
    assert abs(best["start_date"] - meters.dates[200]) <= pd.Timedelta(days=3)


def test_a_theft_older_than_the_record_is_sized_from_like_customers():
    homes = demo_homes(200, 370, 1, seed=2)
    is_shop = np.arange(200) % 2 == 0
    kwh = homes.kwh / homes.kwh.mean(axis=1, keepdims=True) * np.where(is_shop, 50, 10)[:, None]
    kwh[0] *= 0.2
    tariffs = pd.DataFrame({"tariff": np.where(is_shop, "shop", "home")})
    meters = replace(homes, kwh=kwh.astype(np.float32), attributes=tariffs).to_interval("1month")
    model = Lookout.train(meters)
    shop = by_id(model.score(meters), meters).iloc[0]
    assert shop["kind"] == "low for its class"
    assert shop["missing_kwh"] == pytest.approx(40 * 365, rel=0.1)
    assert model.score(replace(meters, attributes=tariffs[[]]))["score"].between(0, 1).all()


def test_short_records_and_few_peers_are_reported(daily_model):
    assert daily_model.cautions(Peers.of([demo_homes(60, DAYS, 1, seed=5)])) == []
    few = demo_homes(4, 10, 1, seed=5)
    history, peers = daily_model.cautions(Peers.of([few]))
    assert "about 10 days" in history
    assert "only 4" in peers
    assert daily_model.score(few)["reasons"].str.contains("Only 10 days were read").all()


def test_played_backwards_days_still_join_up_at_midnight():
    meters = demo_homes(1, 6, 24, seed=0)
    meters.kwh[0] = np.where(np.arange(144) < 24, np.nan, np.arange(144))
    days = Panel.whole(meters, Peers.of([meters])).played_backwards().kwh[0]
    assert np.isnan(days[0]).all()
    assert (days[1:, 12] // 24).tolist() == [5, 4, 3, 2, 1]
    assert (days[3:, 0] == days[2:-1, -1] + 1).all()


@pytest.mark.parametrize(
    ("probabilities", "least"),
    [
        ([0.5, 0.25, 0.15, 0.02], 0.15),  # the three likeliest are all allowed
        ([0.3, 0.3, 0.3, 0.25], 0.2),  # and so are others that are nearly as likely
        ([0.6, 0.29, 0.01, 0.01], 0.1),  # a tiny probability is not
        ([0.99, 0.9, 0.9, 0.5], 0.3),
    ],
)
def test_the_least_probability_follows_the_best_suspects(probabilities, least):
    assert least_probability(pd.Series(probabilities), visits=3) == pytest.approx(least)


def test_no_episode_that_was_tampered_with_until_lately_passes_for_honest():
    meters = demo_homes(30, DAYS, 1, seed=5)
    episodes = Simulator(meters, Peers.of([meters]), seed=0).lasting(3000, DAYS)
    is_honest = episodes.starts == DAYS
    is_changed = np.abs(episodes.panel.totals - episodes.true_totals) > 0
    assert not is_changed[is_honest, -14:].any()
    # A meter that was wound back weeks ago will be again.
    assert not (episodes.panel.totals[is_honest] < 0).any()
    assert 0.5 < (~is_honest).mean() < 2 / 3
