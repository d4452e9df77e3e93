from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.meters import DAY, Meters, is_among


def days(*numbers):
    return np.datetime64("2024-01-01", "s") + (np.array(numbers) - 1) * DAY


def three_meters():
    meters = Meters.from_array(["a", "b", "c"], np.datetime64("2024-01-01"), DAY, np.ones((3, 6)))
    visits = {"meter_id": list("aaabz"), "date": days(2, 4, 6, 3, 1), "label": [0, 1, 0, 0, 1]}
    return replace(
        meters.with_inspections(pd.DataFrame(visits)),
        is_estimated=np.tile(np.arange(6) >= 2, (3, 1)),
        facts=pd.DataFrame({"meter_id": list("aac"), "date": days(3, 4, 6), "code": list("xyz")}),
        events=pd.DataFrame(
            {"meter_id": list("ab"), "timestamp": days(4, 3) + np.array([9, -9]), "event": "magnet"}
        ),
    )


def test_a_clean_recheck_does_not_erase_a_theft():
    meters = three_meters()
    np.testing.assert_array_equal(meters.labels, [1, 0, np.nan])
    assert meters.inspected_on.astype(str).tolist() == ["2024-01-04", "2024-01-03", "NaT"]
    assert meters.inspections["label"].tolist() == [0, 1, 0, 0]


def test_the_cut_hides_everything_from_the_day_of_the_inspection_on():
    meters = three_meters()
    cut = meters.before(meters.inspected_on)
    assert np.isfinite(cut.kwh).sum(axis=1).tolist() == [3, 2, 6]
    assert cut.is_estimated.sum(axis=1).tolist() == [1, 0, 4]
    assert cut.facts["code"].tolist() == ["x", "z"]
    assert cut.events["meter_id"].tolist() == ["b"]
    assert cut.inspections["date"].tolist() == list(days(2))
    np.testing.assert_array_equal(cut.labels, meters.labels)
    np.testing.assert_array_equal(cut.with_inspections(cut.inspections).labels, [0, np.nan, np.nan])


def test_chunks_carry_their_own_rows_and_join_up_again():
    meters = three_meters()
    first, rest = meters.take(slice(1)), meters.take(np.array([False, True, True]))
    assert rest.facts["code"].tolist() == ["z"]
    joined = Meters.concat([first, replace(rest, is_estimated=None)])
    for table in ("facts", "events", "inspections"):
        pd.testing.assert_frame_equal(getattr(joined, table), getattr(meters, table))
    assert joined.is_estimated.sum(axis=1).tolist() == [4, 0, 0]
    assert np.isfinite(joined.measured().kwh).sum(axis=1).tolist() == [2, 6, 6]


def test_a_day_of_23_hours_is_not_scaled_up():
    kwh = np.ones((1, 48))
    kwh[0, 1] = np.nan
    hours = Meters.from_array(["a"], np.datetime64("2024-03-31"), np.timedelta64(1, "h"), kwh)
    hours = replace(hours, timezone="Europe/London", is_estimated=np.arange(48)[None] > 30)
    daily = hours.to_interval("1d")
    assert (daily.kwh.tolist(), daily.is_estimated.tolist()) == ([[23, 24]], [[False, True]])


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_ids_are_found_among_others_however_they_are_held(dtype):
    ids = pd.Series(["7", "007", "b", "7"], dtype=dtype)
    assert is_among(ids, np.array(["7", "c"], object)).tolist() == [True, False, False, True]
    assert is_among(["007", "c"], pd.Index(ids)).tolist() == [True, False]
    assert is_among(ids, pd.RangeIndex(0)).tolist() == [False] * 4
