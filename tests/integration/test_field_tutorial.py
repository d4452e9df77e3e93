"""Runs the commands of docs/tutorial-analyst.md, and checks what it says of them."""

import json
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


def test_week_one_finds_theft_and_sets_the_rest_apart(folder):
    visits, apart = (with_truth(folder, f"week1/{name}.csv") for name in ("visits", "set_apart"))
    by_gain = visits[visits["chosen_by"] == "gain"]
    assert 15 <= len(by_gain) < len(visits) <= 40
    assert by_gain["expected_gain"].is_monotonic_decreasing
    assert (by_gain["expected_gain"] > 0).all()
    assert (by_gain["outcome_true"] == "theft").mean() > 0.5  # 5.5% of the town steals
    assert apart.groupby("category")["story"].agg(lambda s: s.mode()[0]).to_dict() == {
        "dead meter": "dead",
        "empty home": "empty",
        "likely fault": "stuck",
    }
    assert "empty" not in set(by_gain["story"])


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
