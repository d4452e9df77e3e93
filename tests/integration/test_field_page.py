"""`etd plan` on awkward exports, and its page in headless Chromium."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.datasets.demo import demo_homes
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.plan import make_plan
from etd.field.settings import PlanSettings
from etd.read.options import ReadOptions
from etd.report.visit_plan import write_plan

SCRIPT = "</script><script>window.ran = true</script><img src=x onerror='window.ran = true'>"
ODD_IDS = ["=1+1", "007", SCRIPT]
QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
HOMES = demo_homes(1100, 84, 1, seed=5)
SLOWED = replace(HOMES, kwh=HOMES.kwh.copy())
SLOWED.kwh[:20, 56:] *= 0.3


def write_export(path, kwh=SLOWED.kwh, dates=HOMES.dates):
    table = pd.DataFrame(kwh, columns=dates.astype(str))
    heads = pd.DataFrame({"meter_id": [*ODD_IDS, *HOMES.ids[3:]][: len(kwh)], SCRIPT: "=2+2"})
    wordy = {f"remark {letter}": "a long remark " * 20 for letter in "abcdefghijk"}
    heads.assign(**wordy).join(table).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    Lookout.train(HOMES.take(slice(100))).save(folder / "model.etd")
    write_export(folder / "export.csv")
    return folder


def plan(folder, out, *options, export=None):
    paths = [folder / "model.etd", export or folder / "export.csv"]
    defaults = ["--visits", "20", "--tariff", "1", "--visit-cost", "0", "-o", out]
    arguments = map(str, ["plan", *paths, *defaults, *options])
    return CliRunner().invoke(cli, list(arguments), catch_exceptions=False)


@pytest.fixture(scope="module")
def long_plan(folder):
    plan(folder, folder / "long", "--visits", 1000, "--random-share", 1)
    return folder / "long"


@pytest.fixture(scope="module")
def short_plan(folder):
    plan(folder, folder / "short", "--visits", 30)
    return folder / "short"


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
    assert {url.partition("#")[0].rpartition("/")[2] for url in requests} == {"index.html"}
    page.close()


def column(page, position):
    return page.locator(f"#visits tbody tr:visible td:nth-child({position})").all_text_contents()


def pages_printed(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


def test_the_list_is_the_csv_and_sorts_and_searches(page, short_plan):
    visits = pd.read_csv(short_plan / "visits.csv", dtype={"meter_id": str})
    ids = visits["meter_id"].str.removeprefix("'")
    page.goto((short_plan / "index.html").as_uri())
    assert column(page, 2) == ids.tolist()
    assert set(ODD_IDS) <= set(ids)
    page.get_by_role("button", name="Probability").click()
    chances = visits["probability"].set_axis(ids)[column(page, 2)]
    assert chances.is_monotonic_decreasing
    page.get_by_role("button", name="Probability").click()
    assert chances[column(page, 2)].is_monotonic_increasing
    page.get_by_role("searchbox").fill("=1+1")
    assert column(page, 2) == ["=1+1"]


def test_a_case_sheet_shows_the_evidence_and_prints_on_one_page(page, short_plan):
    visit = pd.read_csv(short_plan / "visits.csv").set_index("meter_id").loc[SCRIPT]
    page.goto((short_plan / "index.html").as_uri())
    page.get_by_role("link", name=SCRIPT).click()
    text = page.locator(".sheet").inner_text()
    low, high = (round(visit[f"missing_kwh_{end}"]) for end in ("low", "high"))
    for fact in (SCRIPT, "=2+2", "Suspected", visit["start_date"], f"{low:,} to {high:,}"):
        assert fact in text
    assert " ".join(page.locator(".sheet li").all_text_contents()) == visit["reasons"]
    for line in ("recorded", "expected", "peers", "onset"):
        assert page.locator(f".history path.{line}").bounding_box()["height"] > 20
    assert [pages_printed(page, paper) for paper in ("A4", "Letter")] == [1, 1]
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 less the margins
    page.emulate_media(media="print")
    assert page.locator(".sheet").evaluate("sheet => sheet.scrollHeight <= sheet.clientHeight")


def test_printing_the_list_adds_a_page_for_each_visit_shown(page, short_plan):
    page.goto((short_plan / "index.html").as_uri())
    page.get_by_role("searchbox").fill("random check")
    assert len(column(page, 1)) == 3
    assert pages_printed(page, "A4") == 1 + 3
    page.locator("#visits tbody tr:visible a").first.click()
    assert "not suspected" in page.locator(".sheet").inner_text()


def test_a_thousand_visits_stay_quick(page, long_plan):
    assert (long_plan / "index.html").stat().st_size < 8e6
    page.goto((long_plan / "index.html").as_uri())
    assert page.locator("#visits tbody tr").count() == 1000
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.get_by_role("button", name="Meter").first.click()
    page.get_by_role("searchbox").fill("demo10")
    page.locator("#visits tbody tr:visible a").first.click()
    assert page.locator(".sheet").count() == 1
    metrics = {
        each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]
    }
    assert 0 < metrics["TaskDuration"] < 3  # CPU seconds, so a busy machine does not matter


def test_nobody_is_called_a_thief_and_no_cell_is_a_formula(short_plan):
    assert not re.search("thie[fv]", (short_plan / "index.html").read_text(), re.IGNORECASE)
    visits = pd.read_csv(short_plan / "visits.csv", dtype=str)
    assert set(visits[SCRIPT]) == {"'=2+2"}
    assert {"'=1+1", "007"} <= set(visits["meter_id"])


def test_the_same_inputs_give_the_same_files(folder, short_plan, tmp_path):
    plan(folder, tmp_path, "--visits", 30)
    for path in short_plan.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_chunks_do_not_change_the_plan(folder):
    class Source:
        def __init__(self, size):
            self.size = size

        def __len__(self):
            return 200

        def chunks(self):
            return (SLOWED.take(slice(at, at + self.size)) for at in range(0, 200, self.size))

    model, settings = (
        Lookout.load(folder / "model.etd"),
        PlanSettings(visits=25, tariff=1, visit_cost=1),
    )
    whole, chunked = (make_plan(model, Source(size), settings) for size in (200, 25))
    assert whole.summary == chunked.summary
    pd.testing.assert_frame_equal(whole.visits, chunked.visits)
    np.testing.assert_equal(list(map(vars, whole.cases)), list(map(vars, chunked.cases)))
    row = HOMES.ids.tolist().index(whole.visits["meter_id"][0])
    np.testing.assert_array_equal(whole.cases[0].recorded, SLOWED.kwh[row])


@pytest.mark.parametrize(
    ("kwh", "options", "visits"),
    [
        (SLOWED.kwh[:1], [], 1),
        (SLOWED.kwh[:30], ["--visit-cost", 1e9], 0),
        (np.zeros((3, 84)), [], 0),
        (SLOWED.kwh[:3, :2], [], 0),
        (SLOWED.kwh[:9, :7], ["--random-share", 1], 9),
    ],
)
def test_little_data_still_gives_a_plan(page, folder, tmp_path, kwh, options, visits):
    export = write_export(tmp_path / "export.csv", kwh, HOMES.dates[: kwh.shape[1]])
    plan(folder, tmp_path / "out", *options, export=export)
    assert len(pd.read_csv(tmp_path / "out/visits.csv")["meter_id"]) == visits
    assert json.loads((tmp_path / "out/plan.json").read_text())["visits"] == visits
    page.goto((tmp_path / "out/index.html").as_uri() + "#visit-1")
    assert page.locator(".sheet").count() == min(visits, 1)


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--visits", 0), ("--tariff", "nan"), ("--visit-cost", -1), ("--random-share", 10)],
)
def test_a_bad_setting_is_named(folder, tmp_path, flag, value):
    result = plan(folder, tmp_path, flag, value)
    assert result.exit_code == 2
    assert f"Invalid value for {flag}" in result.output


def test_synthetic_data_is_marked_in_every_file(folder, short_plan, tmp_path):
    export = write_export(tmp_path / "export.csv", np.vstack([SLOWED.kwh[:3], np.zeros(84)]))
    settings, out = PlanSettings(visits=3, tariff=1, visit_cost=0), tmp_path / "out"
    write_plan(folder / "model.etd", [export], ReadOptions(), settings, out, is_synthetic=True)
    for path in short_plan.iterdir():
        assert "synthetic" not in path.read_text().lower()
        assert "synthetic" in (out / path.name).read_text().lower()


def test_a_feeder_map_alone_is_refused(folder, tmp_path):
    with pytest.raises(EtdError, match="needs both"):
        plan(folder, tmp_path, "--feeder-map", folder / "export.csv")
