"""The inspection team's pages in headless Chromium: on a desk, on a phone and on paper."""

import datetime
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from etd.field.background import InputFiles
from etd.field.outcomes import read_outcomes
from etd.field.plan import plan_files
from etd.field.settings import PlanSettings
from etd.report.visit_page import PlanPages
from tests.integration.field_office import (
    ADDRESSES,
    HOMES,
    IDS,
    LONG_ID,
    ODD_IDS,
    SCRIPT,
    SLOWED,
    etd,
    make_office,
    pdf_pages,
    plan,
    read_list,
    write_export,
)

QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
PHONE = {"width": 390, "height": 844}
CUT_OFF = """() => [...document.querySelectorAll("body :not(svg, svg *, input, textarea, select)")]
  .filter((node) => node.scrollWidth > node.clientWidth + 1 && node.clientWidth
    || node.scrollHeight > node.clientHeight + 1 && getComputedStyle(node).overflow !== "visible"
    || node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return make_office(tmp_path_factory.mktemp("office"))


@pytest.fixture(scope="module")
def week(office):
    """Of the meters that are not slowed, the last has stopped sending readings."""
    kwh = SLOWED.kwh.copy()
    kwh[-1, 40:] = np.nan
    export = write_export(office / "week.csv", kwh)
    plan(office, office / "week", "--visits", 24, "--crews", 2, export=export)
    return office / "week"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)


@pytest.fixture
def page(browser):
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert page.evaluate("window.ran") is None
    assert errors == []
    assert all(re.match(r"file:[^#]*\.html", url) for url in requests)
    page.close()


def open_page(page, folder, name="index.html"):
    page.goto((folder / name).as_uri())


def shown_ids(page):
    return page.locator("#visits tbody a").all_text_contents()


def open_sheet(page, meter_id):
    page.get_by_role("link", name=meter_id, exact=True).click()
    page.locator("#sheets .sheet").wait_for()


def printed(page, paper="A4"):
    return pdf_pages(page.pdf(format=paper))


def test_the_list_is_the_csv_and_sorts_and_searches(page, week):
    visits = read_list(week / "visits.csv")
    open_page(page, week)
    assert shown_ids(page) == visits["meter_id"].tolist()
    assert set(ODD_IDS) <= set(visits["meter_id"])
    chances = visits.set_index("meter_id")["probability"]
    page.get_by_role("button", name="Probability").click()
    assert chances[shown_ids(page)].is_monotonic_decreasing
    page.get_by_role("button", name="Probability").click()
    assert chances[shown_ids(page)].is_monotonic_increasing
    page.get_by_role("searchbox").fill("=1+1")
    assert shown_ids(page) == ["=1+1"]


def test_the_page_states_its_order_and_its_two_totals(page, week):
    summary = json.loads((week / "plan.json").read_text())
    open_page(page, week)
    text = page.locator("main").inner_text()
    assert "numbered by expected gain" in text
    assert f"gain of {summary['expected_gain']:,.0f} is for this list" in text
    assert f"would pay, for a gain of {summary['gain_of_paying_visits']:,.0f}" in text


def test_search_finds_a_phrase_in_one_field_and_ignores_accents(page, week):
    visits = read_list(week / "visits.csv")
    is_suspected = (visits["chosen_by"] == "gain") | (visits["probability"] >= 0.5)
    open_page(page, week)
    for phrase, field, is_wanted in [
        ("mill street 4", "", visits["address"].str.endswith("Street 4")),
        ("Mill Street 1", "", visits["address"].str.endswith("Street 1")),
        ("Mill Str", "", visits["address"].str.contains("Mill")),
        ("ALAMOS", "In address", visits["address"].str.contains("Álamos")),
        ("7", "In meter ids", visits["meter_id"] == "007"),
        ("4567890", "", visits["meter_id"] == LONG_ID),
        ("below", "", visits["meter_id"] == ""),
        (
            "below",
            "In reasons",
            visits["reasons"].str.contains("below") & is_suspected,
        ),
    ]:
        page.locator("#field").select_option(label=field or "In meters, places and patterns")
        page.get_by_role("searchbox").fill(phrase)
        assert shown_ids(page) == visits["meter_id"][is_wanted].tolist(), phrase
    assert 0 < visits["address"].str.endswith("Street 4").sum() < len(visits) / 2


def test_the_filter_and_order_survive_reload_and_back_and_are_named_on_paper(page, week):
    visits = read_list(week / "visits.csv").sort_values("stop")
    wanted = visits["meter_id"][(visits["crew"] == 2) & visits["address"].str.endswith("Street 41")]
    open_page(page, week)
    page.get_by_role("searchbox").fill("Street 41")
    page.locator("#crew").select_option("2")
    assert shown_ids(page) == wanted.tolist() != []
    page.locator("#visits").get_by_role("button", name="Meter").click()
    page.reload()
    assert shown_ids(page) == sorted(wanted)
    open_sheet(page, wanted.iloc[0])
    page.goto("about:blank")
    page.go_back()
    page.go_back()
    assert page.get_by_role("searchbox").input_value() == "Street 41"
    pages = printed(page)
    assert len(pages) == 1 + len(wanted)
    assert all("filter: crew 2, “Street 41”" in " ".join(text.split()) for text in pages)
    assert set(re.findall(r"demo\d+", "".join(pages))) == set(wanted)


def test_a_case_sheet_shows_the_evidence_and_prints_on_one_page(page, week):
    visit = read_list(week / "visits.csv").set_index("meter_id").loc[SCRIPT]
    open_page(page, week)
    open_sheet(page, SCRIPT)
    text = page.locator(".sheet").inner_text()
    low, high = (round(visit[f"missing_kwh_{end}"]) for end in ("low", "high"))
    for fact in (SCRIPT, "=2+2", "Suspected", visit["start_date"], f"{low:,} to {high:,}"):
        assert fact in text
    assert page.locator(".attributes dt").all_text_contents()[:2] == ["Status", "Tariff class"]
    assert " ".join(page.locator(".reasons li").all_text_contents()) == visit["reasons"]
    for line in ("recorded", "expected", "peers", "onset"):
        assert page.locator(f".history path.{line}").bounding_box()["height"] > 20
    assert [len(printed(page, paper)) for paper in ("A4", "Letter")] == [1, 1]


def test_a_household_drawn_by_lot_is_not_shown_as_suspected(page, week):
    open_page(page, week)
    page.get_by_role("searchbox").fill("random check")
    assert len(shown_ids(page)) == 2
    open_sheet(page, shown_ids(page)[0])
    assert "not suspected" in page.locator(".sheet").inner_text()


def test_a_meter_that_needs_a_technician_has_an_address_and_a_sheet(page, week):
    assert ADDRESSES[-1] in read_list(week / "set_apart.csv")["address"].tolist()
    open_page(page, week)
    assert ADDRESSES[-1] in page.locator("#repairs").inner_text()
    page.evaluate("window.print = () => {}")
    page.get_by_role("searchbox").fill(IDS[-1])
    page.get_by_role("button", name="technician's sheets").click()
    assert "Needs a technician" in printed(page)[-1]
    open_sheet(page, IDS[-1])
    text = page.locator(".sheet").inner_text()
    assert "Needs a technician" in text
    assert ADDRESSES[-1] in text


def test_nothing_is_cut_off_or_tiny_on_a_phone_or_on_paper(page, week):
    open_page(
        page,
        week,
        "crew_1.html" if LONG_ID in (week / "crew_1.html").read_text() else "crew_2.html",
    )
    for size in ({"width": 1024, "height": 768}, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate(CUT_OFF) == []
    open_sheet(page, LONG_ID)
    assert page.evaluate(CUT_OFF) == []
    assert page.locator(".history text").first.bounding_box()["height"] >= 12
    (text,) = printed(page)
    for whole in (LONG_ID, ADDRESSES[3]):
        assert "".join(whole.split()) in "".join(text.split())


def test_a_long_printed_list_has_its_headings_on_every_page(page, office):
    plan(office, office / "long", "--visits", 25, "--random-share", 1)
    open_page(page, office / "long")
    pages = [text for text in printed(page) if "What the crew found" not in text]
    assert len(pages) > 1
    assert all("Probability" in text for text in pages if "Mill" in text)


def test_findings_typed_on_a_phone_survive_a_reload_and_are_imported(page, week, tmp_path):
    note, alerts = '=1+1, "cut" seal\nnext line', []
    page.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.accept()))
    page.set_viewport_size(PHONE)
    open_page(page, week)
    open_sheet(page, "=1+1")
    page.get_by_label("theft").check()
    for label, text in {"kWh recovered": "12,5", "Kind of fraud": "shunt", "notes": note}.items():
        page.get_by_label(label).fill(text)
    page.reload()
    assert page.get_by_label("theft").is_checked()
    assert page.get_by_label("notes").input_value() == note
    for name, outcome, kwh in [("007", "clean", ""), (LONG_ID, "theft", "1.800")]:
        page.get_by_role("link", name="All visits").click()
        open_sheet(page, name)
        page.get_by_label(outcome).check()
        page.get_by_label("kWh recovered").fill(kwh)
        page.locator("form").get_by_label("Crew").fill("José")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download findings").click()
    download.value.save_as(tmp_path / "findings.csv")
    assert LONG_ID in alerts[0]  # 1.800 could be either number

    etd("outcomes", tmp_path / "findings.csv", "--store", tmp_path / "store.json")
    found = read_outcomes(tmp_path / "store.json").set_index("meter_id")
    crew = str(read_list(week / "visits.csv").set_index("meter_id")["crew"]["=1+1"])
    columns = ["outcome", "recovered_kwh", "fraud_kind", "note", "crew", "chosen_by"]
    assert found.loc["=1+1", columns].tolist() == ["theft", 12.5, "shunt", note, crew, "gain"]
    assert found.drop("=1+1")[["outcome", "crew"]].to_numpy().tolist() == [["clean", "José"]]
    assert set(found["date"].dt.date) == {datetime.date.today()}

    open_page(page, tmp_path, "store.html")
    assert page.evaluate(CUT_OFF) == []
    assert re.search(r"José\s+chosen by gain", page.locator("main").inner_text())


def test_a_later_plan_offers_the_unsent_findings_of_an_earlier_one(page, office, week, tmp_path):
    plan(office, tmp_path, "--visits", 2)
    open_page(page, week)
    open_sheet(page, "007")
    page.get_by_label("fault").check()
    open_page(page, tmp_path)
    with page.expect_download() as download:
        page.get_by_role("button", name="unsent findings").click()
    assert pd.read_csv(download.value.path())["outcome"].tolist() == ["fault"]
    assert page.locator("#download-others").is_hidden()


def test_a_browser_without_storage_says_so_and_still_downloads(page, week):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 1 }})")
    open_page(page, week)
    open_sheet(page, "007")
    page.get_by_label("fault").check()
    assert "cannot save" in page.locator(".saved").inner_text()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download findings").click()
    assert pd.read_csv(download.value.path())["outcome"].tolist() == ["fault"]


def test_a_tip_off_is_recorded_from_its_sheet_and_its_bill_has_a_page(page, office, week, tmp_path):
    inputs = [office / "model.etd", office / "export.csv", "--plan", week]
    etd("case", *inputs, "--meter", SCRIPT, "--theft-start", "2018-07-30", "-o", tmp_path)
    page.set_viewport_size(PHONE)
    open_page(page, tmp_path)
    assert page.evaluate(CUT_OFF) == []
    _, bill = printed(page)
    assert f"{pd.read_csv(tmp_path / 'back_bill.csv')['amount'].sum():,.2f}" in bill
    page.get_by_label("theft").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download findings").click()
    download.value.save_as(tmp_path / "findings.csv")
    etd("outcomes", tmp_path / "findings.csv", "--store", tmp_path / "store.json")
    (found,) = read_outcomes(tmp_path / "store.json").to_dict("records")
    assert (found["meter_id"], found["chosen_by"], found["tariff"]) == (SCRIPT, "unplanned", 1)


def test_five_thousand_visits_draw_only_the_rows_in_view_and_all_are_searched(page, office):
    settings = PlanSettings(visits=1, tariff=1, visit_cost=0)
    one = plan_files(InputFiles(office / "model.etd", [office / "export.csv"]), settings)
    (name,), ids = one.visits["meter_id"], [f"m{number}" for number in range(5000)]
    many = replace(
        one,
        visits=one.visits.loc[[0] * 5000].assign(meter_id=ids, visit=range(1, 5001)),
        attributes=pd.concat([one.attributes, one.attributes.loc[[name] * 5000].set_axis(ids)]),
        cases=one.cases | dict.fromkeys(ids, one.cases[name]),
    )
    (office / "many.html").write_text(PlanPages(many).whole())
    open_page(page, office, "many.html")
    assert len(shown_ids(page)) == 200
    assert "Show all 5,000" in page.locator(".more").first.inner_text()
    page.get_by_role("searchbox").fill("m4999")
    open_sheet(page, "m4999")


@pytest.mark.parametrize(
    ("kwh", "options", "visits"),
    [
        (SLOWED.kwh[:1], [], 1),
        (SLOWED.kwh[:30], ["--visit-cost", 1e9, "--crews", 2], 0),
        (np.zeros((3, 84)), ["--random-share", 1], 3),
        (SLOWED.kwh[:3, :2], [], 0),
        (SLOWED.kwh[:9, :7], ["--random-share", 1, "--crews", 20], 9),
    ],
)
def test_little_data_still_gives_a_plan(page, office, tmp_path, kwh, options, visits):
    export = write_export(tmp_path / "export.csv", kwh, HOMES.dates[: kwh.shape[1]])
    plan(office, tmp_path / "out", *options, export=export)
    assert len(pd.read_csv(tmp_path / "out/visits.csv")["meter_id"]) == visits
    assert json.loads((tmp_path / "out/plan.json").read_text())["visits"] == visits
    open_page(page, tmp_path / "out")
    assert len(shown_ids(page)) == visits
    for name in shown_ids(page)[:1]:
        open_sheet(page, name)
