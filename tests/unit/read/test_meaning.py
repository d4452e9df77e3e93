"""Units, registers, bills, channels and clocks: energy is neither lost nor invented."""

import numpy as np
import pandas as pd
import pytest

from etd.errors import EtdError
from etd.meters import Meters
from tests.unit.read.helpers import assert_same, findings, noise, stamps, table

LONDON = "Europe/London"


def test_power_is_multiplied_by_the_measured_interval(files):
    kwh = files.kwh(table("time,kW", stamps("2024-01-31", 4, "15min"), [4, 8, 0, 2]))
    assert list(kwh.values()) == [1, 2, 0, 0.5]


def test_logger_becomes_half_hours_of_mean_power(files):
    kw = pd.Series(noise(7200), pd.date_range("2024-01-31", periods=7200, freq="s"))
    kw = kw.drop(kw.index[1000:4000])
    text = table("Date_Time,Usage_kW,AC_kW", kw.index, kw.values, "0.125")
    meters, quality = files.read(text)
    np.testing.assert_allclose(meters.kwh[0, :4], kw.resample("30min").mean() / 2, rtol=1e-6)
    assert (quality.interval, quality.used) == ("30min", 4200)
    sampled = files.read(text, downsample="sample")[0]
    np.testing.assert_allclose(sampled.kwh[0, :4], kw.resample("30min").first() / 2, rtol=1e-6)


def test_unsteady_logger_weights_samples_by_time(files):
    seconds = np.cumsum(np.tile([1, 1, 10], 150))
    at = np.datetime64("2024-01-31T00:00:00") + seconds - 1
    (kwh,) = files.kwh(table("time,W", at, np.tile([0, 1200, 0], 150))).values()
    assert kwh == pytest.approx(0.5, rel=0.01)


def test_a_mostly_seen_day_is_scaled_and_a_mostly_unseen_one_is_a_gap(files):
    at = stamps("2024-01-01 06:00", 18 + 24 + 3, "h")
    text = table("time,kwh", at, ["1"] * len(at))
    meters, quality = files.read(text, interval="1d")
    assert meters.kwh.tolist() == [[24, 24]]
    assert findings(quality) == {"thin_intervals": 1}
    np.testing.assert_array_equal(
        Meters.to_interval(files.read(text)[0], "1d").kwh, [[24, 24, np.nan]]
    )


def test_no_finer_interval_is_invented(files):
    text = table("time,kwh", stamps("2024-01-31", 4, "h"), noise(4))
    assert "every 1h" in files.refusal(text, interval="30min")
    with pytest.raises(EtdError, match="every 1h"):
        Meters.to_interval(files.read(text)[0], np.timedelta64(30, "m"))


def test_each_meter_has_its_own_interval(files):
    at = stamps("2024-01-31", 16, "15min") + stamps("2024-01-31", 4, "h")
    meters, quality = files.read(table("id,time,kW", [*"A" * 16, *"B" * 4], at, "2"))
    assert meters.kwh[:, :4].tolist() == [[2] * 4] * 2
    assert (quality.interval, findings(quality)) == ("1h", {"mixed_intervals": 2})


def test_a_meter_may_change_its_interval(files):
    at = stamps("2024-01-01", 96) + stamps("2024-01-03", 576, "5min")
    assert files.read(table("time,kW", at, "2"))[0].kwh.tolist() == [[1] * 192]


def test_a_sparse_meter_does_not_coarsen_the_others(files):
    at = [*stamps("2024-01-01", 30, "D"), "2024-01-03", "2024-01-25"]
    quality = files.read(table("id,date,kwh", [*"A" * 30, *"BB"], at, noise(32)))[1]
    assert quality.interval == "1d"


@pytest.mark.parametrize("header", ["register_kwh", "reading (kWh)", "kwh"])
def test_register_with_a_rollover_and_a_swap(files, header):
    used = noise(96)
    reads = (99_980 + np.cumsum([0, *used])) % 100_000
    reads[60:] -= reads[60] - 3
    meters, quality = files.read(table(f"time,{header}", stamps("2024-01-01", 97), reads.round(3)))
    used[59] = np.nan
    np.testing.assert_allclose(meters.kwh[0], used, rtol=1e-5)
    assert findings(quality) == {"registers": 1, "rollovers": 1, "meter_swaps": 1, "gaps": 1}


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        ([500, 510, 520, 0, 10, 20], [10, 10, None, 10, 10]),
        ([500, 510, 0, 530, 540, 550], [10, None, None, 10, 10]),
        ([500, 510, 520, 88_000, 88_010, 88_020], [10, 10, None, 10, 10]),
        ([980, 990, 0, 10, 20, 30], [10] * 5),
        ([500, 510, "", 530, 540, 550], [10] * 5),
    ],
)
def test_register_faults(files, reads, expected):
    meters = files.read(table("date,cumulative_kwh", stamps("2024-01-01", 6, "D"), reads))[0]
    np.testing.assert_array_equal(meters.kwh[0], np.array(expected, float))


def test_a_new_serial_number_starts_a_new_register(files):
    at, reads = stamps("2024-01-01", 6, "D"), [50, 60, 70, 95, 105, 115]
    meters = files.read(table("nmi,serial,date,register_kwh", "A", [*"XXXYYY"], at, reads))[0]
    np.testing.assert_array_equal(meters.kwh, [[10, 10, np.nan, 10, 10]])


@pytest.mark.parametrize(
    "text",
    [
        "id,from,to,kwh\nA,2024-01-01,2024-01-25,250\nA,2024-01-26,2024-03-04,390\n"
        "A,2024-03-05,2024-03-31,270\n",
        "id,start_date,end_date,kwh\nA,2024-01-01,2024-01-26,250\nA,2024-01-26,2024-03-05,390\n"
        "A,2024-03-05,2024-04-01,270\n",
        "id,read_date,register_kwh\nA,2024-01-01,1000\nA,2024-01-26,1250\nA,2024-03-05,1640\n"
        "A,2024-04-01,1910\n",
        "id,bill_date,kwh\nA,2024-01-31,300\nA,2024-03-05,340\nA,2024-04-01,270\n",
    ],
)
def test_uneven_bills_are_shared_among_months_by_their_days(files, text):
    meters, quality = files.read(text)
    assert (meters.start, quality.total_kwh) == (np.datetime64("2024-01"), 910)
    np.testing.assert_allclose(meters.kwh, [[310, 290, 310]])


def test_part_of_a_month_keeps_the_billed_total_but_is_not_a_low_month(files):
    meters, quality = files.read("id,from,to,kwh\nA,2024-01-11,2024-03-05,550\n")
    assert quality.total_kwh == 550
    np.testing.assert_allclose(meters.kwh, [[310, 290, np.nan]])


def test_export_rows_stay_apart_and_unknown_channels_are_not_guessed(files):
    at = stamps("2024-01-31", 2) * 2
    text = table("nmi,time,channel,kwh", "A", at, ["Import"] * 2 + ["Export"] * 2, [1, 2, 7, 8])
    meters, quality = files.read(text)
    assert (list(meters.kwh[0, :2]), quality.excluded) == ([1, 2], 2)
    numbered = text.replace("Import", "1").replace("Export", "2")
    assert "--channel" in files.refusal(numbered)
    assert list(files.kwh(numbered, channel="2").values()) == [7, 8]


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
@pytest.mark.parametrize("spelling", ["%F %T", "%FT%T%z"])
@pytest.mark.parametrize("kind", ["kwh", "kW", "end", "register", "newest first", "twice"])
def test_clock_changes_keep_each_local_days_energy(files, day, spelling, kind):
    day = pd.Timestamp(day)
    edges = pd.date_range(
        day - pd.Timedelta(days=1), day + pd.Timedelta(days=2), freq="30min", tz=LONDON
    )
    kwh, at = noise(len(edges) - 1), edges.strftime(spelling)
    text = {
        "kW": table("time,kW", at[:-1], kwh * 2),
        "end": table("period_end,kwh", at[1:], kwh),
        "register": table("time,register_kwh", at, np.cumsum([100, *kwh]).round(3)),
        "newest first": table("time,kwh", at[-2::-1], kwh[::-1]),
    }.get(kind, table("time,kwh", at[:-1], kwh))
    texts = [text] * (2 if kind == "twice" else 1)
    expected = pd.Series(kwh).groupby(edges[:-1].date).sum()
    daily = files.read(*texts, timezone=LONDON, interval="1d")[0]
    np.testing.assert_allclose(daily.kwh[0], expected, rtol=1e-6)
    meters, quality = files.read(*texts, timezone=LONDON)
    np.testing.assert_allclose(np.nansum(meters.by_day[0], axis=1), expected, rtol=1e-6)
    assert "gaps" not in findings(quality)


def test_equal_readings_in_the_repeated_hour_both_count(files):
    text = table("time,kwh", stamps("2024-10-27", 25, "h", zone=LONDON), "1")
    assert files.read(text, timezone=LONDON)[1].total_kwh == 25


def test_a_repeated_hour_without_a_zone_counts_twice_only_where_clocks_go_back(files):
    text = table("time,kwh", stamps("2024-10-27", 25, "h", zone=LONDON), noise(25))
    quality = files.read(text)[1]
    assert quality.total_kwh == pytest.approx(noise(25).sum())
    assert findings(quality) == {"repeated_hours": 1}
    assert "--timezone" in files.refusal(text.replace("10-27", "10-13"))


def test_offsets_name_instants(files):
    instants, kwh = pd.date_range("2024-06-01", periods=4, freq="h", tz="UTC"), noise(4)
    utc, india = (
        table("time,kwh", [t.isoformat() for t in instants.tz_convert(zone)], kwh)
        for zone in ("UTC", "Asia/Kolkata")
    )
    assert_same(files.read(utc, timezone="Asia/Kolkata")[0], files.read(india)[0])
    assert next(iter(files.kwh(utc, timezone="Asia/Karachi"))) == "2024-06-01T05:00"


def test_a_parquet_column_keeps_its_own_zone(files):
    at = pd.date_range("2024-10-27", periods=25, freq="h", tz=LONDON)
    pd.DataFrame({"time": at, "kwh": 1.0}).to_parquet(files.folder / "home.parquet")
    assert files.kwh(files.folder / "home.parquet", interval="1d") == {"2024-10-27T00:00": 25}


@pytest.mark.parametrize(
    ("rule", "kwh"), [("first", 1), ("last", 3), ("mean", 2), ("sum", 4), ("drop", None)]
)
def test_two_values_for_a_stamp_need_a_rule(files, rule, kwh):
    text = "time,kwh\n2024-01-31 00:00,1\n2024-01-31 00:00,3\n2024-01-31 01:00,5\n"
    assert all(word in files.refusal(text) for word in ("export.csv", "1 and 3", "--repeats"))
    assert files.kwh(text, repeats=rule).get("2024-01-31T00:00") == kwh


def test_findings_come_with_evidence(files):
    kwh = noise(5 * 20).reshape(5, 20).astype(object)
    kwh[0, 3:5], kwh[1, 5], kwh[2, 7], kwh[3, 2:10], kwh[4, 12:] = "", -1, 900, 2, 0
    dates = ",".join(stamps("2024-01-01", 20, "D", "%F"))
    quality = files.read(table(f"meter_id,{dates}", [*"ABCDE"], *kwh.T))[1]
    assert {finding.name: finding.evidence for finding in quality.findings} == {
        "gaps": ["meter A at 2024-01-03: 2 missing after it"],
        "negatives": ["meter B at 2024-01-06: -1 kWh"],
        "spikes": ["meter C at 2024-01-08: 900 kWh"],
        "stuck_meters": ["meter D at 2024-01-03: 8 equal readings"],
        "dead_meters": ["meter E at 2024-01-13: 8 zeros to the end"],
    }
