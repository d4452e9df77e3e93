"""Each layout against readings worked out by hand."""

import numpy as np
import pytest

from tests.unit.read.helpers import findings, noise, stamps, table

NAN = np.nan
THREE = {"2024-01-31T00:00": 0.5, "2024-01-31T01:00": 0.0, "2024-01-31T02:00": 1.25}
VALUES = [0.5, 0, 1.25]


def hours(spelling):
    return stamps("2024-01-31", 3, "h", spelling)


@pytest.mark.parametrize(
    "text",
    [
        table("meter_id,timestamp,kwh", "007", hours("%F %T"), VALUES),
        table("Date,Time,Usage (kWh)", "31/01/2024", hours("%H:%M"), VALUES),
        table("Date,Time,kWh", "Jan 31 2024", hours("%I:%M %p"), VALUES),
        table("date,hour,kwh", "2024-01-31", [0, 1, 2], VALUES),
        table("year,month,day,hour,kwh", "2024", "1", "31", [0, 1, 2], VALUES),
        table("date,time,kwh", "20240131", ["0:00-1:00", "1:00-2:00", "2:00-3:00"], VALUES),
        table("DateTime,Wh", hours("%m/%d/%Y %I:%M:%S %p"), [500, 0, 1250]),
        table("time,power_W", hours("%d.%m.%Y %H:%M"), [500, 0, 1250]),
        table("time,kwh", hours("%Y%m%d%H%M"), VALUES),
        table("time,kwh", [1706659200, 1706662800, 1706666400], VALUES),
        table("time,kwh", [45322, 45322.0416667, 45322.0833333], VALUES),
        table(
            "time,kwh", ["2024-01-31 00:00:02", "2024-01-31 00:59:58", "2024-01-31 02:00"], VALUES
        ),
        table("interval_end,kwh", stamps("2024-01-31 01:00", 3, "h"), VALUES),
        table("start,end,kwh", hours("%F %T"), stamps("2024-01-31 01:00", 3, "h"), VALUES),
        table("time,value,unit", hours("%F %T"), [0.5, 0, 1250], ["kWh", "kWh", "Wh"]),
        table("time,import_kwh,export_kwh,kvarh", hours("%F %T"), VALUES, "9", "9"),
        table("Date_Time,AC_kW,Usage_kW,AC_Dr_kW,AC_DR_kW", hours("%F %T"), "9", VALUES, "9", "9"),
        table("id,time,Usage (K Wh)", [1, 2, 3], hours("%F %T"), VALUES),
        table(",time,kwh", [0, 1, 2], hours("%F %T"), VALUES),
        "id,date,00:00,01:00,02:00\nA,2024-01-31,0.5,0,1.25\n",
        "id,date,00:00 - 01:00,01:00 - 02:00,02:00 - 03:00\nA,31/Jan/2024,0.5,0,1.25\n",
        "id,2024-01-31 02:00,2024-01-31 00:00,2024-01-31 01:00\nA,1.25,0.5,0\n",
    ],
)
def test_three_hours_in_any_spelling(files, text):
    assert files.kwh(text) == THREE


@pytest.mark.parametrize(
    "slots",
    [
        [f"{hour}:00" for hour in range(1, 25)],
        [f"{hour % 24:02}:00" for hour in range(1, 25)],
        [f"hh_{hour}" for hour in range(24)],
        [str(hour) for hour in range(1, 25)],
    ],
)
def test_slots_by_their_end_or_number(files, slots):
    values = noise(24)
    text = f"meter,day,{','.join(slots)}\nA,2024-01-31,{','.join(map(str, values))}\n"
    meters = files.read(text)[0]
    assert meters.start == np.datetime64("2024-01-31")
    np.testing.assert_allclose(meters.kwh[0], values, rtol=1e-6)


def test_file_without_ids_is_named_after_itself(files):
    house = files.write(table("Date_Time,Usage_kW", hours("%F %T"), VALUES), "House7.csv")
    assert list(files.read(house)[0].ids) == ["House7"]


def test_dates_sorted_as_text_become_a_true_calendar(files):
    meters, quality = files.read(
        "CONS_NO,FLAG,zone,2014/1/1,2014/1/10,2014/1/2,2014/1/3\n"
        "B,1,north,1,10,,0\n007,0,south,5,,6,7\nC,0,,,,,\n"
    )
    assert list(meters.ids) == ["007", "B", "C"]
    np.testing.assert_array_equal(meters.kwh[1], [1, NAN, 0, *[NAN] * 6, 10])
    assert np.isnan(meters.kwh[2]).all()
    assert list(meters.labels) == [0, 1, 0]
    assert meters.attributes.zone.fillna("?").tolist() == ["south", "north", "?"]
    assert (quality.rows, quality.used, quality.missing, quality.interval) == (12, 6, 6, "1d")


@pytest.mark.parametrize(
    "months",
    [
        "2024-01,2024-02,2024-03",
        "Jan 2024,Feb 2024,Mar 2024",
        "202401,202402,202403",
        "kwh_2024_01,kwh_2024_02,kwh_2024_03",
        "2024-01-31,2024-02-29,2024-03-31",
    ],
)
def test_a_column_for_each_month(files, months):
    kwh = files.kwh(f"meter_id,{months}\nA,310,290,300\n")
    assert kwh == {"2024-01-01T00:00": 310, "2024-02-01T00:00": 290, "2024-03-01T00:00": 300}


def test_months_count_back_from_each_inspection(files):
    meters = files.read(
        "index,2_anterior,1_anterior,zona,fecha_inspeccion,target\n"
        "1,10,20,z,2018-03-15,1\n2,30,40,z,2018-04-01,0\n"
    )[0]
    assert (meters.start, meters.is_monthly) == (np.datetime64("2018-01"), True)
    np.testing.assert_array_equal(meters.kwh, [[10, 20, NAN], [NAN, 30, 40]])
    assert meters.inspected_on.astype(str).tolist() == ["2018-03-15", "2018-04-01"]
    assert list(meters.attributes) == ["zona"]


def nem12(*channels):
    lines = ["100,NEM12,202402010000,A,B"]
    for suffix, unit, value, quality in channels:
        lines.append(f"200,0012345678,E1B1,1,{suffix},N1,9,{unit},30,")
        lines.append(f"300,20240131,{f'{value},' * 48}{quality},,,20240201000000,")
    return "\n".join([*lines, "900\n"])


def test_nem12_adds_consumption_channels_and_keeps_the_rest_apart(files):
    text = nem12(
        ("E1", "KWH", 0.5, "A"),
        ("E2", "WH", 250, "A"),
        ("B1", "KWH", 9, "A"),
        ("Q1", "KVARH", 9, "A"),
    )
    meters, quality = files.read(text)
    assert list(meters.ids) == ["0012345678"]
    assert meters.kwh.tolist() == [[0.75] * 48]
    assert (quality.used, quality.excluded) == (96, 96)
    assert files.read(text, channel="B1")[0].kwh.tolist() == [[9] * 48]


def test_nem12_null_quality_is_a_gap_and_market_time_becomes_local(files):
    text = nem12(("E1", "KWH", 0, "V")).replace("900", "400,1,46,N,,\n400,47,48,A,,\n900")
    assert list(files.kwh(text)) == ["2024-01-31T23:00", "2024-01-31T23:30"]
    assert next(iter(files.kwh(text, timezone="Australia/Sydney"))) == "2024-02-01T00:00"


def test_nem12_saved_by_a_spreadsheet(files):
    text = "Usage report\n\n" + nem12(("E1", "KWH", 0.5, "A")).replace(",", ";").replace(".", ",")
    assert files.read(text)[0].kwh.tolist() == [[0.5] * 48]


def test_ids_saved_as_decimals_still_match(files):
    meters = files.read("meter_id,2024-01,2024-02\n11.0,1,2\n1.10,3,4\n", "id,label\n11,1\n")[0]
    assert (list(meters.ids), meters.labels[1]) == (["1.10", "11"], 1)


def test_nem12_record_of_the_wrong_length_is_named(files):
    assert "line 3" in files.refusal(nem12(("E1", "KWH", 0.5, "A")).replace("0.5,", "", 3))


@pytest.mark.parametrize("event", ["400,1,49,N,,", "400,0,4,N,,", "400,9,4,N,,", "400,x"])
def test_nem12_event_outside_its_day_is_named(files, event):
    text = nem12(("E1", "KWH", 0.5, "V")).replace("900", f"{event}\n900")
    assert "line 4: not a valid 400 record" in files.refusal(text)


def test_labels_and_attributes_beside_readings(files):
    text = table(
        "meter_id,timestamp,kwh,label,tariff,weather",
        [*"AABB"],
        hours("%F %T")[:2] * 2,
        noise(4),
        [1, 1, 0, 0],
        ["home", "home", "shop", "shop"],
        ["sun", "rain", "sun", "rain"],
    )
    meters = files.read(text)[0]
    assert list(meters.labels) == [1, 0]
    assert meters.attributes.to_dict("list") == {"tariff": ["home", "shop"]}


def test_labels_and_attributes_in_files_of_their_own(files):
    for house in ("House1", "House2", "House3"):
        files.write(table("Date_Time,Usage_kW", hours("%F %T"), VALUES), f"all/{house}.csv")
    files.write("Website Name,Rooms,Postcode\nHouse 1,7,0123\nHouse 9,5,4567\n", "all/Metadata.csv")
    labels = "meter_id;inspected on;theft\nHouse1;2024-02-01;yes\nHouse2;2024-02-01;yes\n"
    labels = files.write(labels + "House2;2024-03-01;no\n", "labels.csv")
    meters, quality = files.read(files.folder / "all", labels=labels)
    np.testing.assert_array_equal(meters.labels, [1, 1, NAN])
    assert meters.inspected_on.astype(str).tolist() == ["2024-02-01", "2024-02-01", "NaT"]
    assert meters.inspections.label.tolist() == [1, 1, 0]
    assert meters.attributes.iloc[0].to_dict() == {"Postcode": "0123", "Rooms": 7}
    assert findings(quality) == {"unmatched_ids": 1, "unlabelled_meters": 1, "label_conflicts": 1}


def test_options_name_columns(files):
    text = table("Anlage,wann,a,b,ertappt", "7", hours("%F %T"), "9", VALUES, "1")
    options = {"id_column": "anlage", "value_column": "4", "label_column": "ertappt", "unit": "kWh"}
    meters = files.read(text, **options)[0]
    assert (list(meters.ids), list(meters.labels), list(meters.kwh[0, :3])) == (["7"], [1], VALUES)
    assert "'caught'" in files.refusal(text, **options | {"label_column": "caught"})
