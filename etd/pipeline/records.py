"""A job's record: its parameters and the hashes of its code, inputs and outputs.

A job is current when its record holds. Snakemake and DVC both ask it, and neither's file times.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from etd.files import write_json
from etd.pipeline.hashes import code_hashes, file_hash
from etd.pipeline.job import Job


def step_module(rule: str) -> str:
    return f"etd.pipeline.steps.{rule}"


def recipe(job: Job) -> dict[str, Any]:
    """What decides a job's result, apart from data."""
    return {"params": job.params, "code": code_hashes((step_module(job.rule), *job.modules))}


def _hashes(paths: Iterable[Path]) -> dict[str, str | None]:
    return {path.as_posix(): file_hash(path) for path in paths}


def causes(job: Job) -> dict[str, Any]:
    inputs = _hashes(path for paths in job.inputs.values() for path in paths)
    return job.origin | {"skipped": job.skip_reason} | recipe(job) | {"inputs": inputs}


def write_record(job: Job, causes_at_start: dict[str, Any]) -> None:
    write_json(job.record, causes_at_start | {"outputs": _hashes(job.outputs.values())})


def read_record(job: Job) -> dict[str, Any]:
    """Empty if the record is missing or damaged."""
    try:
        return json.loads(job.record.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def edited_outputs(job: Job) -> set[Path]:
    recorded = read_record(job).get("outputs", {})
    return {Path(name) for name in recorded if file_hash(Path(name)) not in (None, recorded[name])}


def record_holds(job: Job) -> bool:
    record = read_record(job)
    return bool(record) and record == causes(job) | {"outputs": _hashes(job.outputs.values())}


@cache
def is_current(job: Job) -> bool:
    """Whether its record and all those upstream held when first asked."""
    return all(map(is_current, job.upstream)) and record_holds(job)
