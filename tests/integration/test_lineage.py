"""What each tool recomputes, and that it recomputes nothing else."""

import json
import re

import pytest

from tests.integration.manual import blocks
from tests.integration.workspace import CHECKOUT, KNN_ONWARDS, TINY_PARAMS, TOOLS, Workspace

either_tool = pytest.mark.parametrize("tool", TOOLS)


def other(tool):
    return "dvc" if tool == "snakemake" else "snakemake"


def test_after_snakemake_neither_tool_has_work(workspace):
    assert (workspace.path / "dvc.yaml").read_text() == (CHECKOUT / "dvc.yaml").read_text()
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
    (pointer,) = fresh.path.glob("data/pointers/raw/sgcc/*.dvc")
    assert "md5: " in pointer.read_text()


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
        "from sklearn.tree import DecisionTreeClassifier\nfrom helper import EXTRA\n"
        "def tree(depth):\n    return DecisionTreeClassifier(max_depth=depth + EXTRA)\n"
    )
    (workspace.path / "helper.py").write_text("EXTRA = 0\n")
    entry = "  mine: {estimator: mine.tree, arguments: {depth: 2}}"
    workspace.edit("params.yaml", "  knn:\n    neighbours: 5", entry)
    mine_onwards = {job.replace("knn", "mine") for job in KNN_ONWARDS}
    assert workspace.computed_by("dvc") == mine_onwards
    leaderboard = (workspace.path / "reports/leaderboard.md").read_text()
    assert "| mine |" in leaderboard
    assert "| knn |" not in leaderboard
    assert not list(workspace.path.glob("[dmp]*/**/knn.*"))
    workspace.edit("mine.py", "=depth", "=depth + 3")
    assert workspace.computed_by("dvc") == mine_onwards
    workspace.edit("helper.py", "0", "-4")
    assert workspace.computed_by("dvc") == mine_onwards


def test_the_readme_comparison(workspace):
    commands = blocks("README.md", "sh", "## Compare two runs")[0]
    (workspace.path / "notes.txt").write_text("something to commit")
    output = workspace.shell(f"set -e\n{commands}")
    assert re.search(r"models\.xgboost\.max_depth +6 +2", output)
    assert re.search(r"metrics/sgcc/xgboost\.json +roc_auc", output)
    assert "metrics/sgcc/knn.json  " not in output
    table = workspace.shell(blocks("docs/pipeline.md", "sh", "## Comparing runs")[0])
    assert re.search(r"Experiment +\S*xgboost.json:roc_auc +models.xgboost.max_depth *\n", table)
    assert output.count("metrics/sgcc/xgboost.json  ") <= 12
    plots = (workspace.path / "dvc_plots/index.html").read_text()
    assert "false_alarm_rate" in plots
    assert "precision" in plots


@pytest.mark.parametrize(
    "command", ["snakemake --cores all --forcerun fit_model", "dvc repro -f -s fit_model"]
)
def test_forced_jobs_are_computed_again(workspace, command):
    assert workspace.computed_by(command) == {"fit_model sgcc knn", "fit_model sgcc xgboost"}


def test_comments_and_unused_code_rerun_no_fit(workspace):
    with (workspace.path / "etd/models/knn.py").open("a") as module:
        module.write("# A comment.\n")
    with (workspace.path / "etd/simulate/attacks.py").open("a") as module:
        module.write("UNUSED = 1\n")
    assert workspace.computed_by("snakemake") <= {"make_examples sgcc", "write_report"}


def test_the_manuals_own_rule_follows_its_code_and_section_under_both_tools(workspace):
    heading, table = "## Your own rule", workspace.path / "tables/passed.md"
    rule, script = blocks("docs/pipeline.md", "python", heading)
    (workspace.path / "workflow/rules/passed.smk").write_text(
        f"{rule}\nrule count:\n    input: rules.list_passed.output\n    output: 'count.txt'\n"
        "    shell: 'wc -l < {input} > {output}'\n"
    )
    (workspace.path / "workflow/scripts/list_passed.py").write_text(script)
    with (workspace.path / "params.yaml").open("a") as params:
        params.write(blocks("docs/pipeline.md", "yaml", heading)[0])
    assert workspace.computed_by("dvc") == {"list_passed", "count"}
    assert table.read_text() == ""
    assert "up to date" in workspace.shell("dvc status list_passed count")

    workspace.edit("params.yaml", "least_roc_auc: 0.8", "least_roc_auc: 0")
    assert workspace.computed_by("snakemake") == {"list_passed", "count"}
    assert (workspace.path / "count.txt").read_text().strip() == "2"
    workspace.edit("workflow/scripts/list_passed.py", '"- ', '"* ')
    assert workspace.computed_by("dvc") == {"list_passed", "count"}
    assert table.read_text().startswith("* ")
    workspace.edit("workflow/rules/passed.smk", "wc -l", "wc -c")
    assert workspace.computed_by("snakemake") == {"count"}


def test_the_workflow_passes_the_linter_and_has_a_small_picture(workspace):
    assert "good condition" in workspace.shell("snakemake --lint")
    workspace.edit("params.yaml", "neighbours: 5", f"grid: {{neighbours: {list(range(1, 13))}}}")
    assert workspace.shell("snakemake --dag").count("label = ") < 15
