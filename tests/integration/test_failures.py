"""Runs that are killed, interrupted, doubled or given bad input."""

import os
import signal
import time

import pytest

from etd.pipeline.jobs import load_jobs
from etd.pipeline.records import record_holds
from etd.pipeline.stages import stage_rules
from tests.integration.workspace import TINY_PARAMS, TOOLS, Workspace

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
    assert workspace.computed_by(tool) == {
        "fit_model sgcc knn",
        "evaluate_model sgcc knn",
        "write_report",
    }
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


def test_config_on_the_command_line_is_refused(workspace):
    assert "params.yaml" in workspace.shell("snakemake -c1 --config seed=1", should_fail=True)


def test_every_kind_of_step_killed_mid_write_leaves_nothing_whole_and_resumes(
    tmp_path, monkeypatch
):
    plan = {"visits": 2, "tariff": 0.2, "visit_cost": 1}
    params = TINY_PARAMS | {
        "demo": {"consumers": 100, "consumer_days": 21},
        "models": {"knn": {}},
        "inspections": {"town": {"dataset": "sgcc", "plan": plan}},
    }
    workspace = Workspace.create(tmp_path / "killed", params)
    (workspace.path / "sitecustomize.py").write_text(
        "import os\n"
        "def killed(source, target):\n"
        "    os.truncate(source, os.path.getsize(source) // 2)\n"
        "    os.kill(os.getpid(), 9)\n"
        "if 'KILL' in os.environ:\n"
        "    os.replace = killed\n"
    )
    monkeypatch.chdir(workspace.path)
    jobs = load_jobs().under("")
    assert {job.rule for job in jobs} == {rule.name for rule in stage_rules("")}
    for job in jobs:
        chosen = " ".join(f"{name}={value}" for name, value in job.wildcards.items())
        script = f"sh workflow/python.sh workflow/scripts/{job.rule}.py {chosen}"
        workspace.shell(f"KILL=1 {script}", should_fail=True)
        assert not any(path.exists() for path in (*job.outputs.values(), job.record))
        assert workspace.computed_by(script) == {str(job)}
        assert record_holds(job)
    assert not list(workspace.path.rglob("*.partial"))
