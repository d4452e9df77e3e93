from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.datasets.demo import demo_homes
from etd.errors import EtdError
from etd.field.feeders import feeder_report, raise_suspects
from etd.field.network import FeederNetwork, read_feeder_map
from etd.meters import DAY, Meters

HOMES = demo_homes(36, 84, 24, seed=2)
FEEDER = np.arange(36) % 3
NAMES = np.array(["T0", "T1", "T2"])
LOAD = np.array([HOMES.kwh[feeder == FEEDER].sum(axis=0) for feeder in range(3)])
TECHNICAL = 0.01 * LOAD.mean() + 0.02 * LOAD**2 / LOAD.mean(axis=1, keepdims=True)
NETWORK = FeederNetwork(
    pd.Series(NAMES[FEEDER], HOMES.ids),
    Meters.from_array(NAMES, HOMES.start, HOMES.interval, LOAD + TECHNICAL),
)


def slowed(first_day=0):
    """Home 4, on T1, records 40% of its use."""
    kwh = HOMES.kwh.copy()
    kwh[4, first_day * 24 :] *= 0.4
    return replace(HOMES, kwh=kwh), 0.6 * HOMES.kwh[4, first_day * 24 :].sum()


def report_of(meters, network=NETWORK):
    return feeder_report([meters], network, technical_loss=0.06)


def test_honest_feeders_have_only_technical_losses():
    report = report_of(HOMES)
    table = report.transformers.set_index("transformer").loc[NAMES]
    assert table["technical_kwh"].tolist() == pytest.approx(TECHNICAL.sum(axis=1), rel=0.01)
    assert table["unexplained_kwh"].tolist() == [0, 0, 0]
    assert report.suspects.empty


@pytest.mark.parametrize(("first_day", "is_daily"), [(0, False), (0, True), (42, False)])
def test_a_slowed_meter_is_found_with_its_energy(first_day, is_daily):
    meters, stolen_kwh = slowed(first_day)
    report = report_of(meters.to_interval(DAY) if is_daily else meters)
    worst = report.transformers.iloc[0]
    assert (worst["transformer"], worst["suspects"]) == ("T1", 1)
    assert worst["unexplained_kwh"] == pytest.approx(stolen_kwh, rel=0.1)
    (suspect,) = report.suspects.itertuples()
    assert (suspect.meter_id, suspect.start_date) == (HOMES.ids[4], HOMES.dates[first_day])
    assert suspect.missing_kwh_low < stolen_kwh < suspect.missing_kwh_high


def test_gaps_are_not_loss():
    kwh = np.where(np.random.default_rng(0).random(HOMES.kwh.shape) < 0.03, np.nan, HOMES.kwh)
    kwh[5, :500] = np.nan
    report = report_of(replace(HOMES, kwh=kwh))
    assert report.transformers["unexplained_kwh"].tolist() == [0, 0, 0]
    assert report.transformers["suspects"].sum() == 0


def test_a_hook_on_the_line_is_a_loss_with_no_meter_to_blame():
    hooked = NETWORK.transformers.kwh + np.outer([0, 0, 3], demo_homes(1, 84, 24, seed=3).kwh[0])
    network = replace(NETWORK, transformers=replace(NETWORK.transformers, kwh=hooked))
    worst = report_of(HOMES, network).transformers.iloc[0]
    assert (worst["transformer"], worst["suspects"]) == ("T2", 0)
    assert worst["unexplained_share"] > 0.05


def test_chunks_do_not_change_the_report():
    meters, _ = slowed()
    chunks = [meters.take(slice(first, first + 7)) for first in range(0, 36, 7)]
    whole, chunked = report_of(meters), feeder_report(chunks, NETWORK, 0.06)
    pd.testing.assert_frame_equal(whole.transformers, chunked.transformers)
    pd.testing.assert_frame_equal(whole.suspects, chunked.suspects)


def test_holes_in_the_map_are_cautions():
    wrong = NETWORK.transformer_of.copy()
    wrong.iloc[[0, 3, 6]] = "T1"
    wrong["ghost"], wrong["other"] = "T2", "T9"
    table = report_of(HOMES, replace(NETWORK, transformer_of=wrong)).transformers
    caution = table.set_index("transformer")["caution"]
    assert "more than it supplied" in caution["T1"]
    assert "1 of its meters have no readings" in caution["T2"]
    assert "Too few periods" in caution["T9"]


def test_other_dates_or_other_meters_are_refused():
    with pytest.raises(EtdError, match="no date has both"):
        report_of(replace(HOMES, start=HOMES.start + 365 * DAY))
    with pytest.raises(EtdError, match="No meter of the feeder map"):
        report_of(replace(HOMES, ids=HOMES.ids + "x"))


def test_the_balance_raises_a_meter_that_the_readings_cleared():
    suspects = report_of(slowed()[0]).suspects
    estimates = dict.fromkeys(["missing_kwh", "missing_kwh_low", "missing_kwh_high"], 0.0)
    meters = pd.DataFrame(
        {"meter_id": HOMES.ids, "probability": 0.01, "start_date": HOMES.dates[-1], **estimates}
    ).assign(kind="unclear", reasons="Nothing stands out.")
    raised = raise_suspects(meters, suspects).set_index("meter_id")
    home = raised.loc[HOMES.ids[4]]
    assert home["probability"] > 0.9
    assert home["missing_kwh"] == suspects["missing_kwh"].iloc[0]
    assert home["reasons"].startswith("The loss on transformer T1")
    assert set(raised["probability"].drop(HOMES.ids[4])) == {0.01}


@pytest.mark.parametrize("header", ["meter_id,transformer", "Customer No,DT", "meter,feeder_id"])
def test_a_map_keeps_its_ids_as_text(tmp_path, header):
    (tmp_path / "map.csv").write_text(f"{header}\n007,01\n007,01\n8,\n9,02\n")
    assert read_feeder_map(tmp_path / "map.csv").to_dict() == {"007": "01", "9": "02"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("meter_id,transformer\na,T1\na,T2\n", "line 3: meter a has two transformers"),
        ("meter_id,x,y\na,1,2\n", "needs one column of transformers"),
        ("x,transformer\na,1\n", "no `meter_id` column"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, message):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(EtdError, match=message):
        read_feeder_map(tmp_path / "map.csv")


def test_the_start_is_found_to_the_day_and_the_plans_table_has_the_sheets_figure():
    kwh = HOMES.kwh.copy()
    kwh[4, 37 * 24 :] *= 0.4
    report = report_of(replace(HOMES, kwh=kwh))
    found = report.suspects.iloc[0]
    assert (found["meter_id"], found["start_date"]) == (HOMES.ids[4], HOMES.dates[37])
    assert found["missing_kwh"] == pytest.approx((HOMES.kwh - kwh).sum(), rel=0.1)
    estimates = dict.fromkeys(["missing_kwh", "missing_kwh_low", "missing_kwh_high"], 5.0)
    seen = {"probability": 0.9, "start_date": HOMES.dates[36], "kind": "", "reasons": ""}
    meters = pd.DataFrame({"meter_id": HOMES.ids, **seen, **estimates})
    for chance, missing_kwh in [(0.9, found["missing_kwh"]), (0.1, 5)]:
        weighed = replace(report, suspects=report.suspects[:1].assign(probability=chance))
        raised = raise_suspects(meters, weighed.suspects)
        assert raised.set_index("meter_id")["missing_kwh"][HOMES.ids[4]] == missing_kwh
        assert weighed.agreeing_with(raised).suspects["missing_kwh"].item() == missing_kwh
