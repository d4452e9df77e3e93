"""What each tool recomputes, and that it recomputes nothing else."""

import json
import re

import pytest

from tests.integration.manual import blocks
from tests.integration.workspace import TINY_PARAMS, TOOLS, Workspace

either_tool = pytest.mark.parametrize("tool", TOOLS)
KNN_ONWARDS = {"fit_model sgcc knn", "evaluate_model sgcc knn", "write_report"}


def other(tool):
    return "dvc" if tool == "snakemake" else "snakemake"


def test_after_snakemake_neither_tool_has_work(workspace):
    assert "Data and pipelines are up to date" in workspace.shell("dvc status")
    assert "Running stage" not in workspace.shell("dvc repro")
    assert "Nothing to be done" in workspace.shell("snakemake --cores all")


def test_dvc_alone_gives_the_same_metrics_and_leaves_snakemake_no_work(first_run, tmp_path):
    fresh = Workspace.create(tmp_path / "fresh copy")
    fresh.add_consumers("all, in one file.csv", [row for row in range(300) if row % 3 < 2])
    assert "fit_model sgcc knn" in fresh.computed_by("dvc")
    for model in ("knn", "xgboost"):
        assert fresh.metrics(model) == first_run.metrics(model)
    assert "Nothing to be done" in fresh.shell("snakemake --cores all")
    assert "nfiles: 1" in (fresh.path / "data/raw.dvc").read_text()


@either_tool
def test_a_parameter_changed_reverted_and_typed_again(workspace, tool):
    before = workspace.metrics("knn")
    workspace.edit("params.yaml", "neighbours: 5", "neighbours: 9")
    assert workspace.computed_by(tool) == KNN_ONWARDS
    after = workspace.metrics("knn")
    assert after != before
    workspace.commit()

    workspace.shell("git checkout -q HEAD~1 && dvc checkout")
    assert workspace.computed_by(tool) == set()
    assert workspace.metrics("knn") == before

    workspace.edit("params.yaml", "neighbours: 5", "neighbours: 9")
    assert workspace.computed_by(tool) == KNN_ONWARDS
    assert workspace.metrics("knn") == after
    assert workspace.computed_by(other(tool)) == set()


@either_tool
def test_a_models_module_changes(workspace, tool):
    workspace.edit("etd/models/knn.py", 'algorithm="brute"', 'algorithm="brute", p=1')
    assert workspace.computed_by(tool) == KNN_ONWARDS


def test_a_clone_pulls_all_that_snakemake_made(workspace, tmp_path):
    workspace.shell(f"dvc remote add -d store '{tmp_path}/the remote' && dvc push")
    workspace.commit()
    workspace.shell("git clone -q . '../a clone'")
    clone = Workspace(tmp_path / "a clone")
    assert "dvc pull" in clone.shell("snakemake --cores all", should_fail=True)
    clone.shell("dvc pull")
    for name in ("data/raw/sgcc/south.csv", "data/balanced/sgcc.parquet", "models/sgcc/knn.etd"):
        assert (clone.path / name).read_bytes() == (workspace.path / name).read_bytes()
    assert "Nothing to be done" in clone.shell("snakemake --cores all")
    assert "Running stage" not in clone.shell("dvc repro")


@either_tool
def test_raw_files_added_changed_and_removed(workspace, tool):
    def ingested(jobs):
        assert {"join_files sgcc", *KNN_ONWARDS} <= jobs
        return {job.removeprefix("ingest_file sgcc ") for job in jobs if "ingest_file" in job}

    def meter_count():
        return json.loads((workspace.path / "reports/quality/sgcc.json").read_text())["meters"]

    workspace.add_consumers("west.csv", slice(2, None, 3))
    workspace.add_consumers("south.csv", slice(1, None, 3), seed=1)
    assert ingested(workspace.computed_by(tool)) == {"west.csv", "south.csv"}
    assert meter_count() == 300
    (workspace.path / "data/raw/sgcc/west.csv").unlink()
    assert ingested(workspace.computed_by(tool)) == set()
    assert meter_count() == 200


@either_tool
def test_damaged_and_deleted_outputs_are_made_again(workspace, tool):
    splits, metrics = (
        workspace.path / "data/splits/sgcc.parquet",
        workspace.path / "metrics/sgcc/knn.json",
    )
    before = splits.read_bytes(), metrics.read_bytes()
    splits.write_bytes(before[0][:100])
    metrics.unlink()
    assert workspace.computed_by(tool) == {"split_meters sgcc", "evaluate_model sgcc knn"}
    assert (splits.read_bytes(), metrics.read_bytes()) == before


def test_dvc_experiments_reach_one_model(workspace):
    before = workspace.metrics("knn")
    assert workspace.computed_by("dvc exp run -S models.knn.neighbours=9") == KNN_ONWARDS
    assert workspace.metrics("knn") != before


@pytest.mark.parametrize("how", ["--temp", "--queue"])
def test_dvc_experiments_in_a_copy_use_that_copys_code(workspace, how):
    before = workspace.metrics("knn")
    workspace.edit("etd/models/knn.py", "count = min(", "print('edited copy'); count = min(")
    output = workspace.shell(f"dvc exp run {how} -n trial -S models.knn.neighbours=9")
    if how == "--queue":
        workspace.shell("git checkout -q etd")
        output = workspace.shell("dvc exp run --run-all") + workspace.shell("dvc queue logs trial")
    assert "edited copy" in output
    assert set(re.findall(r"^(.+): running", output, re.M)) == KNN_ONWARDS
    assert workspace.metrics("knn") == before
    workspace.shell("dvc exp apply trial")
    assert workspace.metrics("knn") != before


def test_the_demo_with_its_empty_raw_folder_is_pulled_too(tmp_path):
    origin = Workspace.create(tmp_path / "origin", TINY_PARAMS | {"models": {"knn": {}}})
    origin.shell(f"dvc repro && dvc remote add -d store {tmp_path}/remote && dvc push")
    origin.commit()
    origin.shell("git clone -q . ../clone")
    assert "Running stage" not in Workspace(tmp_path / "clone").shell("dvc pull && dvc repro")


def test_own_estimator_joins_and_a_removed_model_leaves(workspace):
    (workspace.path / "mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\n"
        "def tree(depth):\n    return DecisionTreeClassifier(max_depth=depth)\n"
    )
    entry = "  mine: {estimator: mine.tree, arguments: {depth: 2}}"
    workspace.edit("params.yaml", "  knn:\n    neighbours: 5", entry)
    mine_onwards = {job.replace("knn", "mine") for job in KNN_ONWARDS}
    assert workspace.computed_by("dvc") == mine_onwards
    leaderboard = (workspace.path / "reports/leaderboard.md").read_text()
    assert "| mine |" in leaderboard
    assert "| knn |" not in leaderboard
    workspace.edit("mine.py", "=depth", "=depth + 3")
    assert workspace.computed_by("dvc") == mine_onwards


def test_the_readme_comparison(workspace):
    commands = blocks("README.md", "sh", "## Compare two runs")[0]
    (workspace.path / "notes.txt").write_text("something to commit")
    output = workspace.shell(f"set -e\n{commands}")
    assert re.search(r"models\.xgboost\.max_depth +6 +2", output)
    assert re.search(r"metrics/sgcc/xgboost\.json +roc_auc", output)
    assert "metrics/sgcc/knn.json  " not in output
    plots = (workspace.path / "dvc_plots/index.html").read_text()
    assert "false_alarm_rate" in plots
    assert "precision" in plots


def test_a_script_run_by_hand_deletes_nothing(workspace):
    (workspace.path / "models/sgcc/notes.txt").write_text("mine")
    before = set(workspace.path.rglob("*"))
    workspace.shell("sh workflow/python.sh workflow/scripts/fit_model.py model=knn")
    assert before <= set(workspace.path.rglob("*"))
