"""The habits of utilities' exports: each is read right, or refused with advice that works."""

import re
import shlex
import zipfile
from datetime import time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from etd.read.load import read_meters
from tests.unit.read.helpers import findings, noise, stamps, table

KWH = noise(48)
TOTAL = pytest.approx(KWH.sum())
STARTS, ENDS = stamps("2024-04-15", 48, "h"), stamps("2024-04-15 01:00", 48, "h")
DAY, NIGHT = (np.where((np.arange(48) % 24 > 6) == is_day, KWH, 0) for is_day in (True, False))


def starts(spelling):
    return stamps("2024-04-15", 48, "h", spelling)


def ends(spelling):
    return stamps("2024-04-15 01:00", 48, "h", spelling)


def periods(spelling, joint, end_spelling=None):
    return [
        a + joint + b for a, b in zip(starts(spelling), ends(end_spelling or spelling), strict=True)
    ]


def below(first, *others):
    """Tables one after the other under the first one's header."""
    return first + "".join(other.partition("\n")[2] for other in others)


def dial(kwh, first=5000):
    return (first + np.cumsum([0, *kwh])).round(3)


SAME_TWO_DAYS = {
    "end stamps": table("time,kwh", ENDS, KWH),
    "end stamps, newest first": table("time,kwh", ENDS[::-1], KWH[::-1]),
    "midnight keeps its date": table(
        "time,kwh", [f"{a[:10]} {b[11:]}" for a, b in zip(STARTS, ENDS, strict=True)], KWH
    ),
    "hours from 1": table("fecha,hora,kwh", starts("%d/%m/%Y"), [*range(1, 25)] * 2, KWH),
    "hours to 24:00": table(
        "date,time,kwh", starts("%F"), [f"{n % 24 + 1}:00" for n in range(48)], KWH
    ),
    "numbered periods": table("date,period,kwh", starts("%F"), [*range(1, 25)] * 2, KWH),
    "periods under any name": table("date,TP,kwh", starts("%F"), [*range(1, 25)] * 2, KWH),
    "hours with am and pm": table("date,hour,kwh", starts("%F"), starts("%I %p"), KWH),
    "times without a colon": table("date,time,kwh", starts("%Y%m%d"), starts("%H%M"), KWH),
    "dotted times": table("tid,kwh", starts("%F %H.%M"), KWH),
    "times with an h": table("date,kwh", starts("%d/%m/%Y %Hh%M"), KWH),
    "a zone's letters": table("time,kwh", starts("%F %T CEST"), KWH),
    "a foreign weekday": table("aika,kwh", starts("torstai %d.%m.%Y %H:%M"), KWH),
    "a period in one cell": table("period,kwh", periods("%F %T", " to "), KWH),
    "a period that ends in a time": table(
        "period,kwh", periods("%d.%m.%Y %H:%M", " - ", "%H:%M"), KWH
    ),
    "a period with a bare dash": table("period,kwh", periods("%F %H:%M", "-", "%H:%M"), KWH),
    "unknown names for both ends": table("kezdet,veg,kwh", STARTS, ENDS, KWH),
    "offsets": table("time,kwh", starts("%FT%T-07:00"), KWH),
    "local and UTC": table("time_utc,time_local,kwh", ENDS, STARTS, KWH),
    "a revision date": table(
        "usage_date,revision_date,start_time,kwh",
        starts("%F"),
        ends("%F 06:15:21"),
        starts("%H:%M"),
        KWH,
    ),
    "a contract's start": table("start_date,timestamp,kwh", "2020-01-01", STARTS, KWH),
    "a title that is a table": "Point,From,To,Kind,Unit\n17,15/04/2024,17/04/2024,Load,kWh\n"
    + table("Horodate,Valeur", STARTS, KWH),
    "tariff columns": table("time,peak_kwh,off_peak_kwh", STARTS, DAY, NIGHT),
    "tariff columns with blanks": table(
        "time,HP kWh,HC kWh", STARTS, [v or "" for v in DAY], [v or "" for v in NIGHT]
    ),
    "tariff columns and their total": table(
        "time,T1 kWh,T2 kWh,Total kWh", STARTS, DAY, NIGHT, KWH
    ),
    "tariff registers": table(
        "time,Import T1 kWh,Import T2 kWh,Export T1 kWh",
        stamps("2024-04-15", 49, "h"),
        dial(DAY),
        dial(NIGHT),
        "9",
    ),
    "tariffs that take turns": table(
        "time,register,kwh", STARTS, np.where(DAY, "Offtake Day", "Offtake Night"), KWH
    ),
    "one register through tariffs": table(
        "time,tou,register_kwh",
        stamps("2024-04-15", 49, "h"),
        [*np.where(DAY, "peak", "off-peak"), "off-peak"],
        dial(KWH),
    ),
    "import, export and net": table(
        "time,Inflow (kWh),Outflow (kWh),Net Consumption (kWh),Demand (kW)",
        STARTS,
        KWH,
        "1",
        KWH - 1,
        KWH,
    ),
    "OBIS codes": table(
        "time,1.8.0 [kWh],2.8.0 [kWh]", stamps("2024-04-15", 49, "h"), dial(KWH), "7"
    ),
    "A+ and A-": table("time,A+ [kWh],A- [kWh]", STARTS, KWH, "2"),
    "a share of the use": table("time,Verbrauch (kWh),Restnetzbezug (kWh)", STARTS, KWH, KWH / 2),
    "a status code": table("time,reading_remark,value,unit", STARTS, [6, 8] * 24, KWH, "kWh"),
    "export rows": below(
        table("time,Richtung,kwh", STARTS, "Bezug", KWH), table("", STARTS, "Einspeisung", "3")
    ),
    "gas rows": below(
        table("time,type,usage,units", STARTS, "Electric usage", KWH, "kWh"),
        table("", STARTS, "Natural gas usage", "3", "therms"),
    ),
    "a unit in the channel's name": below(
        table(
            "Read Date and End Time,Read Value,Read Type", ENDS, KWH, "Active Import Interval (kW)"
        ),
        table("", ENDS, "3", "Active Export Interval (kW)"),
    ),
    "a second section": "Usage\n\n"
    + table("Delivered time,Usage Delivered (kWh)", STARTS, KWH)
    + table("Received time,Usage Received (kWh)", STARTS, "3"),
    "estimates replaced": below(
        table("time,kwh,quality", STARTS[:9], "5", "Estimated"), table("", STARTS, KWH, "Actual")
    ),
    "a counter that restarts after midnight": table(
        "end,today kWh", ENDS, KWH.reshape(2, 24).cumsum(1).ravel().round(3)
    ),
    "a counter that restarts at midnight": table(
        "time,today kWh", STARTS, KWH.reshape(2, 24).cumsum(1).ravel().round(3)
    ),
    "a stray stamp": table("time,kwh", [*STARTS, "1978-01-01 00:00:00"], [*KWH, 1]),
    "a stamp a year ahead": table("time,kwh", [*STARTS, "2025-04-16 00:00:00"], [*KWH, 1]),
    "a stamp for 'never'": table("time,kwh", [*STARTS, "9999-12-31 00:00:00"], [*KWH, 1]),
}


@pytest.mark.parametrize("habit", SAME_TWO_DAYS)
def test_the_same_two_days(files, habit):
    meters, quality = files.read(SAME_TWO_DAYS[habit])
    assert (meters.start, quality.total_kwh) == (np.datetime64("2024-04-15"), TOTAL)
    np.testing.assert_allclose(meters.kwh, [KWH], rtol=1e-4)
    daily = files.read(SAME_TWO_DAYS[habit], interval="1d")[0]
    np.testing.assert_allclose(daily.kwh, [KWH.reshape(2, 24).sum(axis=1)], rtol=1e-4)


CIRCUITS = below(
    table("time,circuit,kwh", STARTS, "house", DAY), table("", STARTS, "boiler", NIGHT)
)


@pytest.mark.parametrize(
    "text",
    [
        table("time,a_kwh,b_kwh,c_kwh", STARTS, DAY, KWH, NIGHT),
        table(
            "time,Usage,Units,Usage,Units", STARTS, ["9", "-"] * 24, ["kwh", "-"] * 24, KWH, "kwh"
        ),
        table("time,value", STARTS, KWH),
    ],
)
def test_the_first_advice_gives_the_right_result(files, text):
    option, value = re.search(r"--([a-z-]+) ([\w,]+)", files.refusal(text)).groups()
    assert (
        files.read(text, **{option.replace("-", "_"): shlex.split(value)[0]})[1].total_kwh == TOTAL
    )


def test_rows_that_differ_by_a_column_are_asked_about_by_its_name(files):
    message = files.refusal(CIRCUITS)
    assert all(part in message for part in ("--where circuit=", "--channel boiler,house"))
    assert files.read(CIRCUITS, channel="boiler,house")[1].total_kwh == TOTAL


def test_summed_repeats_are_not_taken_for_a_register(files):
    text = below(table("time,circuit,kwh", STARTS, "house", KWH), table("", STARTS, "boiler", "0"))
    assert files.read(text, repeats="sum")[1].total_kwh == TOTAL


def test_where_keeps_some_rows_and_accounts_for_the_others(files):
    quality = files.read(CIRCUITS, where="circuit=House")[1]
    assert (quality.total_kwh, quality.used, quality.excluded) == (pytest.approx(DAY.sum()), 48, 48)
    assert files.read(CIRCUITS, where=["circuit=house", "circuit=boiler"])[1].total_kwh == TOTAL


def test_a_total_among_tariff_rows_is_asked_about(files):
    parts = (table("", STARTS, name, kwh) for name, kwh in (("Peak", DAY), ("Off-peak", NIGHT)))
    text = below(table("time,type,kwh", STARTS, "Total usage", KWH), *parts)
    assert "--channel" in files.refusal(text)
    assert files.read(text, channel="Peak,Off-peak")[1].total_kwh == TOTAL


@pytest.mark.parametrize(
    "options",
    [{"channel": "E1"}, {"where": "kind=gas"}, {"where": "time=never"}, {"months_column": "n"}],
)
def test_an_option_without_effect_is_an_error(files, options):
    (option,) = options
    assert f"--{option.replace('_', '-')}" in files.refusal(
        table("time,kwh", STARTS, KWH), **options
    )


def test_a_unit_column_is_not_overruled(files):
    text = table("time,value,unit", STARTS, KWH, "Wh")
    assert "says Wh, but --unit says kWh" in files.refusal(text, unit="kWh")


@pytest.mark.parametrize("habit", ["export rows", "a second section"])
def test_exported_energy_is_a_dated_fact(files, habit):
    assert files.read(SAME_TWO_DAYS[habit])[0].facts.exported_kwh.tolist() == [72, 72]


@pytest.mark.parametrize(
    "text",
    [
        table("time,Einspeisung [kWh]", STARTS, KWH),
        table("time,Consumption (m3)", STARTS, KWH),
        "Natural gas\n" + table("time,kwh", STARTS, KWH),
    ],
)
def test_a_file_of_feed_in_or_gas_has_no_consumption(files, text):
    assert "no readings of consumption" in files.refusal(text)


def test_kwh_in_a_file_named_for_gas_are_asked_about(files):
    path = files.write(table("time,kwh", STARTS, KWH), "gas_2024.csv")
    assert "--value-column 2" in files.refusal(path)
    assert files.read(path, value_column="2")[1].total_kwh == TOTAL


def test_stamps_that_may_be_ends_are_named(files):
    assert "doubtful_stamps" in findings(files.read(table("time,kwh", ENDS[:40], KWH[:40]))[1])


def test_a_header_that_says_utc_is_believed(files):
    kwh = files.kwh(table("time (UTC),kwh", STARTS, KWH), timezone="Europe/Paris")
    assert next(iter(kwh)) == "2024-04-15T02:00"


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
@pytest.mark.parametrize(
    "kind", ["offsets", "ends", "newest ends", "hours", "slots", "ragged slots"]
)
def test_each_hour_keeps_its_place_when_the_clocks_change(files, day, kind):
    first, zone = pd.Timestamp(day) - pd.Timedelta(days=1), "Europe/Madrid"
    edges = pd.date_range(first, first + pd.Timedelta(days=3), freq="h", tz=zone)
    kwh = pd.Series(noise(len(edges) - 1), edges[:-1].tz_localize(None))
    days = kwh.groupby(kwh.index.date)
    rows = [f"{date},{','.join(map(str, values))}" for date, values in days]
    text = {
        "offsets": table("end,kwh", edges[1:].strftime("%FT%T%z"), kwh),
        "ends": table("end,kwh", edges[1:].strftime("%F %T"), kwh),
        "newest ends": table("end,kwh", edges[:0:-1].strftime("%F %T"), kwh[::-1]),
        "hours": table("date,hour,kwh", kwh.index.date, days.cumcount() + 1, kwh),
        "slots": table(
            f"date,{','.join(map(str, range(1, 26)))}",
            [r + "," * (25 - r.count(",")) for r in rows],
        ),
        "ragged slots": table(f"date,{','.join(f'{hour}:00' for hour in range(24))}", rows),
    }[kind]
    zones = [zone, None] if kind == "offsets" else [zone]
    for timezone in zones:
        meters, quality = files.read(text, timezone=timezone)
        expected = kwh.groupby(level=0).sum().reindex(meters.timestamps)
        np.testing.assert_allclose(meters.kwh[0], expected, rtol=1e-6)
        np.testing.assert_allclose(meters.to_interval("1d").kwh[0], days.sum(), rtol=1e-6)
        assert (findings(quality), quality.missing) == ({}, 0)
    if "ends" not in kind and kind != "offsets":
        assert "--timezone" in files.refusal(text)


@pytest.mark.parametrize("ids", [["M1", "M2"], ["70012", "70013"], ["House 1", "House 2"]])
def test_a_column_for_each_meter(files, ids):
    meters = files.read(table(f"time,{','.join(ids)}", STARTS, DAY, NIGHT), unit="kWh")[0]
    assert list(meters.ids) == ids
    np.testing.assert_allclose(meters.kwh, [DAY, NIGHT], rtol=1e-6)


def test_named_columns_are_meters_only_when_asked(files):
    text = table("time,school (kWh),library (kWh)", STARTS, DAY, NIGHT)
    assert "--id-column header" in files.refusal(text)
    assert list(files.read(text, id_column="header")[0].ids) == ["library", "school"]


def test_numbers_under_an_unknown_header_are_the_ids_and_the_address_is_not(files):
    wide = "Lieu,Anlage,2024-01,2024-02\n1 Mill Lane,70012,1,2\n2 Mill Lane,70013,3,4\n"
    labels = files.write(
        "Adresse,Nr,fraud\n2 Mill Lane,70013,1\n1 Mill Lane,70012,0\n", "labels.csv"
    )
    meters = files.read(wide, labels=labels)[0]
    assert (list(meters.ids), list(meters.labels)) == (["70012", "70013"], [0, 1])
    long = table("Anlage,time,kwh", ["'70012"] * 24 + ["'70013"] * 24, STARTS[:24] * 2, KWH)
    assert list(files.read(long)[0].ids) == ["70012", "70013"]


def test_one_monthly_meter_does_not_coarsen_the_daily_ones(files):
    daily = table(
        "id,date,kwh", np.repeat([*"ABC"], 40), stamps("2024-01-01", 40, "D") * 3, noise(120)
    )
    text = below(daily, table("", "M", stamps("2023-11-01", 6, "MS"), "310"))
    for interval in (None, "1d"):
        meters, quality = files.read(text, interval=interval)
        assert (quality.interval, meters.kwh.shape) == ("1d", (4, 40))
        assert (meters.kwh[3, 0], meters.is_estimated.sum(axis=1).tolist()) == (10, [0, 0, 0, 40])


def test_a_workbooks_last_slot_hidden_sheet_and_error_cell(files):
    book = openpyxl.Workbook()
    book.active.append(["meter", "date", *(time(hour) for hour in range(1, 24)), 1])
    book.active.cell(1, 26).number_format = "h:mm"
    book.active.append(["A", "2024-04-15", *KWH[:24]])
    book.active.append(["A", "2024-04-16", "#N/A", *KWH[25:]])
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.worksheets[1]["A2"] = "B"
    book.save(files.folder / "book.xlsx")
    meters, quality = files.read(files.folder / "book.xlsx")
    np.testing.assert_allclose(meters.kwh, [[*KWH[:24], np.nan, *KWH[25:]]], rtol=1e-6)
    assert (quality.garbled, quality.missing, findings(quality)["hidden_files"]) == (1, 0, 1)


def test_files_that_are_passed_over_are_named(files):
    with zipfile.ZipFile(files.write("", "in/more.zip"), "w") as archive:
        archive.writestr("a.csv", table("time,kwh", STARTS, KWH))
        archive.writestr("letter.pdf", "%PDF")
    files.write("{}", "in/b.json")
    (finding,) = files.read(files.folder / "in")[1].findings
    assert [name.rpartition("/")[2] for name in finding.evidence] == ["b.json", "letter.pdf"]


def test_python_takes_one_path_or_a_frame(files):
    long = pd.DataFrame({"meter_id": "007", "timestamp": pd.to_datetime(STARTS), "kwh": KWH})
    wide = long.pivot(index="meter_id", columns="timestamp", values="kwh")
    for given in (str(files.write(long.to_csv())), long, long.set_index("timestamp"), wide):
        meters = read_meters(given)
        assert list(meters.ids) == ["007"]
        np.testing.assert_allclose(meters.kwh, [KWH], rtol=1e-6)


def test_the_next_meters_midnight_does_not_end_this_ones_day(files):
    text = table("id,time,kwh", [*"A" * 23, *"B" * 24], STARTS[1:24] + STARTS[:24], KWH[:47])
    np.testing.assert_allclose(files.read(text)[0].kwh[1], KWH[23:47], rtol=1e-6)
