"""Back-tests on a synthetic utility whose thieves' bills fall in the months before a visit."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.errors import EtdError
from etd.field.backtest import Backtest, known_before, run_backtest
from etd.field.backtest_figures import backtest_figures
from etd.field.outcomes import Visit, record_visits
from etd.field.settings import PlanSettings
from etd.field.shortlist import shortlist
from etd.meters import MONTH, Meters
from tests.chunks import Chunks
from tests.integration.test_field_page import QUIET_FLAGS

START = np.datetime64("2021-07-01")
SETTINGS = PlanSettings(visits=40, tariff=1, visit_cost=0, random_share=0)
SCRIPT = "<script>window.ran = true</script>"


def utility(count=600):
    """A fifth steal. Each is inspected on a month's first day in 2021, and repaired if need be."""
    rng = np.random.default_rng(0)
    labels, months = rng.random(count) < 0.2, rng.integers(12, 24, count)
    kwh = rng.lognormal(5, 0.3, (count, 1)) * rng.lognormal(0, 0.08, (count, 24))
    to_visit = months[:, None] - np.arange(24)
    kwh[labels[:, None] & (to_visit > 0) & (to_visit <= 4)] *= 0.4
    first, ids = np.datetime64("2020-01"), [f"m{row:03}" for row in range(count)]
    zones = pd.DataFrame({"zone": rng.choice(["north", SCRIPT], count), "address": ids})
    return Meters.from_array(ids, first, MONTH, kwh.round(), labels, zones, first + months)


@pytest.fixture(scope="module")
def tested():
    return run_backtest(Chunks(utility()), START, SETTINGS)


def test_the_plan_and_the_drop_rule_find_the_thieves_and_random_visits_do_not(tested):
    meters, figures = utility(), backtest_figures(tested)
    later = meters.labels[meters.inspected_on >= START]
    assert figures["training"]["last_inspection"] == "2021-06-01"
    assert (figures["inspected"]["visits"], figures["inspected"]["thefts"]) == (
        len(later),
        later.sum(),
    )
    lists = figures["lists"]
    assert {found["visits"] for found in lists.values()} == {40}
    assert lists["plan"]["thefts"] >= 39
    assert lists["drop_rule"]["thefts"] == 40
    assert lists["random"]["thefts"] == pytest.approx(40 * later.mean(), abs=0.06)
    assert lists["utility"]["thefts"] < 16


def test_the_plan_is_the_one_that_etd_plan_makes():
    meters = utility(300)
    is_later = meters.inspected_on >= START
    meters = meters.take(is_later).before(meters.inspected_on[is_later])
    unlabelled = Meters.from_array(meters.ids, meters.start, MONTH, meters.kwh)
    labelled = unlabelled.with_inspections(utility(300).inspections)
    settings = SETTINGS.model_copy(update={"visit_cost": 2, "random_share": 0.2})
    test = run_backtest(Chunks(labelled), START, settings)
    visits = shortlist(test.model, Chunks(unlabelled), settings).visits
    assert len(visits) > 10
    assert test.lists["plan"].tolist() == visits["meter_id"].tolist()


def test_shuffled_later_labels_change_no_list_and_give_chance(tested):
    meters, rng = utility(), np.random.default_rng(1)
    visits = meters.inspections.copy()
    is_later = visits["date"] >= START
    visits.loc[is_later, "label"] = rng.permutation(visits["label"][is_later])
    shuffled = run_backtest(Chunks(meters.with_inspections(visits), 250), START, SETTINGS)
    assert shuffled.model.to_files() == tested.model.to_files()
    assert shuffled.lists["plan"].equals(tested.lists["plan"])
    figures = backtest_figures(shuffled)
    plan = figures["lists"]["plan"]
    assert plan["hit_rate_low"] < figures["inspected"]["hit_rate"] < plan["hit_rate_high"]


def test_nothing_from_the_date_on_reaches_training():
    days = np.array(["2021-06-30", "2021-07-01"], "M8[s]")
    meters = Meters.from_array(["a", "b"], np.datetime64("2021-05"), MONTH, np.ones((2, 4)), [1, 1])
    meters = replace(
        meters.with_inspections(pd.DataFrame({"meter_id": "a", "date": days, "label": [0, 1]})),
        facts=pd.DataFrame({"meter_id": "a", "date": days, "remark": ["early", "late"]}),
        events=pd.DataFrame({"meter_id": "a", "timestamp": days, "event": ["early", "late"]}),
    )
    known = known_before(meters, START)
    assert known.dates.astype(str).tolist() == ["2021-05-01", "2021-06-01"]
    np.testing.assert_array_equal(known.labels, [0, np.nan])  # b's label has no date.
    assert known.inspections["label"].tolist() == [0]
    assert known.facts["remark"].tolist() == known.events["event"].tolist() == ["early"]


def test_money_uses_recovered_energy_where_there_is_some(tested):
    columns = {"label": [1, 1, 0, 0], "recovered_kwh": [500, None, None, None], "missing_kwh": 100}
    rows = pd.DataFrame(columns, list("abcd")).assign(
        date=pd.Timestamp(START), probability=0.6, tariff=0.5, visit_cost=30, is_scored=True
    )
    lists = {"plan": rows.index[:3], "drop_rule": rows.index[:0], "utility": rows.index[2:]}
    settings = SETTINGS.model_copy(update={"visits": 2})
    test = Backtest(START, settings, tested.model, rows, rows[[]], lists, has_own_list=False)
    found = json.loads(json.dumps(backtest_figures(test), allow_nan=False))["lists"]
    totals = {name: (each["thefts"], each["kwh"], each["gain"]) for name, each in found.items()}
    assert totals == {
        "plan": (2, 600, 210),
        "drop_rule": (0, 0, 0),
        "utility": (0, 0, -60),
        "random": (1, 300, 90),
    }
    # Wilson's interval for 2 of 3.
    assert (found["plan"]["hit_rate_low"], found["plan"]["hit_rate_high"]) == (0.2077, 0.9385)


@pytest.mark.parametrize(
    ("start", "own_list", "message"),
    [
        ("2022-01-01", None, "last inspection was on 2021-12-01"),
        ("2019-01-01", None, "no readings before"),
        ("2021-07-01", ["nobody"], "own list"),
    ],
)
def test_a_test_that_cannot_be_made_says_why(start, own_list, message):
    with pytest.raises(EtdError, match=message):
        run_backtest(Chunks(utility()), np.datetime64(start), SETTINGS, own_list=own_list)


def test_labels_without_dates_are_refused():
    meters = Meters.from_array(["a"], np.datetime64("2021-05"), MONTH, np.ones((1, 4)), [1])
    with pytest.raises(EtdError, match="inspections with dates"):
        run_backtest(Chunks(meters), START, SETTINGS)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, meters = tmp_path_factory.mktemp("backtest"), utility(200)
    readings = pd.DataFrame(meters.kwh, columns=meters.dates.astype(str))
    meters.attributes.assign(meter_id=meters.ids).join(readings).to_csv(
        folder / "bills.csv", index=False
    )
    outcomes = np.where(meters.labels == 1, "theft", "clean")
    visits = [
        Visit(meter_id=name, date=str(date), outcome=str(outcome), recovered_kwh=100 * label)
        for name, date, outcome, label in zip(
            meters.ids, meters.inspected_on, outcomes, meters.labels.tolist(), strict=True
        )
    ]
    record_visits(folder / "outcomes.json", visits)
    (folder / "own.txt").write_text("\n".join(meters.ids[meters.labels == 0]))
    arguments = f"""backtest {folder}/bills.csv --from {START} --visits 10 --tariff 2 --visit-cost 5
        --outcomes {folder}/outcomes.json --own-list {folder}/own.txt -o {folder}/out"""
    result = CliRunner().invoke(cli, arguments.split(), catch_exceptions=False)
    assert "not a random sample" in result.output
    return folder / "out"


def test_the_command_writes_each_list_and_names_no_meter(written):
    text = (written / "backtest.json").read_text()
    lists = json.loads(text)["lists"]
    assert (lists["plan"]["visits"], lists["plan"]["thefts"], lists["plan"]["gain"]) == (
        10,
        10,
        1950,
    )
    assert (lists["utility"]["visits"], lists["utility"]["thefts"]) == (10, 0)
    assert "m0" not in text + (written / "index.html").read_text()


def test_the_page_fits_a_phone_and_keeps_text_as_text(written):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        page = browser.new_page(offline=True, viewport={"width": 390, "height": 844})
        page.goto((written / "index.html").as_uri())
        page.click("summary:has-text('By zone')")
        assert SCRIPT in page.inner_text("#attributes")
        assert "100% (72% to 100%)" in page.inner_text("#lists tbody tr")
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 390]
