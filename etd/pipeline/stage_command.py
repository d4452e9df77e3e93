"""The command of every DVC stage, which asks Snakemake to run the stage's jobs.

When DVC runs the whole pipeline, the first stage that it starts runs every job, so that jobs of
different rules can run side by side. DVC then only records the other stages' outputs.
"""

import os
import subprocess
import sys
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from etd.errors import exit_on_user_error
from etd.files import write_text
from etd.pipeline.hashes import STATE
from etd.pipeline.workspace import FIRST_STAGE


def _dvc_command() -> tuple[str, list[str]]:
    """What identifies the DVC process, and its arguments, which it does not pass to a stage."""
    for process in psutil.Process().parents():
        words = process.cmdline()
        for position, word in enumerate(words):
            if word in ("repro", "exp", "experiments"):
                return f"{process.pid} {process.create_time()}", words[position:]
    return "", []


def _snakemake(*arguments: str, output: int | None = None) -> None:
    command = [sys.executable, "-m", "snakemake", "--cores", "all", *arguments]
    if status := subprocess.run(command, stdout=output).returncode:
        sys.exit(status)


def run_stage(target: str, name: str) -> None:
    """`target` is the Snakemake target that the stage is part of."""
    (process, arguments), finished = _dvc_command(), STATE / f"finished_{target}"
    if finished.exists() and finished.read_text() == process:
        return
    # The stages that end above should not wait for these imports.
    from dvc.cli import parse_args

    from etd.pipeline.versioning import borrow_unversioned_files, dvc_commit

    project = "dvc.yaml" if target == "all" else f"{target}/dvc.yaml"
    asked = vars(parse_args(arguments)) if arguments else {"targets": [name]}
    is_forced = asked.get("force") or asked.get("force_downstream")
    borrow_unversioned_files(Path(os.environ.get("DVC_ROOT", ".")))
    if project in (asked.get("targets") or ["dvc.yaml"]):
        known = YAML(typ="safe").load(Path(project))["stages"]
        _snakemake(target, *(["--forceall"] if is_forced else []))
        write_text(finished, process)
        # DVC has read its file already, so it does not know the stage of a new rule.
        if new := YAML(typ="safe").load(Path(project))["stages"].keys() - known.keys():
            dvc_commit(*(f"{project}:{stage}" for stage in new))
    elif name == FIRST_STAGE:  # Under DVC, even a dry run writes the fingerprints.
        _snakemake(target, "--dry-run", output=subprocess.DEVNULL)
    else:
        _snakemake(target, "--until", name, *(["--forcerun", name] if is_forced else []))


if __name__ == "__main__":
    with exit_on_user_error():
        run_stage(*sys.argv[1:])
