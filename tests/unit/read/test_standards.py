"""NEM12, NEM13 and Green Button, against their specifications."""

import zipfile

import numpy as np
import pytest

from etd.errors import EtdError
from etd.read.load import check
from tests.unit.read.helpers import findings


def nem12(*channels, configuration="E1"):
    lines = ["100,NEM12,202402010000,A,B"]
    for suffix, value, quality, updated in channels:
        lines.append(f"200,0012345678,{configuration},1,{suffix},N1,9,KWH,60,")
        lines.append(f"300,20240131,{f'{value},' * 24}{quality},,,{updated}000000,")
    return "\n".join([*lines, "900\n"])


@pytest.mark.parametrize(
    ("first", "second", "kwh", "is_estimated"),
    [
        ((1, "E52", 20240130), (2, "A", 20240201), 2, False),
        ((1, "A", 20240201), (2, "F14", 20240205), 2, True),
        ((1, "A", 20240205), (2, "S14", 20240201), 1, False),
        ((1, "A", 20240201), (2, "E52", 20240205), 1, False),
    ],
)
def test_the_later_update_stands_unless_it_is_a_forward_estimate(
    files, first, second, kwh, is_estimated
):
    meters, quality = files.read(nem12(("E1", *first)), nem12(("E1", *second)))
    assert (meters.kwh.tolist(), meters.estimate_mask().all()) == ([[kwh] * 24], is_estimated)
    assert quality.repeated == findings(quality)["replaced"] == 24


def test_generation_and_check_meters_are_not_consumption(files):
    channels = [
        (suffix, value, "A", 20240201)
        for value, suffix in enumerate(["A1", "E1", "B1", "C1", "F1"])
    ]
    meters = files.read(nem12(*channels, configuration="A1E1B1C1F1"))[0]
    assert (meters.kwh.tolist(), meters.facts.exported_kwh.tolist()) == ([[1] * 24], [48])


def test_flags_of_single_intervals_reach_the_meters(files):
    text = nem12(("E1", 1, "V", 20240201)).replace("900", "400,1,20,A,,\n400,21,24,S14,1,\n900")
    meters = files.read(text)[0]
    assert (meters.is_estimated.sum(), meters.facts.quality.tolist()) == (4, ["S"])


def test_a_file_without_its_last_record_is_refused(files):
    assert "no closing 900" in files.refusal(nem12(("E1", 1, "A", 20240201)).removesuffix("900\n"))


def test_an_entry_of_any_name_is_known_by_its_first_record(files):
    with zipfile.ZipFile(files.folder / "data.zip", "w") as archive:
        archive.writestr("NEM12#1#A#B.V01", nem12(("E1", 1, "A", 20240201)))
    assert files.read(files.folder / "data.zip")[1].total_kwh == 24


def test_nem13(files):
    bill = "250,0012345678,1112,1,{},11,9,{},100,{}083000,A,,,200,{}091500,{},,,{},kWh,,\n"
    text = bill.format(11, "E", 20240101, 20240201, "A", 310) + bill.format(
        12, "I", 20240101, 20240201, "A", -62
    )
    text += bill.format(11, "E", 20240201, 20240301, "E64", 290)
    meters = files.read(f"100,NEM13,202404051000,A,B\n{text}900\n")[0]
    assert (meters.kwh.tolist(), meters.is_estimated.tolist()) == ([[310, 290]], [[False, True]])
    assert meters.facts.exported_kwh.sum() == 62


def test_a_record_may_go_on_in_the_next_line(files):
    assert (
        files.read(nem12(("E1", 2, "A", 20240201)).replace("31,2,2,", "31,\n2,2,\n"))[1].total_kwh
        == 48
    )


def test_aemos_examples(real_data):
    """Ten of the 94 have only reactive energy."""
    refusals = []
    for path in (real_data / "nem12").iterdir():
        try:
            assert check(path).garbled == 0
        except EtdError as error:
            refusals.append("no readings of consumption" in str(error))
    assert refusals == [True] * 10


def entry(path, content, related=""):
    links = f'<link rel="self" href="{path}"/><link rel="related" href="{related}"/>'
    return f"<entry>{links}<content>{content}</content></entry>"


def stream(number, reading_type, values, duration=3600):
    """Readings from local midnight on 2 November 2024 in New York."""
    readings = "".join(
        f"<e:IntervalReading><e:timePeriod><e:duration>{duration}</e:duration><e:start>"
        f"{1730520000 + at * duration}</e:start></e:timePeriod><e:value>{value}</e:value>"
        "</e:IntervalReading>"
        for at, value in enumerate(values)
    )
    fields = "".join(f"<e:{name}>{value}</e:{name}>" for name, value in reading_type.items())
    path = f"UsagePoint/7700/MeterReading/{number}"
    return (
        entry(path, "<e:MeterReading/>", f"ReadingType/{number}")
        + entry(f"ReadingType/{number}", f"<e:ReadingType>{fields}</e:ReadingType>")
        + entry(f"{path}/IntervalBlock/1", f"<e:IntervalBlock>{readings}</e:IntervalBlock>")
    )


def test_green_button(files):
    clock = (
        "<e:LocalTimeParameters><e:dstEndRule>B40E2000</e:dstEndRule><e:dstOffset>3600</e:dstOffset>"
        "<e:dstStartRule>360E2000</e:dstStartRule><e:tzOffset>-18000</e:tzOffset></e:LocalTimeParameters>"
    )
    text = (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi">'
        + entry("UsagePoint/7700", "<e:UsagePoint/>")
        + entry("LocalTimeParameters/1", clock)
        + stream(1, {"uom": 72, "flowDirection": 1, "powerOfTenMultiplier": -3}, [500_000] * 49)
        + stream(2, {"uom": 72, "flowDirection": 19}, [100] * 49)
        + stream(3, {"uom": 72, "flowDirection": 1}, [12_000], duration=86_400)
        + stream(4, {"uom": 38}, [900] * 49)
        + "</feed>"
    )
    meters = files.read(files.write(text, "usage.xml"))[0]
    assert (list(meters.ids), meters.start) == (["7700"], np.datetime64("2024-11-02"))
    assert meters.kwh.tolist() == [[0.5] * 25 + [1] + [0.5] * 22]
    assert meters.facts.exported_kwh.tolist() == pytest.approx([2.4, 2.5])
    assert "cut short" in files.refusal(files.write(text[:-9], "usage.xml"))
