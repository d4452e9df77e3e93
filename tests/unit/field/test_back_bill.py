from dataclasses import replace

import numpy as np
import pytest

from etd.errors import EtdError
from etd.field.back_bill import BillTerms, back_bill
from etd.meters import DAY, MONTH, Meters

JANUARY = np.datetime64("2021-01-01")
DATES = np.arange(JANUARY, np.datetime64("2021-07-01"))
SEASON = np.where(np.datetime64("2021-05-01") <= DATES, 1.5, 1)
POOL = np.arange(5, 25)[:, None] * SEASON
NO_POOL = POOL[:0]


def meter(kwh):
    return Meters.from_array(["a"], JANUARY, DAY, kwh[None])


def slowed(since="2021-04-01", until="2022"):
    """10 kWh a day, and 15 from May, of which the meter shows a fifth during the theft."""
    is_theft = (np.datetime64(since) <= DATES) & (np.datetime64(until) > DATES)
    return 10 * SEASON * np.where(is_theft, 0.2, 1)


def bill(kwh, pool=POOL, theft_start="2021-04-01", **terms):
    return back_bill(meter(kwh), pool, BillTerms(theft_start=theft_start, **terms), tariff=0.5)


def test_each_month_is_billed_at_the_homes_own_level_in_that_season():
    found = bill(slowed())
    assert found.months["month"].tolist() == ["2021-04", "2021-05", "2021-06"]
    assert found.months["expected_kwh"].tolist() == [300, 465, 450]
    assert found.months["recorded_kwh"].tolist() == [60, 93, 90]
    assert (found.missing_kwh, found.amount, found.is_limited) == (972, 486, False)


def test_the_limit_cuts_the_bill_but_not_the_reference():
    found = bill(slowed(), max_months=1)
    assert (str(found.first_day), found.missing_kwh, found.is_limited) == ("2021-06-01", 360, True)


def test_gaps_spikes_and_estimates_cost_the_customer_nothing():
    kwh = slowed()
    kwh[[80, 81, 100]] = 999, 30, np.nan
    marked = replace(meter(kwh), is_estimated=kwh[None] == 30)
    assert back_bill(marked, POOL, BillTerms(theft_start="2021-04-01"), 1).missing_kwh == 972 - 8


def test_an_honest_home_owes_nothing():
    kwh = 10 * SEASON * np.where(np.datetime64("2021-04-01") <= DATES, 1.2, 1)
    assert (bill(kwh).missing_kwh, bill(kwh).amount) == (0, 0)


def test_a_theft_older_than_the_readings_uses_those_after_the_repair_or_else_other_meters():
    kwh = slowed("2020", "2021-05-01")
    repaired = bill(kwh, theft_start="2020-09-01", theft_end="2021-05-01")
    assert repaired.basis == "after"
    assert repaired.missing_kwh == pytest.approx(120 * 8, abs=1)
    running = bill(slowed("2020"), theft_start="2020-09-01")
    assert running.basis == "typical"
    assert running.missing_kwh_low < 120 * 8 + 61 * 12 < running.missing_kwh_high
    with pytest.raises(EtdError, match="too few other meters"):
        bill(slowed("2020"), NO_POOL, theft_start="2020-09-01")


def test_the_range_is_the_methods_error_on_other_homes():
    drifts = np.where(
        np.datetime64("2021-04-01") <= DATES, np.tile([[0.8], [1], [1], [1], [1.3]], (4, 1)), 1
    )
    found = bill(slowed(), POOL * drifts)
    assert found.missing_kwh_low == pytest.approx(0.8 * 1215 - 243)
    assert found.missing_kwh_high == pytest.approx(1.3 * 1215 - 243)


def test_monthly_bills_with_no_other_meters_bill_whole_months():
    kwh = np.array([[280, 300, 320, 200, 100, 100]])
    bills = Meters.from_array(["a"], np.datetime64("2021-01"), MONTH, kwh)
    found = back_bill(bills, np.empty((0, 6)), BillTerms(theft_start="2021-04-15"), 1)
    assert found.months["month"].tolist() == ["2021-05", "2021-06"]
    assert (found.missing_kwh_low, found.missing_kwh, found.missing_kwh_high) == (360, 400, 440)


def test_dates_without_readings_are_refused():
    with pytest.raises(EtdError, match="no readings to bill"):
        bill(slowed(), theft_start="2022-01-01")
