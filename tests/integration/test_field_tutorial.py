"""Runs the commands of docs/tutorial-analyst.md, and checks what it says of them."""

import json
import re
import subprocess
from contextlib import chdir
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.detector.lookout import Lookout
from etd.field import retraining
from etd.field.labels import label_meters, labelled_visits
from etd.field.outcomes import read_outcomes
from etd.read.options import ReadOptions
from tests.integration.manual import blocks, run_etd_commands

PLAIN = str.maketrans({",": "", "\N{MINUS SIGN}": "-"})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    with chdir(folder):
        run_etd_commands("".join(blocks("docs/tutorial-analyst.md", "sh")))
    return folder


def with_truth(folder, name):
    table, truth = (
        pd.read_csv(folder / path, dtype={"meter_id": str}) for path in (name, "town/truth.csv")
    )
    return table.merge(truth, on="meter_id", suffixes=("", "_true"), validate="one_to_one")


def test_week_one_finds_theft_and_spares_homes_whose_accounts_explain_their_drop(folder):
    visits, apart = (with_truth(folder, f"week1/{name}.csv") for name in ("visits", "set_apart"))
    by_gain = visits[visits["chosen_by"] == "gain"]
    assert 15 <= len(by_gain) < len(visits) <= 40
    assert by_gain["expected_gain"].is_monotonic_decreasing
    assert (by_gain["expected_gain"] > 0).all()
    assert (by_gain["outcome_true"] == "theft").mean() > 0.5  # 5.9% of the town steals
    assert (by_gain["story"] == "reconnected").sum() == 4
    assert not {"new tenant", "solar panels", "estimated", "disconnected"} & set(by_gain["story"])
    assert apart[apart["category"] == "empty home"]["story"].mode()[0] == "empty"
    everyone = with_truth(folder, "week1/meters.csv")
    broken = everyone["meter_id"][everyone["outcome"] == "fault"]
    page = (folder / "week1/index.html").read_text()
    assert set(broken) <= {sheet["meter_id"] for sheet in sheets_of(page)}
    assert "Synthetic data" in page


def sheets_of(page):
    lists = json.loads(re.search(r'id="lists">(.*?)</script>', page)[1])
    return [*lists["visits"], *lists["repairs"]]


def test_each_sheets_missing_kwh_agrees_with_its_chart_and_with_the_feeder_table(folder):
    page = (folder / "week2/index.html").read_text()
    sheets = {sheet["meter_id"]: sheet for sheet in sheets_of(page)}
    charts = dict(json.loads(re.search(r'id="charts">(.*?)</script>', page)[1]))
    visits = with_truth(folder, "week2/visits.csv").set_index("meter_id")
    visits = visits[(visits["chosen_by"] == "gain") & (visits["kind"] != "used while disconnected")]
    for name, missing_kwh in visits["missing_kwh"].items():
        sums = re.findall(r"(-?\d+) (?:kWh were|recorded)", sheets[name]["sums"].translate(PLAIN))
        assert int(sums[0]) - int(sums[1]) == pytest.approx(missing_kwh, abs=2)
        assert sheets[name]["meaning"] or sheets[name]["kind"] == "unclear"
        chart = pd.DataFrame({line: charts[name][line] for line in ("recorded", "expected")})
        step = charts[name]["step"]
        ends = pd.date_range(charts[name]["first"], periods=len(chart) + 1, freq=f"{step}D")[1:]
        drawn = step * (chart["expected"] - chart["recorded"])[ends > visits["start_date"][name]]
        assert drawn.sum() == pytest.approx(missing_kwh, rel=0.1, abs=30)
    for table, least in [("week2", 0), ("losses", 0.5)]:
        suspects = with_truth(folder, f"{table}/feeder_suspects.csv").set_index("meter_id")
        named = suspects.index[suspects["probability"] > least].intersection(visits.index)
        assert len(named) >= 8
        assert suspects["missing_kwh"][named].tolist() == visits["missing_kwh"][named].tolist()


def test_the_back_bill_is_confirmed_and_close_to_the_truth(folder):
    bill = pd.read_csv(folder / "bill/back_bill.csv")
    truth = pd.read_csv(folder / "town/truth.csv").set_index("meter_id").loc[bill["meter_id"][0]]
    assert truth["story"] == "shunt"
    assert bill["missing_kwh"].sum() == pytest.approx(truth["hidden_kwh"], rel=0.2)
    page = (folder / "bill/index.html").read_text()
    assert '"cover open":["2018-08-16"]' in page
    assert "Draft" not in page


def test_the_demo_replaces_its_own_filled_list_and_no_other(folder, tmp_path):
    (tmp_path / "visits.csv").write_bytes((folder / "week1/visits.csv").read_bytes())
    command = ["demo", str(folder / "town"), "--fill", str(tmp_path / "visits.csv")]
    for _ in range(2):
        assert CliRunner().invoke(cli, command).exit_code == 0
    typed = (tmp_path / "filled.csv").read_text().replace(",theft,", ",clean,", 1)
    (tmp_path / "filled.csv").write_text(typed)
    assert "will not replace it" in str(CliRunner().invoke(cli, command).exception)
    assert (tmp_path / "filled.csv").read_text() == typed


def test_following_the_tutorial_leaves_git_no_household_to_stage(folder):
    script = "git init -q && git add -A && git ls-files"
    staged = subprocess.check_output(script, shell=True, cwd=folder, text=True).split()
    assert set(staged) <= {".gitignore", ".outcomes.json.lock"}


def test_week_two_rests_inspected_meters_and_finds_theft_older_than_the_data(folder):
    first, second = (with_truth(folder, f"week{week}/filled.csv") for week in (1, 2))
    again = first[first["meter_id"].isin(second["meter_id"])]
    assert set(again["outcome"]) == {"no access"}
    old = second[second["story"] == "slowed before the data"]
    assert len(old) >= 8  # of 15
    assert old["kind"].mode()[0] == "under-recording"


def test_every_finding_is_stored_once_and_reported(folder):
    first, second = (with_truth(folder, f"week{week}/filled.csv") for week in (1, 2))
    assert len(pd.read_csv(folder / "history.csv")) == len(first)
    result = CliRunner().invoke(cli, ["outcomes", "--json", "--store", folder / "outcomes.json"])
    report, both = json.loads(result.stdout), pd.concat([first, second])
    seen = both[(both["chosen_by"] == "gain") & (both["outcome"] != "no access")]
    assert len(report["plans"]) == 2
    assert report["all"]["gain"]["hit_rate"] == round((seen["outcome"] == "theft").mean(), 4)
    assert report["all"]["gain"]["kwh_per_visit"] == round(
        seen["recovered_kwh"].sum() / len(seen), 4
    )


def test_metrics_never_come_from_a_model_that_learnt_the_outcome(folder, monkeypatch):
    """A stand-in that is sure of every label it was given, and of nothing else, must score 0.5."""

    class Memoriser:
        seed, last_inspection = 0, Lookout.load(folder / "week2.etd").last_inspection

        def __init__(self, relabel=None):
            self.relabel = relabel

        def convert(self, meters):
            return meters

        def score(self, meters, peers):
            visited = labelled.reindex(meters.ids)["date"].to_numpy("M8[D]")
            assert pd.isna(meters.kwh[meters.dates >= visited[:, None]]).all()
            unlabelled = replace(meters, labels=meters.labels * float("nan"))
            known = (self.relabel(unlabelled) if self.relabel else unlabelled).labels
            scores = pd.Series(known).fillna(0.5)
            return pd.DataFrame({"meter_id": meters.ids, "score": scores, "status": "scored"})

    outcomes = read_outcomes(folder / "outcomes.json")
    labelled = labelled_visits(outcomes)
    learnt = outcomes[outcomes["date"] <= Memoriser.last_inspection]
    model = Memoriser(lambda meters: label_meters(meters, learnt))
    monkeypatch.setattr(Lookout, "load", lambda _: model)
    monkeypatch.setattr(retraining, "train_files", lambda *given: Memoriser(*given[3:]))
    metrics = metrics_of("week2.etd", folder)
    assert (metrics["roc_auc"], metrics["brier"], metrics["visits"]) == (0.5, 0.25, len(labelled))
    assert 0 < metrics["cross_fitted_visits"] < metrics["visits"]


def metrics_of(model, folder):
    paths, store = [folder / "town/exports"], folder / "outcomes.json"
    return retraining.outcome_metrics(folder / model, paths, ReadOptions(), store)


def test_a_model_that_saw_no_outcomes_is_its_own_baseline(folder):
    metrics = json.loads(json.dumps(metrics_of("week1.etd", folder), allow_nan=False))
    assert metrics["cross_fitted_visits"] == 0
    assert metrics["without_outcomes"]["roc_auc"] == metrics["roc_auc"] > 0.5
    assert metrics["brier_change"] == {"mean": 0, "low": 0, "high": 0}
