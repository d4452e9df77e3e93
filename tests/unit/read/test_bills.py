"""Bills, dated facts, accounts, events and inspections."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etd.read.load import ingest, open_meters, read_meters
from etd.read.options import ReadOptions
from tests.unit.read.conftest import Files
from tests.unit.read.helpers import assert_same, findings, noise, stamps, table

FIRSTS = stamps("2023-01-01", 7, "MS", "%F")
DAILY = table(
    "meter_id,date,kwh", np.repeat([*"ABC"], 9), stamps("2024-01-01", 9, "D") * 3, noise(27)
)
INVOICES = """\
client,invoice_date,counter_number,reading_remark,zone,level_1,level_2,old_index,new_index,months,fuel
A,2023-03-01,71,6,north,500,90,1000,1590,2,ELEC
A,2023-03-01,90,6,north,77,0,0,77,2,GAZ
A,2023-05-01,71,9,north,600,10,1500,2110,2,ELEC
A,2023-08-01,72,6,north,310,0,0,310,1,ELEC
B,2023-02-01,71,6,south,0,0,800,700,1,ELEC
"""


def test_bills_of_some_months_with_tiers_registers_and_codes(files):
    meters, quality = files.read(INVOICES, unit="kWh")
    np.testing.assert_allclose(meters.kwh[0], [310, 280, 310, 300, np.nan, np.nan, 310])
    assert (quality.excluded, meters.attributes.zone.tolist()) == (2, ["north", "south"])
    facts = meters.facts
    assert "zone" not in facts
    assert facts.reading_remark.tolist() == ["6", "9", "6", "6"]
    assert facts.level_2.tolist() == [90, 10, 0, 0]
    np.testing.assert_array_equal(facts.register_gap_kwh, [np.nan, -90, np.nan, np.nan])
    np.testing.assert_array_equal(facts.is_exchange, [np.nan, np.nan, 1, np.nan])
    assert facts.register_fall_kwh.tolist() == [0, 0, 0, 100]


def test_old_and_new_readings_alone_give_the_energy(files):
    text = table(
        "account,from,to,previous reading,current reading,multiplier",
        "A", FIRSTS[:3], FIRSTS[1:4], [99_900, 55, 195], [55, 195, 100], "2",
    )  # fmt: skip
    meters, quality = files.read(text, unit="kWh")
    assert (meters.kwh.tolist(), findings(quality)) == ([[310, 280]], {"register_falls": 1})
    assert meters.facts.register_fall_kwh.tolist() == [0, 0, 190]


@pytest.mark.parametrize("cancellation", ["-300,C", "300,cancelled"])
def test_a_cancelled_bill_gives_way_to_its_reissue(files, cancellation):
    rows = ["300,E", cancellation, "120,A"]
    text = table("id,from,to,kwh,read_type", "A", "2024-01-01", "2024-01-31", rows)
    meters, quality = files.read(text)
    assert (meters.kwh.tolist(), meters.is_estimated, quality.repeated) == ([[120]], None, 2)


@pytest.mark.parametrize("kind", ["register", "bills"])
@pytest.mark.parametrize("estimates", [[100, 100], [900, 900]])
def test_an_actual_read_corrects_the_estimates_before_it(files, kind, estimates):
    kwh, types = [310, *estimates, 890 - sum(estimates), 310, 50], [*"AEEAAE"]
    if kind == "register":
        text = table(
            "id,date,register_kwh,read_type", "A", FIRSTS, np.cumsum([4000, *kwh]), ["A", *types]
        )
    else:
        text = table("id,from,to,kwh,read_type", "A", FIRSTS[:-1], FIRSTS[1:], kwh, types)
    meters, quality = files.read(text)
    np.testing.assert_allclose(meters.kwh, [[310, 280, 310, 300, 310, 50]])
    assert meters.is_estimated.tolist() == [[read == "E" for read in types]]
    assert "register_falls" not in findings(quality)


def test_a_register_that_is_wound_back_is_evidence_and_an_exchange_is_not(files):
    wound, exchanged = (
        [5000, 5400, 5100, 5500, 5200, 5600, 6000],
        [9000, 9300, 9600, 150, 450, 750, 1050],
    )
    text = table("id,date,register_kwh", [*"A" * 7, *"B" * 7], FIRSTS * 2, wound + exchanged)
    meters = files.read(text)[0]
    assert np.nansum(meters.kwh, axis=1).tolist() == [1600, 1500]
    falls = meters.facts.dropna(subset="register_fall_kwh")
    assert falls.meter_id.tolist() == ["A", "A"]
    assert (falls.date.astype(str).tolist(), falls.register_fall_kwh.sum()) == (FIRSTS[2:5:2], 600)
    assert meters.facts.meter_id[meters.facts.is_exchange == 1].tolist() == ["B"]


def test_a_bill_after_the_cut_hides_the_months_that_it_reaches_back_to(files):
    text = table(
        "id,bill_date,kwh", "A", ["2023-01-15", "2023-04-15", "2023-07-15"], [900, 900, 9100]
    )
    cut = files.read(text)[0].before(np.datetime64("2023-07-01"))
    assert np.nanmax(cut.kwh) < 320


def test_a_code_beside_fine_readings_is_kept_for_each_day(files):
    flags = ["ok"] * 30 + ["tamper"] + ["ok"] * 17
    text = table(
        "id,time,kwh,flag,street", "A", stamps("2024-01-01", 48, "h"), noise(48), flags, "x"
    )
    facts = files.read(text)[0].facts
    assert (list(facts), facts.flag.tolist()) == (
        ["meter_id", "date", "flag"],
        ["ok", "ok", "tamper"],
    )


def test_a_customer_table_may_lie_beside_the_exports(files):
    files.write(DAILY, "in/readings.csv")
    header = "Meter ID,Lat,Long,Account status,Status date,Moved in,solar_kw,contracted kW\n"
    rows = "A,51.5,-0.1,Cut off,31/01/2024,,0,6\nB,51.6,-0.2,X9,,02/03/2023,3,6\n"
    files.write(header + rows + "C,51.7,-0.3,Active,,13/03/2023,0,9\n", "in/customers.csv")
    meters, quality = files.read(files.folder / "in")
    assert meters.attributes.loc[0, ["latitude", "status", "status_date"]].tolist() == [
        51.5,
        "disconnected",
        "2024-01-31",
    ]
    assert (meters.attributes.move_in[1], findings(quality)) == ("2023-03-02", {"unknown_codes": 1})
    assert files.read(files.folder / "in", code="X9=vacant")[0].attributes.status[1] == "vacant"


def test_events_are_named_mapped_and_sorted(files):
    log = "device,when,alarm\nB,2024-01-03 10:00,Cover Opened\n"
    log += "A,2024-01-04 09:00,17\nA,2024-01-02 08:00,odd\n"
    meters, quality = files.read(DAILY, events=files.write(log, "log.csv"), code={"17": "magnet"})
    assert meters.events.astype(str).values.tolist() == [
        ["A", "2024-01-02 08:00:00", "odd"],
        ["A", "2024-01-04 09:00:00", "magnet"],
        ["B", "2024-01-03 10:00:00", "cover_open"],
    ]
    assert findings(quality) == {"unknown_codes": 1}


@pytest.mark.parametrize("date", ["inspected_on", "date"])
def test_every_inspection_with_a_result_is_kept_and_its_columns_are_no_attributes(files, date):
    rows = (
        "A,2024-01-03,F2,7,900\nA,2024-01-08,ok,7,0\nB,2024-01-05,no access,8,0\nC,2024-01-06,,8,\n"
    )
    labels = files.write(f"meter_id,{date},outcome_code,team,back_billed_kwh\n{rows}", "visits.csv")
    assert "--code 'F2=NAME'" in files.refusal(DAILY, labels=labels)
    for meters in (
        files.read(DAILY, labels=labels, code="F2=theft")[0],
        files.read(DAILY, labels, code="F2=theft")[0],
    ):
        assert meters.inspections.label.tolist() == [1, 0]
        assert meters.inspected_on.astype(str).tolist() == ["2024-01-03", "NaT", "NaT"]
        assert meters.attributes.empty


@settings(max_examples=6)
@given(part_rows=st.integers(1, 40), max_cells=st.integers(1, 30), shards=st.integers(1, 4))
def test_a_dataset_serves_everything_in_any_chunks(tmp_path_factory, part_rows, max_cells, shards):
    files = Files(tmp_path_factory.mktemp("chunks"))
    raw = files.write(INVOICES.replace("reading_remark", "read_type").replace(",9,", ",E,"))
    options = ReadOptions(
        unit="kWh",
        labels=files.write(
            "id,visited,label\nA,2023-04-01,1\nA,2023-06-01,0\nB,,0\n", "labels.csv"
        ),
        events=files.write("id,time,event\nB,2023-01-05 10:00,magnet\n", "events.csv"),
    )
    whole, out, again = (
        read_meters(raw, options),
        files.folder / "a.parquet",
        files.folder / "b.parquet",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("etd.read.collect.sorter.PART_ROWS", part_rows + 20)
        ingest(raw, out, options)
        ingest(out, again)
    assert pd.read_parquet(out).is_estimated.sum() == 2
    for dataset in (out, again):
        with open_meters(dataset) as source:
            chunks = [c for n in range(shards) for c in source.chunks(max_cells, (n, shards))]
        assert_same(type(whole).concat(chunks), whole)


def test_a_bill_with_one_date_has_its_energy_and_length_once(files):
    dates = ["2023-01-15", "2023-02-15", "2023-03-15"]
    text = table(
        "id,date,old_index,new_index,kwh", "A", dates, [0, 10, 30], [10, 30, 60], [10, 20, 30]
    )
    facts = files.read(text)[0].facts
    assert (facts.kwh.tolist(), facts.days.tolist()) == ([10, 20, 30], [30, 31, 28])


def test_an_attribute_that_changes_after_an_inspection_does_not_show_before_it(files):
    ids = np.repeat([f"M{n:03}" for n in range(140)], 3)
    plans = ["home"] * 419 + ["prepaid"]
    meters = files.read(table("id,date,kwh,plan", ids, FIRSTS[:3] * 140, noise(420), plans))[0]
    assert meters.attributes.plan.iloc[-1] == "prepaid"
    assert set(meters.before(np.datetime64(FIRSTS[2])).attributes.plan) == {"home"}


def test_an_accounts_status_is_not_that_of_its_readings(files):
    readings = table("id,date,kwh,status", "A", FIRSTS[:3], noise(3), ["ok", "late", "ok"])
    meters = files.read(readings, "id,status\nA,disconnected\n")[0]
    assert meters.before(np.datetime64(FIRSTS[2])).attributes.status.tolist() == ["disconnected"]
