"""Runs that are killed, interrupted, doubled or given bad input."""

import os
import re
import signal
import time

import pytest

from tests.integration.workspace import KNN_ONWARDS, TINY_PARAMS, TOOLS, Workspace

either_tool = pytest.mark.parametrize("tool", TOOLS)


def start_and_pause(workspace, tool):
    """Start a run that stops after writing knn's new scores, before they replace the old."""
    workspace.edit("params.yaml", "neighbours: 5", "neighbours: 9")
    # Injected from outside etd/, so that no code hash changes.
    (workspace.path / "sitecustomize.py").write_text(
        "import os, time\n"
        "replace = os.replace\n"
        "def paused(source, target):\n"
        "    while str(target).endswith('knn.parquet') and os.path.exists('pause'):\n"
        "        open('paused', 'w').close()\n"
        "        time.sleep(0.1)\n"
        "    replace(source, target)\n"
        "os.replace = paused\n"
    )
    (workspace.path / "pause").touch()
    process = workspace.start(f"exec {TOOLS[tool]}")
    while not (workspace.path / "paused").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.1)
    return process


@pytest.mark.parametrize(
    ("tool", "ending"),
    [("snakemake", signal.SIGKILL), ("dvc", signal.SIGKILL), ("snakemake", signal.SIGINT)],
)
def test_a_run_ended_mid_write_keeps_old_results_and_resumes(workspace, tool, ending):
    scores = workspace.path / "data/scores/sgcc/knn.parquet"
    before = scores.read_bytes()
    process = start_and_pause(workspace, tool)
    if ending == signal.SIGINT:
        assert "Another run" in workspace.shell(TOOLS[tool], should_fail=True)
    os.killpg(process.pid, ending)
    assert "Traceback" not in process.communicate()[0]
    assert scores.read_bytes() == before

    (workspace.path / "pause").unlink()
    assert workspace.computed_by(tool) == KNN_ONWARDS
    assert scores.read_bytes() != before
    assert not list(scores.parent.glob("*.partial"))
    assert "up to date" in workspace.shell("dvc status")


@either_tool
def test_a_malformed_file_is_named_and_leaves_no_output(workspace, tool):
    (workspace.path / "data/raw/sgcc/empty.csv").touch()
    assert "empty.csv" in workspace.shell(TOOLS[tool], should_fail=True).split("Error:")[1]
    assert not list((workspace.path / "data/parts/sgcc").glob("*empty*"))


@either_tool
def test_an_unknown_key_stops_the_run_before_any_job(workspace, tool):
    workspace.edit("params.yaml", "neighbours:", "neighbors:")
    output = workspace.shell(TOOLS[tool], should_fail=True)
    assert "models.knn.neighbors: unknown key" in output
    assert ": running" not in output


def test_a_date_that_dvc_cannot_read_is_named(workspace):
    workspace.edit(
        "params.yaml", "scale: minmax", "scale: minmax\n    split: {test_from: 2018-06-20}"
    )
    output = workspace.shell("snakemake -c1 --until split_meters --keep-going || true")
    assert 'Write "2018-06-20" in params.yaml' in output


def test_config_on_the_command_line_is_refused(workspace):
    assert "params.yaml" in workspace.shell("snakemake -c1 --config seed=1", should_fail=True)


def test_every_kind_of_step_killed_mid_write_leaves_nothing_whole_and_resumes(tmp_path):
    plan = {"visits": 2, "tariff": 0.2, "visit_cost": 1}
    params = TINY_PARAMS | {
        "demo": {"consumers": 100, "consumer_days": 21},
        "models": {"knn": {}},
        "inspections": {"town": {"dataset": "sgcc", "plan": plan}},
    }
    workspace = Workspace.create(tmp_path / "killed", params)
    # Each job's first attempt is killed as it moves its first half-written output into place.
    (workspace.path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "replace = os.replace\n"
        "def killed_once(source, target):\n"
        "    frame = sys._getframe()\n"
        "    while 'job' not in frame.f_locals:\n"
        "        frame = frame.f_back\n"
        "    job = frame.f_locals['job']\n"
        "    if target not in job.outputs.values() or os.path.exists(f'killed {job}'):\n"
        "        return replace(source, target)\n"
        "    if not any(path.exists() for path in (*job.outputs.values(), job.record)):\n"
        "        open(f'killed {job}', 'w').close()\n"
        "    os.truncate(source, os.path.getsize(source) // 2)\n"
        "    os.kill(os.getpid(), 9)\n"
        "def watched(source, target):\n"
        "    return (replace if os.path.isabs(target) else killed_once)(source, target)\n"
        "if 'etd.pipeline.worker' in sys.orig_argv:\n"
        "    os.replace = watched\n"
    )
    output = workspace.shell("snakemake --cores all --retries 1")
    jobs = re.findall(r"^(.+): running$", output, re.M)
    killed = [path.name.removeprefix("killed ") for path in workspace.path.glob("killed *")]
    assert sorted(jobs) == sorted(killed * 2)
    rules = {path.stem for path in workspace.path.glob("workflow/scripts/*.py")}
    assert {job.split()[0] for job in jobs} == rules - {"tabulate_studies"}
    assert "Nothing to be done" in workspace.shell("snakemake --cores all")
    assert not list(workspace.path.rglob("*.partial"))


def test_a_run_whose_output_is_closed_ends_and_resumes(workspace):
    (workspace.path / "metrics/sgcc/knn.json").unlink()
    run = "timeout -s KILL 60 snakemake --cores all 2>&1; echo $? > status"
    workspace.shell(f"({run}) | grep -q -m1 evaluate_model")
    assert (workspace.path / "status").read_text().strip() != "137"
    workspace.shell("snakemake --cores all")
    assert workspace.metrics("knn")["roc_auc"] > 0
