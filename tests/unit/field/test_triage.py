from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.datasets.demo import demo_homes
from etd.field.triage import set_apart, with_silent_apart
from etd.simulate.attacks import ATTACKS, SIX_ATTACKS

START = 40
RNG = np.random.default_rng(0)


def categories(change, slots):
    homes = demo_homes(30, 60, slots, seed=1)
    days = homes.by_day.copy()
    for home in days:
        home[START:] = change(home[START:], home[:START])
    scores = pd.DataFrame({"status": "scored", "start_date": homes.dates[[START] * len(homes)]})
    return set_apart(replace(homes, kwh=days.reshape(len(homes), -1)), scores)["category"]


def with_spike(days, _):
    days[3, 0] = 800_000
    return days


@pytest.mark.parametrize("slots", [1, 24])
@pytest.mark.parametrize(
    ("change", "category"),
    [
        (lambda days, _: 0, "dead meter"),
        (lambda days, _: days[0, 0], "likely fault"),
        (with_spike, "likely fault"),
        (lambda days, _: RNG.uniform(0.2, 0.4, days.shape) / days.shape[1], "empty home"),
    ],
)
def test_faults_and_empty_homes_are_named(change, category, slots):
    assert set(categories(change, slots)) == {category}


def test_a_home_on_its_base_load_is_empty():
    def away(days, before):
        return np.quantile(before, 0.1) * RNG.uniform(0.9, 1.1, days.shape)

    assert (categories(away, 24) == "empty home").mean() > 0.9


def test_a_silent_meter_is_dead_unless_it_was_suspect_or_inspected():
    """The last meter's stray late reading must not make all the others look silent."""
    days_ago = np.array([20, 20, 20, 5, 0, 0, 0, 0, -300])
    meters = pd.DataFrame({"last_read": np.datetime64("2020-03-01") - days_ago})
    meters = meters.assign(category="", evidence="", probability=0.1, inspected_on=pd.NaT)
    meters.loc[1, "probability"] = 0.9
    meters.loc[2, "inspected_on"] = meters.loc[2, "last_read"]
    assert with_silent_apart(meters, False)["category"].tolist() == ["dead meter"] + [""] * 8


@pytest.mark.parametrize("attack", [*SIX_ATTACKS, "cap", "on_off", "ramp"])
def test_tampered_meters_stay_suspects(attack):
    assert (categories(lambda days, _: ATTACKS[attack](days, RNG), 24) == "").mean() > 0.9


@pytest.mark.parametrize("slots", [1, 24])
def test_a_meter_slowed_to_a_fifth_is_no_empty_home(slots):
    assert (categories(lambda days, _: days / 5, slots) == "").mean() > 0.9
