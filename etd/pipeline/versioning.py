"""Keeps DVC's view of a workspace true, whichever tool runs the jobs."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from etd.errors import EtdError, exit_on_user_error
from etd.files import write_text
from etd.pipeline.hashes import PACKAGE
from etd.pipeline.job import Job
from etd.pipeline.jobs import Jobs, load_jobs
from etd.pipeline.params import Params
from etd.pipeline.records import is_current, recipe
from etd.pipeline.rules import OUTCOMES, RAW, REPRODUCE_ROOT, RULES, Rule
from etd.pipeline.sources import RAW_POINTER
from etd.pipeline.stages import (
    CHECK_STAGE,
    SECTION_OF,
    dvc_yaml,
    looped,
    recipe_file,
    stage_inputs,
    stage_rules,
    tidy_folders,
)
from etd.settings import create_named


def own_estimators(params: Params) -> list[dict]:
    return [
        entry["settings"]
        for entry in params.models.values()
        if entry and entry["kind"] == "estimator"
    ]


def _stages(jobs: Jobs, root: str) -> Iterator[tuple[Rule, dict[str, str], list[Job]]]:
    for rule in stage_rules(root):
        choices = [{"root": root}]
        for name in looped(rule, root):
            choices = [
                choice | {name: value}
                for choice in choices
                for value in getattr(jobs.params, SECTION_OF[name])
            ]
        for values in choices:
            yield rule, values, jobs.matching(rule.name, values)


def _update(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)


def prepare_workspace(jobs: Jobs) -> None:
    """Check what only an import can check, then write each stage's recipe and dvc.yaml."""
    for settings in own_estimators(jobs.params):
        create_named(settings["estimator"], settings["arguments"], seed=0)
    # DVC needs the folders that the report reads, even where no fit will fill them.
    for folder in (RAW, OUTCOMES, *stage_inputs(RULES["write_report"], {"root": ""})):
        Path(folder).mkdir(parents=True, exist_ok=True)
    # Recipes must not follow the raw files, which the first stage does not watch.
    recipes = Jobs(jobs.params, jobs.sources.one_of_each())
    for root in ("", REPRODUCE_ROOT):
        for rule, values, stage_jobs in _stages(recipes, root):
            content = json.dumps([recipe(job) for job in stage_jobs], indent=1)
            _update(Path(recipe_file(rule, root, values)), content)
    is_code_in_workspace = PACKAGE.parent.samefile(".") and not own_estimators(jobs.params)
    always_checks = not (is_code_in_workspace and jobs.params.experiments and jobs.params.models)
    _update(Path("dvc.yaml"), dvc_yaml("", always_checks))


def _dvc(*arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "dvc", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise EtdError(f"`dvc {arguments[0]}` failed: {done.stderr.strip()}")


def check_params() -> None:
    """DVC's first stage."""
    with exit_on_user_error():
        prepare_workspace(load_jobs())
        if not RAW_POINTER.exists():
            _dvc("add", RAW)


def commit_current_stages(jobs: Jobs) -> None:
    """Put in DVC's cache and lock what Snakemake made, or `dvc push` would leave it behind."""
    is_current.cache_clear()
    targets, is_main_whole = [CHECK_STAGE], True
    for rule, values, stage_jobs in _stages(jobs, ""):
        if all(map(is_current, stage_jobs)):
            tidy_folders(rule, values, jobs.by_rule[rule.name])
            suffix = "-".join(values[name] for name in looped(rule, ""))
            targets.append(f"{rule.name}@{suffix}" if suffix else rule.name)
        else:
            is_main_whole = False
    # Naming each stage makes DVC read the whole project for each.
    targets = ["dvc.yaml"] if is_main_whole else targets
    if all(map(is_current, jobs.under(REPRODUCE_ROOT))):
        _update(Path(REPRODUCE_ROOT, "dvc.yaml"), dvc_yaml(REPRODUCE_ROOT))
        targets.append(f"{REPRODUCE_ROOT}dvc.yaml")
    if RAW_POINTER.exists():
        targets.append(str(RAW_POINTER))
    else:
        _dvc("add", RAW)
    _dvc("commit", "--force", *targets)
