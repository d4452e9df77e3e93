"""An inspection team's commands on awkward exports."""

import json
import re
import subprocess
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from etd.errors import EtdError
from etd.field.background import InputFiles
from etd.field.plan import make_plan, plan_files
from etd.field.settings import PlanSettings
from etd.report.visit_files import write_plan
from tests.chunks import Chunks
from tests.integration.field_office import (
    HOMES,
    IDS,
    SCRIPT,
    SLOWED,
    etd,
    make_office,
    model,
    plan,
    read_list,
    write_export,
)

LAST_DAY = HOMES.dates[-1]


@pytest.fixture
def office(tmp_path):
    with chdir(make_office(tmp_path)):
        yield Path()


def listed(folder):
    return set(read_list(f"{folder}/visits.csv")["meter_id"])


def summary(folder):
    return json.loads(Path(folder, "plan.json").read_text())


def fill(folder, path, rows=slice(None), outcome="theft"):
    table = pd.read_csv(f"{folder}/visits.csv", dtype=str)[rows]
    table.assign(outcome=outcome, visit_date=LAST_DAY + 1).to_csv(path, index=False)


def test_nobody_is_called_a_thief_no_cell_is_a_formula_and_a_rerun_gives_the_same_files(office):
    for out in ("first", "second"):
        plan(office, out, "--visits", 30, "--crews", 2)
    assert not re.search("thie[fv]", Path("first/index.html").read_text(), re.IGNORECASE)
    visits = pd.read_csv("first/visits.csv", dtype=str)
    assert set(visits[SCRIPT]) == {"'=2+2"}
    assert {"'=1+1", "007"} <= set(visits["meter_id"])
    for path in Path("first").iterdir():
        assert Path("second", path.name).read_bytes() == path.read_bytes()
        assert "synthetic" not in path.read_text().lower()


def test_chunks_do_not_change_the_plan():
    settings = PlanSettings(visits=25, tariff=1, visit_cost=1)
    whole, chunked = (make_plan(model(), Chunks(SLOWED, size), settings) for size in (200, 25))
    assert whole.summary == chunked.summary
    pd.testing.assert_frame_equal(whole.visits, chunked.visits)
    np.testing.assert_equal(*([vars(each) for each in p.cases.values()] for p in (whole, chunked)))
    name = whole.visits["meter_id"][0]
    np.testing.assert_array_equal(whole.cases[name].recorded, SLOWED.kwh[HOMES.ids == name][0])


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        *(("--visits", 0), ("--tariff", "nan"), ("--visit-cost", -1), ("--random-share", 10)),
        *(("--crews", 0), ("--min-probability", 50)),
    ],
)
def test_a_bad_setting_is_named(office, flag, value):
    result = plan(office, "out", flag, value)
    assert result.exit_code == 2
    assert f"Invalid value for {flag}" in result.output


def test_a_feeder_map_alone_is_refused(office):
    with pytest.raises(EtdError, match="needs both"):
        plan(office, "out", "--feeder-map", "export.csv")


def test_synthetic_data_is_marked_in_every_file(office):
    silent = np.where(np.arange(84) < 40, HOMES.kwh[3], np.nan)
    export = write_export(Path("few.csv"), np.vstack([SLOWED.kwh[:3], silent]))
    settings = PlanSettings(visits=3, tariff=1, visit_cost=0, crews=2, random_share=0)
    made = plan_files(InputFiles(Path("model.etd"), [export]), settings, is_synthetic=True)
    write_plan(made, Path("out"))
    for path in Path("out").iterdir():
        assert "synthetic" in path.read_text().lower()


def test_issued_visits_stay_off_later_lists_until_they_have_a_result_or_lapse(office):
    early = write_export(Path("early.csv"), SLOWED.kwh[:, :77], HOMES.dates[:77])
    plan(office, "first", "--visits", 6, "--random-share", 0, export=early)
    for _ in range(2):
        assert etd("issue", "first").exit_code == 0
    plan(office, "second", "--visits", 200, "--random-share", 1)
    assert listed("second") == set(IDS) - listed("first")
    assert summary("second")["pending"] == 6
    fill("first", "closed.csv", slice(2), "no access")
    assert json.loads(etd("outcomes", "closed.csv", "--json").stdout)["pending"] == 4
    for days, pending in [(8, 4), (7, 0)]:
        plan(office, "third", "--lapse-days", days)
        assert summary("third")["pending"] == pending


@pytest.mark.parametrize("text", ["Meter ID,why\n7,dialysis\nDEMO005,\nx9,\n", "7\ndemo005\nx9\n"])
def test_meters_to_leave_out_get_no_visit_even_by_lot(office, text):
    Path("never.csv").write_text(text)
    result = plan(office, "out", "--visits", 200, "--random-share", 1, "--leave-out", "never.csv")
    assert set(IDS) - listed("out") == {"007", "demo005"}
    assert "match no meter: x9" in result.stderr


@pytest.mark.parametrize("meters", [1, 200])
def test_a_stamp_a_year_ahead_does_not_end_the_rest(office, meters):
    plan(office, "first", "--visits", 5)
    fill("first", "filled.csv")
    etd("outcomes", "filled.csv")
    stray = np.where(np.arange(200) >= 200 - meters, 5, np.nan)[:, None]
    dates = np.append(HOMES.dates, LAST_DAY + 365)
    plan(office, "second", export=write_export("stray.csv", np.hstack([SLOWED.kwh, stray]), dates))
    assert summary("second")["inspected_lately"] == 5
    assert summary("second")["last_reading"] == str(LAST_DAY)


def test_an_inspection_with_no_result_is_no_inspection():
    dates = np.where(np.arange(200) < 2, LAST_DAY + 1, np.datetime64("NaT"))
    labels = np.where(np.arange(200) == 0, 1, np.nan)
    meters = SLOWED.from_array(
        HOMES.ids, HOMES.start, HOMES.interval, SLOWED.kwh, labels, None, dates
    )
    made = make_plan(model(), Chunks(meters), PlanSettings(visits=30, tariff=1, visit_cost=0))
    assert set(HOMES.ids[:2]) & set(made.visits["meter_id"]) == {HOMES.ids[1]}


def test_events_and_estimates_reach_the_case():
    name, day = HOMES.ids[0], HOMES.dates[56]
    stamps = np.array([day - 400, day, day], "M8[s]") + np.array([0, 60, 120])
    meters = replace(
        SLOWED,
        events=pd.DataFrame({"meter_id": name, "timestamp": stamps, "event": "cover_open"}),
        is_estimated=np.broadcast_to(np.arange(84) == 10, SLOWED.kwh.shape),
        attributes=pd.DataFrame({"move_in": [str(day - 30)] * 200, "solar": "no"}),
    )
    case = make_plan(
        model(), Chunks(meters), PlanSettings(visits=30, tariff=1, visit_cost=0)
    ).cases[name]
    assert case.events == {"move in": [str(day - 30)], "cover open": [str(day)]}
    assert np.flatnonzero(case.is_estimated).tolist() == [10]


def test_each_meters_own_tariff_and_cost_decide_its_gain(office):
    export = write_export("own.csv", price=[np.nan, 3] + [0.5] * 198, travel=[2, 1] * 100)
    plan(office, "out", "--tariff-column", "Price", "--visit-cost-column", "travel", export=export)
    visits = read_list("out/visits.csv")
    value = visits["probability"] * visits["missing_kwh"] * visits["price"].fillna(1)
    assert set(visits["price"].fillna(1)) == {0.5, 1, 3}
    np.testing.assert_allclose(visits["expected_gain"], value - visits["travel"], atol=0.1)
    assert summary("out")["cost"] == visits["travel"].sum()


def test_a_crew_gets_its_own_households_in_order_and_an_earlier_plans_crews_go(office):
    plan(office, "out", "--crews", 3)
    plan(office, "out", "--crews", 2, "--visits", 200, "--random-share", 1)
    assert not list(Path("out").glob("crew_3*"))
    visits = read_list("out/visits.csv")
    assert visits.groupby(visits["latitude"] > 51)["crew"].nunique().tolist() == [1, 1]
    own = visits[visits["crew"] == 1].sort_values("stop")
    stops = json.loads(Path("out/crew_1.geojson").read_text())["features"]
    assert [stop["properties"]["meter_id"] for stop in stops] == own["meter_id"].tolist()
    points = [stop["geometry"]["coordinates"] for stop in stops]
    np.testing.assert_allclose(points, own[["longitude", "latitude"]])
    on_page = set(re.findall(r"demo\d+", Path("out/crew_1.html").read_text()))
    assert on_page == set(own["meter_id"]) & set(HOMES.ids)


def test_a_mistyped_meter_is_refused_by_name_and_nothing_is_recorded(office):
    plan(office, "week", "--visits", 3)
    Path("typed.csv").write_text(
        "meter_id,date,outcome\ndemo150,2018-09-01,theft\ndemo1500,2018-09-01,theft\n"
    )
    with pytest.raises(EtdError, match="line 3: no plan or export knows the meter 'demo1500'"):
        etd("outcomes", "typed.csv")
    assert not Path("outcomes.json").exists()
    Path("new.csv").write_text("meter_id\ndemo1500\n")
    assert "2 new" in etd("outcomes", "typed.csv", "--known-meters", "new.csv").output


def test_no_command_replaces_findings_or_edits(office):
    plan(office, "week", "--crews", 2)
    fill("week", "week/filled.csv")
    for _ in range(2):
        etd("outcomes", "week/filled.csv", "--history", "history.csv")
    for name, old, new in [
        ("history.csv", "theft", "clean"),
        ("week/visits.csv", ",,1,1,", ",,2,1,"),
    ]:
        Path(name).write_text(Path(name).read_text().replace(old, new, 1))
    Path("notes").mkdir()
    for name in ("visits.csv", "feeder_suspects.csv"):
        fill("week", f"notes/{name}")
    before = {path: path.read_bytes() for path in office.rglob("*") if path.is_file()}
    network = ["--feeder-map", "export.csv", "--transformers", "export.csv"]
    commands = [
        ["outcomes", "--history", "week/filled.csv"],
        ["outcomes", "--history", "history.csv"],
        ["outcomes", "--page", "week/index.html"],
        ["case", "model.etd", "export.csv", "--meter", "007", "-o", "week"],
        ["feeders", "export.csv", *network, "-o", "notes"],
    ]
    for command in commands:
        with pytest.raises(EtdError, match="will not replace it"):
            etd(*command)
    for out in ("week", "notes"):
        with pytest.raises(EtdError, match=r"visits\.csv: .* will not replace it"):
            plan(office, out)
    with pytest.raises(EtdError, match="lies in the input folder"):
        plan(office, "notes/week", export="notes")
    assert before == {path: path.read_bytes() for path in office.rglob("*") if path.is_file()}


def test_nothing_that_the_commands_write_about_households_reaches_git(office):
    plan(office, "plans/week", "--crews", 2)
    fill("plans/week", "plans/week/filled.csv")
    etd("issue", "plans/week")
    etd("outcomes", "plans/week/filled.csv", "--history", "history.csv")
    etd("case", "model.etd", "export.csv", "--meter", "7", "--theft-start", "2018-07-30", "-o", ".")
    staged = subprocess.check_output("git init -q && git add -A && git ls-files", shell=True)
    assert {name for name in staged.split() if name[:1] != b"."} == {b"export.csv", b"model.etd"}


def test_any_meter_has_a_sheet_that_says_why_it_is_or_is_not_listed(office):
    def case(name, *options):
        return etd(
            "case", "model.etd", "export.csv", "--meter", name, "-o", "case", *options
        ).output

    assert re.search(r"ranks \d+ among the 200 meters", case("demo150"))
    assert "Give --tariff" in case("007", "--theft-start", "2018-07-30")
    plan(office, "week", "--random-share", 0, "--tariff", 0.5)
    assert "not on the list, because its probability" in case(
        pd.read_csv("week/meters.csv").sort_values("probability")["meter_id"].iloc[0]
    )
    assert "not on the list, because its probability" in Path("case/index.html").read_text()
    assert "it is on the list" in case("007")
    with pytest.raises(EtdError, match="no meter 'demo1500'"):
        case("demo1500")

    case("007", "--theft-start", "2018-07-30")
    assert "Draft" in Path("case/index.html").read_text()
    Path("found.csv").write_text("meter_id,date,outcome\n007,2018-08-20,theft\n")
    etd("outcomes", "found.csv")
    assert "confirm when it began" in case("007")
    assert "from 2018-07-30 to 2018-08-19" in case("007", "--theft-start", "2018-07-30")
    assert "Draft" not in Path("case/index.html").read_text()
    bill, stolen_kwh = pd.read_csv("case/back_bill.csv"), 0.7 * HOMES.kwh[1, 56:77].sum()
    assert bill["missing_kwh"].sum() == pytest.approx(stolen_kwh, rel=0.25)
    assert bill["amount"].sum() == pytest.approx(bill["missing_kwh"].sum() * 0.5, abs=0.02)


def test_a_short_history_and_few_peers_are_said_by_the_command_and_the_sheet(office):
    export = write_export("few.csv", SLOWED.kwh[:9, -10:], HOMES.dates[-10:])
    warned = plan(office, "out", export=export).stderr
    assert "about 10 days" in warned
    assert "only 9" in warned
    sheet = Path("out/index.html").read_text().partition('<template id="sheet">')[2]
    assert all(caution in sheet for caution in summary("out")["cautions"])
