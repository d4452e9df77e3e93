"""`etd score` with the models that an experiment stored."""

import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.datasets.demo import demo_consumers, demo_homes
from etd.models.base.registry import load_model
from tests.unit.prepare.experiments import Run

OWN_MODULE = """
class Lowest:
    def fit(self, train, validation):
        pass

    def score(self, rows):
        return -rows.values.mean(axis=1)
"""


@pytest.fixture(autouse=True)
def in_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def export(meters):
    index, stamps = pd.Index(meters.ids, name="meter_id"), pd.Index(meters.timestamps, name="time")
    table = pd.DataFrame(meters.kwh, index, stamps).stack().dropna().rename("kwh").reset_index()
    table.to_csv("meters.csv", index=False)
    return table


def score(*options):
    arguments = ["score", "model.etd", "meters.csv", "-o", "scores.csv", *options]
    return CliRunner().invoke(cli, arguments)


def written():
    return pd.read_csv("scores.csv", dtype={"meter_id": str})


@pytest.mark.parametrize("kind", ["xgboost", "lookout"])
def test_the_command_and_python_give_the_experiments_scores(kind, tmp_path):
    meters = demo_consumers(120, 42, 0)
    table = export(meters)
    scored = Run(meters, scale="minmax").scores({"kind": kind}, tmp_path / "model.etd").frame
    assert score().exit_code == 0
    scores = written().set_index("meter_id")["score"]
    in_python = load_model("model.etd").score(table).set_index("meter_id")["score"]
    np.testing.assert_allclose(in_python[scores.index], scores, atol=1e-6)
    if kind == "xgboost":  # lookout's scores depend on which other meters are its peers
        np.testing.assert_allclose(scores[scored["meter_id"]], scored["score"], atol=1e-6)


def test_ones_own_model_of_days_is_opened_on_trust_from_the_workspace(tmp_path):
    (tmp_path / "lowest.py").write_text(OWN_MODULE)
    homes = demo_homes(8, 10, 12, 0)
    export(homes)
    sys.path.append(str(tmp_path))
    run = Run(homes, attacks={"warm_up_days": 0, "share": 0.4})
    run.scores({"model": "lowest.Lowest"}, tmp_path / "model.etd")
    sys.path.pop()
    del sys.modules["lowest"]

    refused = score()
    assert "--trust" in f"{refused.output} {refused.exception}"
    assert "lowest" not in sys.modules
    assert score("--trust", "--per-day").exit_code == 0
    np.testing.assert_allclose(written()["score"], -homes.by_day.mean(axis=2).ravel(), atol=1e-5)
