import csv
import datetime
import shutil
import subprocess

import pandas as pd
import pytest

from etd.errors import EtdError
from etd.field.meter_ids import KnownMeters
from etd.field.outcomes import read_outcomes, record_visits
from etd.field.spreadsheet import write_spreadsheet
from etd.field.visit_list import PREDICTIONS, is_blank_list, read_filled_list, visit_list
from etd.read.options import ReadOptions

SHOWN_BY_EXCEL = {
    "House7": "House7",
    "007": "7",
    "12345678901234567890": "1.23457E+19",
    "12345678901234567891": "12345678901234500000",
    "=1+1": "'=1+1",
    "3-12": "12-Mar",
    "MAR1": "01-Mar",
    "1E5": "1.00E+05",
    "true": "TRUE",
    "Zähler": "ZÃ¤hler",
    "<script>a&b;c,d</script>": "<script>a&b;c,d</script>",
}


def filled_list(path, ids=("a", "b"), **cells):
    visits = pd.DataFrame({"meter_id": ids, "visit": 1, **dict.fromkeys(PREDICTIONS, 0.5)})
    visits = visits.assign(chosen_by="gain", tariff=0.25, visit_cost=30)
    attributes = pd.DataFrame({"Date": "=2+2"}, index=list(ids))
    write_spreadsheet(visit_list(visits, attributes, "2020-03-01-abcdef"), path, "utf-8-sig")
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table.assign(**{"outcome": "theft", "visit_date": "2020-03-04"} | cells)


def read(table, path, **options):
    table.to_csv(path, index=False)
    return read_filled_list(path, ReadOptions(**options))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "visits.csv"


@pytest.mark.parametrize("saved_as", ["csv", "semicolons", "xlsx"])
def test_ids_match_after_a_spreadsheet_has_changed_them(path, saved_as):
    table = filled_list(path, list(SHOWN_BY_EXCEL), meter_id=list(SHOWN_BY_EXCEL.values()))
    if saved_as == "xlsx":
        path = path.with_suffix(".xlsx")
        table.assign(visit_date=datetime.date(2020, 3, 4), recovered_kwh=12.5).to_excel(path)
    elif saved_as == "semicolons":
        table = table.assign(visit_date="04.03.2020", recovered_kwh="12,5", outcome=" Theft ")
        table.to_csv(path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    else:
        table.assign(recovered_kwh=12.5).to_csv(path, index=False)
    visits = read_filled_list(path)
    assert {visit.meter_id for visit in visits} == set(SHOWN_BY_EXCEL)
    finding = (datetime.date(2020, 3, 4), "theft", 12.5, "", "", "")
    assert {visit.finding for visit in visits} == {finding}
    assert {(visit.chosen_by, visit.probability) for visit in visits} == {("gain", 0.5)}


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_runs_no_formula_and_ids_come_back(path, tmp_path):
    filled_list(path, list(SHOWN_BY_EXCEL)).to_csv(path, index=False, encoding="utf-8-sig")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path, path]
    subprocess.run(command, check=True, capture_output=True)
    saved = pd.read_excel(path.with_suffix(".xlsx"), dtype=str, engine="calamine")
    assert {"7", "'=1+1"} <= set(saved["meter_id"])
    assert set(saved["attribute_Date"]) == {"'=2+2"}
    visits = read_filled_list(path.with_suffix(".xlsx"))
    assert {visit.meter_id for visit in visits} == set(SHOWN_BY_EXCEL)


def test_a_script_reads_ordinary_ids_unchanged(path):
    filled_list(path, ["007", "12345678901234567890"])
    with path.open(encoding="utf-8") as file:
        assert [row["meter_id"] for row in csv.DictReader(file)] == ["007", "12345678901234567890"]


def test_not_visited_takes_a_result_back_and_an_empty_row_does_not(path):
    store = path.with_name("outcomes.json")
    record_visits(store, read(filled_list(path, list("abc")), path))
    outcomes, dates = ["", "Not visited", "no-access"], ["", "", "2020-03-04"]
    corrected = filled_list(path, list("abc"), outcome=outcomes, visit_date=dates)
    assert record_visits(store, read(corrected, path))["corrected"] == 2
    standing = read_outcomes(store).set_index("meter_id")["outcome"]
    assert standing.to_dict() == {"a": "theft", "c": "no access"}


def test_a_list_that_was_not_filled_in_has_no_visits(path):
    assert read(filled_list(path, outcome="", visit_date=""), path) == []


def test_a_list_made_by_hand_needs_three_columns(path):
    path.write_text("Meter ID,Date,Outcome\n'=1+1,2020-03-04,clean\n")
    (visit,) = read_filled_list(path)
    assert (visit.meter_id, visit.chosen_by) == ("=1+1", "unplanned")


@pytest.mark.parametrize("date", ["02/03/2020", "03/02/2020"])
def test_day_and_month_are_told_apart_if_one_order_falls_before_the_plan(path, date):
    assert read(filled_list(path, visit_date=date), path)[0].date == datetime.date(2020, 3, 2)


def test_a_date_that_stays_ambiguous_needs_the_option(path):
    table = filled_list(path, visit_date="04/03/2020")
    with pytest.raises(EtdError, match="--date-order"):
        read(table, path)
    assert read(table, path, date_order="dmy")[0].date == datetime.date(2020, 3, 4)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"outcome": ["theft", "thieft"]}, "line 3: outcome 'thieft' should be 'theft', 'fault'"),
        ({"outcome": ["theft", ""]}, "line 3: .* no outcome"),
        ({"visit_date": ["2020-03-04", ""]}, "line 3: the visit's date is missing"),
        ({"visit_date": "2220-03-04"}, "line 2: .* in the future"),
        ({"recovered_kwh": ["", "lots"]}, "line 3: 'lots'"),
        ({"recovered_kwh": "-5"}, "line 2: recovered_kwh"),
        ({"meter_id": ["a", "other"]}, "line 3: the ticket is for meter b, not other"),
        ({"ticket": "plan=2020"}, "line 2: the ticket is damaged"),
        ({"ticket": "", "meter_id": "1.23457E+19"}, "rounded by a spreadsheet"),
        ({"ticket": "", "meter_id": "a", "outcome": ["theft", "clean"]}, "line 3: .* another"),
    ],
)
def test_a_bad_row_is_named(path, cells, message):
    with pytest.raises(EtdError, match=message):
        read(filled_list(path, **cells), path)


@pytest.mark.parametrize(("listed", "typed"), [("0012", "13"), ("DE12", "DE13"), ("E1", "E2")])
def test_a_row_copied_for_another_meter_is_not_booked_to_the_first(path, listed, typed):
    with pytest.raises(EtdError, match="the ticket is for meter"):
        read(filled_list(path, [listed], meter_id=typed), path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_filled_list_is_not_overwritten(path, encoding):
    table = filled_list(path, ["Zähler"])
    assert is_blank_list(path)
    table.to_csv(path, index=False, encoding=encoding)
    assert not is_blank_list(path)


@pytest.mark.parametrize(("separator", "mark", "kwh"), [(";", ",", 1800), (",", ".", 1.8)])
def test_kwh_have_the_decimal_mark_of_the_rest_of_the_list(path, separator, mark, kwh):
    table = filled_list(
        path, recovered_kwh=["1.800", ""], **dict.fromkeys(PREDICTIONS, f"0{mark}5")
    )
    table.to_csv(path, index=False, sep=separator)
    assert read_filled_list(path)[0].recovered_kwh == kwh


def test_a_ticket_from_an_older_printed_list_is_read(path):
    ticket = "plan=2020-03-01-abcdef&meter_id=a&chosen_by=gain&probability=0.9&missing_kwh=nan"
    (visit,) = read(filled_list(path, ["a"], ticket=ticket), path)
    assert (visit.probability, visit.missing_kwh, visit.tariff) == (0.9, None, None)


def test_a_typed_id_must_be_known_and_gets_its_zeros_back(path):
    known = KnownMeters([path.with_name("meters.csv")])
    known.tables[0].write_text("meter_id\n0012\n0013\n")
    path.write_text("meter_id,date,outcome,Team\n12,2020-03-04,theft,North\n")
    (visit,) = read_filled_list(path, known=known)
    assert (visit.meter_id, visit.crew) == ("0012", "North")
    path.write_text("meter_id,date,outcome\n0012,2020-03-04,theft\n0031,2020-03-04,theft\n")
    with pytest.raises(EtdError, match="line 3: no plan or export knows the meter '0031'"):
        read_filled_list(path, known=known)


def test_a_utilitys_own_outcome_codes_are_mapped(path):
    table = filled_list(path, list("abc"), outcome=["f2", "Fraud", "99"])
    with pytest.raises(EtdError, match=r"line 2: outcome 'f2' .* --code 'f2=theft'"):
        read(table, path)
    visits = read(table, path, code=["F2=theft", "99=no access"])
    assert [visit.outcome for visit in visits] == ["theft", "theft", "no access"]
