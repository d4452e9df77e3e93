"""A run's report: its tables for other programs, and its page in a browser."""

import io
import json
import shutil
import subprocess

import pandas as pd
import pytest

from etd.datasets.demo import demo_consumers, demo_homes
from etd.report.run_figures import figure_files
from etd.report.run_files import report_files
from etd.report.run_names import FIGURES, REPORT_FILES
from etd.report.run_results import ExperimentResult, ModelResult
from tests.unit.prepare.experiments import Run

MODELS = {
    "boosted": {"kind": "xgboost", "n_estimators": 8},
    "linear": {"kind": "logistic_regression", "search": {"C": [0.01]}},
    **{f"knn_{count}": {"kind": "knn", "neighbours": count} for count in (1, 3, 9, 27)},
}
QUIET_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PROVENANCE = {"Version": {"etd": "9.9", "commit": "c0ffee" * 6}, "Code": {"<b>a.py": "f" * 64}}


def result_of(name, run, models):
    results = {}
    for model in models:
        result = run.evaluation(MODELS[model])
        facts = {"data": "synthetic", "protocol": "honest"} | result.metrics | result.details
        results[model] = ModelResult(json.loads(json.dumps(facts)), result.roc, result.pr)
    ranked = sorted(results, key=lambda model: -results[model].facts["roc_auc"])
    return ExperimentResult(name, {model: results[model] for model in ranked})


@pytest.fixture(scope="module")
def experiments():
    consumers, unbalanced = demo_consumers(400, 28, 0), {"method": "none"}
    days = Run(demo_homes(12, 20, 12, 0), attacks={"warm_up_days": 0}, balance=unbalanced)
    return {
        "days": result_of("days", days, MODELS),
        "plain": result_of("plain", Run(consumers, balance=unbalanced), ["linear"]),
        "adasyn": result_of("adasyn", Run(consumers), ["linear", "knn_9"]),
        "absent": ExperimentResult("absent", skipped={"linear": "no files"}),
    }


@pytest.fixture(scope="module")
def files(experiments):
    return report_files(experiments, {}, {"seed": 0}, PROVENANCE, is_synthetic=True)


def table(files, name):
    return pd.read_csv(io.BytesIO(files[name]))


def test_results_have_a_row_for_each_experiment_model_and_metric(experiments, files):
    assert tuple(files) == REPORT_FILES
    results = table(files, "results.csv").set_index(["experiment", "model", "metric"])
    assert len(results) == len(set(results.index)) == (6 + 1 + 2) * 12
    facts, row = experiments["plain"].facts, results.loc[("plain", "linear", "pr_auc")]
    assert row[["value", "low", "high"]].tolist() == [
        facts["pr_auc"],
        *facts["intervals"]["pr_auc"],
    ]
    assert table(files, "settings_chosen.csv").iloc[0].tolist() == ["days", "linear", 0, "C", 0.01]


def test_experiments_are_compared_only_where_they_tested_the_same_meters(experiments, files):
    (pair,) = table(files, "experiment_comparisons.csv").query("metric == 'roc_auc'").itertuples()
    assert (pair.model, {pair.higher, pair.lower}) == ("linear", {"plain", "adasyn"})
    one, other = (experiments[name].models["linear"].facts for name in (pair.higher, pair.lower))
    assert pair.lead == pytest.approx(one["roc_auc"] - other["roc_auc"])
    low, high = one["intervals"]["roc_auc"]
    assert pair.high - pair.low < high - low  # pairing removes the luck of the meters


def test_with_one_model_the_comparisons_keep_their_headers(experiments):
    files = report_files({"plain": experiments["plain"]}, {}, {}, {}, is_synthetic=False)
    for name in ("comparisons.csv", "experiment_comparisons.csv"):
        assert table(files, name).empty
        assert {"higher", "lower", "is_real"} <= set(table(files, name))


def test_latex_is_escaped_and_the_summary_is_short(files):
    latex = files["results.tex"].decode("ascii")
    assert latex.count(r"\begin{tabular}") == latex.count("SYNTHETIC") == 3
    assert r"knn\_9 & 0." in latex
    assert r"Caught at 1.5\% false alarms \\" in latex
    summary = files["summary.txt"].decode()
    assert "absent: Skipped: no files." in summary
    assert len(summary.splitlines()) < 25


@pytest.mark.parametrize("name", ["days", "absent"])
def test_each_figure_is_a_vector_file(experiments, name):
    figures = figure_files(experiments[name], MODELS, is_synthetic=True)
    assert tuple(figures) == FIGURES
    for content in figures.values():
        assert content.startswith(b"%PDF")
        assert b"/Subtype /Image" not in content


@pytest.fixture(scope="module")
def page(files, tmp_path_factory):
    """At the width of a phone."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_bytes(files["report.html"])
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        page, problems = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        yield page
        assert problems == []


def drawn(page, figure):
    """The colour of each model that is visible in a figure's first chart."""
    script = (
        "c => c.data.filter(t => t.visible && t.name != 'chance').map(t => [t.name, t.line.color])"
    )
    return dict(page.locator("figure").nth(figure).locator(".chart").first.evaluate(script))


def test_the_reader_picks_models_and_each_keeps_its_colour(page, experiments):
    assert list(drawn(page, 0)) == list(experiments["days"].models)[:5]
    page.get_by_role("button", name="Show all").click()
    assert len(set(drawn(page, 0).values())) == 6
    assert drawn(page, 2).items() <= drawn(page, 0).items()
    page.locator("figure").first.get_by_label("knn_3").uncheck()
    page.mouse.move(0, 0)
    assert set(MODELS) - set(drawn(page, 0)) == {"knn_3"}


def test_hovering_names_a_curve(page):
    curve = page.locator("figure").nth(1).locator(".chart").first
    curve.scroll_into_view_if_needed()
    area = curve.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + area["width"] - 2, area["y"] + 12)
    assert "linear" in curve.locator(".hovertext").text_content()


def test_on_a_phone_nothing_is_tiny_or_too_wide(page):
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    heights = "texts => texts.map(text => text.getBoundingClientRect().height)"
    assert min(page.locator(".chart .xtick text").evaluate_all(heights)) >= 11


def test_print_keeps_every_column_and_the_provenance(page, experiments, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    attack = experiments["days"].facts["detection_by_attack"]["scale"]
    counts = f"{attack['caught']} of {attack['days']}"
    for expected in ("MAP@100", "too close to call", counts, "c0ffee" * 6, "<b>a.py", "f" * 64):
        assert expected in text
