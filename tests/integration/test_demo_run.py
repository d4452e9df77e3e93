"""The shipped parameters on a small demo, and the switch to real data."""

import json
import re

import pandas as pd
import pyarrow.parquet as pq
from ruamel.yaml import YAML

from etd.artifact import read_artifact
from etd.models.base.registry import load_model
from etd.prepare.table import StepTable
from tests.integration.workspace import CHECKOUT, Workspace


def test_the_demo_is_marked_synthetic_until_a_real_file_replaces_it(tmp_path):
    params = YAML(typ="safe").load(CHECKOUT / "params.yaml")
    params["demo"] = {"houses": 5, "house_days": 56, "consumers": 200, "consumer_days": 35}
    params["demo"]["town_meters"] = 100
    params["models"] = {"lookout": {}, "logistic_regression": {}}
    params["inspections"]["homes"]["shards"] = 2
    workspace = Workspace.create(tmp_path / "demo run", params)
    root = workspace.path

    assert "SYNTHETIC" in workspace.shell("etd run")
    for experiment in ("precon", "sgcc"):
        assert workspace.metrics("lookout", experiment)["data"] == "synthetic"
        assert (
            b'"synthetic"'
            in pq.read_schema(root / f"data/balanced/{experiment}.parquet").metadata[b"etd.table"]
        )
    assert read_artifact(root / "models/sgcc/lookout.etd")[0]["data"]["data"] == "synthetic"
    assert workspace.metrics("lookout", "precon")["roc_auc"] > 0.8
    quality = json.loads((root / "reports/quality/precon.json").read_text())
    assert (quality["interval"], quality["meters"]) == ("30min", 5)
    assert quality["rows"] == sum(
        len(path.read_text().splitlines()) - 1 for path in root.glob("data/demo/precon/*")
    )
    assert sorted(pd.read_csv(root / "inspections/homes/scores.csv")["rank"]) == [*range(1, 101)]
    assert len(pd.read_csv(root / "inspections/homes/visits.csv")) > 0
    page = (root / "reports/report.html").read_text()
    assert "SYNTHETIC" in page
    assert "DemoHouse1.csv" in page
    markup = re.sub(r"<script>.*?</script>", "", page, flags=re.S)
    assert not re.search(r'<script|(src|href)="(?!#|data:)', markup)
    balanced, scores = (
        StepTable.read(root / "data" / name)
        for name in ("balanced/sgcc.parquet", "scores/sgcc/logistic_regression.parquet")
    )
    stored = load_model(root / "models/sgcc/logistic_regression.etd").fit.estimator
    reloaded = stored.predict_proba(balanced.series["values"][balanced.frame["part"] == "test"])
    assert (reloaded[:, 1] == scores.frame.query("part == 'test'")["score"]).all()
    assert "up to date" in workspace.shell("dvc status")

    visits = root / "inspections/homes/visits.csv"
    visits.write_text("filled in by a crew")
    workspace.add_consumers("data.csv", slice(None))
    assert "SYNTHETIC" not in workspace.shell("etd run")
    assert workspace.metrics("lookout")["data"] == "real"
    assert visits.read_text() == "filled in by a crew"
    assert workspace.metrics("lookout", "precon") == {"skipped": "no files in data/raw/precon/"}
    assert "DemoHouse" not in (root / "reports/report.html").read_text()
