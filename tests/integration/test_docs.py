"""The manual's examples. The tutorial and the README's comparison have tests of their own."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from etd import read_meters
from etd.datasets.demo import demo_homes
from etd.pipeline.params import Params
from tests.integration.manual import PAGES, blocks, run_etd_commands
from tests.integration.workspace import CHECKOUT, TINY_PARAMS, Workspace


def test_the_readmes_inspection_commands(tmp_path):
    Workspace(tmp_path).shell("set -e\n" + blocks("README.md", "sh", "## Plan inspections")[0])
    assert (tmp_path / "suspects.csv").read_text().startswith("meter_id,rank,score")
    assert "meter_id" in (tmp_path / "week1/visits.csv").read_text()


def write_readings(kwh, ids, stamps, path):
    path.parent.mkdir()
    table = pd.DataFrame(kwh, pd.Index(ids, name="meter_id"), pd.Index(stamps, name="timestamp"))
    table.stack().rename("kwh").to_csv(path)


def test_the_reference_pages_commands_and_python(few_trees, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homes = demo_homes(4, 10, 48, seed=0)
    write_readings(homes.kwh, homes.ids, homes.timestamps, Path("exports/homes.csv"))
    supplied = [1.04 * homes.kwh.sum(axis=0)]
    write_readings(supplied, ["T1"], homes.timestamps, Path("transformers/all.csv"))
    pd.DataFrame({"meter_id": homes.ids, "transformer": "T1"}).to_csv("map.csv", index=False)
    Path("week1").mkdir()
    found = {"meter_id": ["demo1"], "outcome": "theft", "visit_date": "2018-06-12"}
    pd.DataFrame(found).to_excel("week1/filled.xlsx", index=False)

    plan, from_survey, outcomes, feeders, *_ = blocks("docs/field.md", "sh")
    reading, _ = blocks("docs/reading.md", "sh")
    detector, shards = blocks("docs/detector.md", "sh")
    run_etd_commands(reading + outcomes + detector + shards + from_survey + plan + feeders)
    assert pd.read_parquet("readings.parquet")["kwh"].sum() == pytest.approx(homes.kwh.sum())
    assert (len(pd.read_csv("suspects.csv")), len(pd.read_csv("days.csv"))) == (4, 40)
    assert pd.read_csv("all.csv")["outcome"].tolist() == ["theft"]
    assert json.loads(Path("week1/plan.json").read_text())["inspected_lately"] == 1
    assert pd.read_csv("losses/transformer_losses.csv")["coverage"].tolist() == [1]

    exec(blocks("docs/detector.md", "python")[0], names := {})
    np.testing.assert_allclose(names["suspects"]["score"], pd.read_csv("suspects.csv")["score"])
    assert names["days"].shape == names["expected"].shape == (4, 10)


def test_sharing_a_run_and_loading_a_model(workspace, tmp_path, monkeypatch):
    commands = blocks("docs/pipeline.md", "sh", "## Sharing a run")[0]
    workspace.shell("set -e\n" + commands.replace("/mnt/share", str(tmp_path)))
    assert "in sync" in workspace.shell("dvc status --cloud")
    monkeypatch.chdir(workspace.path)
    exec(blocks("docs/formats.md", "python")[0], names := {})
    assert names["model"].settings.n_estimators == 10


def test_outcomes_in_the_pipeline(tmp_path):
    plan = {"visits": 20, "tariff": 1, "visit_cost": 0}
    inspections = {"homes": {"dataset": "sgcc", "plan": plan}}
    params = TINY_PARAMS | {"experiments": {}, "inspections": inspections}
    workspace = Workspace.create(tmp_path / "inspections", params)
    homes = demo_homes(60, 40, 1, seed=0)
    write_readings(homes.kwh, homes.ids, homes.dates, workspace.path / "data/raw/sgcc/homes.csv")
    workspace.shell("etd run")
    workspace.commit()
    visits = workspace.path / "inspections/homes/visits.csv"
    filled = pd.read_csv(visits).assign(outcome="clean", visit_date="2018-07-20")
    filled.to_csv(visits, index=False)
    typed = visits.read_bytes()
    assert workspace.computed_by("dvc exp run -n before -S models.knn.neighbours=5") == set()

    commands = blocks("docs/pipeline.md", "sh", "## Inspections in the pipeline")[0]
    assert re.search(rf"visits +0 +{len(filled)} ", workspace.shell(f"set -e\n{commands}"))
    assert len(list(visits.parent.glob("*/visits.csv"))) == 1
    store = workspace.path / "data/outcomes/homes.json"
    recorded = store.read_bytes()

    workspace.shell(f"dvc exp run && dvc remote add -d store {tmp_path}/remote && dvc push")
    workspace.commit()
    assert filled["meter_id"][0] not in workspace.shell("git log --all -p -- . :!etd")
    workspace.shell("git clone -q . ../clone")
    clone = Workspace(tmp_path / "clone")
    assert clone.computed_by("dvc pull && dvc repro") == set()
    assert (clone.path / "data/outcomes/homes.json").read_bytes() == recorded
    assert (clone.path / "inspections/homes/visits.csv").exists()

    workspace.shell("dvc exp apply before && dvc checkout --force")
    workspace.shell("snakemake --delete-all-output")
    assert (visits.read_bytes(), store.read_bytes()) == (typed, recorded)


def test_the_architecture_pages_four_recipes(workspace):
    rule, script, target, model, attack, layout = blocks("docs/architecture.md", "python")
    additions = {
        "workflow/rules/compare.smk": rule,
        "workflow/scripts/list_false_alarms.py": script,
        "etd/models/extra_trees.py": model,
        "etd/simulate/attacks.py": attack,
        "etd/read/layouts/packed_days.py": layout,
    }
    for name, text in additions.items():
        with (workspace.path / name).open("a") as file:
            file.write(text)
    workspace.edit(
        "Snakefile", "outputs_of_own_rules,\n", f"outputs_of_own_rules,\n        {target}"
    )
    workspace.edit(
        "etd/read/layouts/recognise.py",
        "\nLAYOUTS:",
        "\nfrom etd.read.layouts import packed_days\nLAYOUTS:",
    )
    workspace.edit("etd/read/layouts/recognise.py", "nem.recognise,", "packed_days.recognise,")
    workspace.edit(
        "params.yaml", "xgboost:\n    n_estimators: 10\n    max_depth: 6", "extra_trees:"
    )
    packed = "meter,first_day,packed_kwh\nA1,2018-06-04,5.1|4.8|6.0\n"
    (workspace.path / "data/raw/sgcc/packed.csv").write_text(packed)

    workspace.shell("snakemake --cores all --until list_false_alarms")
    assert "list_false_alarms:" in (workspace.path / "dvc.yaml").read_text()
    listed = pd.read_csv(workspace.path / "reports/false_alarms/sgcc/extra_trees.csv")
    assert set(listed["label"]) == {0}
    assert listed["score"].is_monotonic_decreasing
    readings = read_meters(workspace.path / "data/readings/sgcc.parquet")
    assert np.nansum(readings.kwh[readings.ids == "A1"]) == pytest.approx(15.9)
    attacked = "ATTACKS['halve_evenings'](np.ones((1, 4)), None).sum()"
    assert "3.5" in workspace.shell(
        f'python -c "from etd.simulate.attacks import *; print({attacked})"'
    )


@pytest.mark.parametrize("addition", blocks("docs/pipeline.md", "yaml")[:-1])
def test_parameter_examples_are_valid(addition):
    yaml = YAML(typ="safe")
    params = yaml.load(CHECKOUT / "params.yaml")
    for section, entries in yaml.load(addition).items():
        params[section] |= entries
        assert set(entries) <= set(getattr(Params.model_validate(params), section))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings
            ]
