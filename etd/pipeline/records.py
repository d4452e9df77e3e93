"""A job's record: its parameters, and the hashes of its code, inputs and outputs.

A record holds while all of these are as it says, and then the job need not run. This is the only
test of "up to date" under both Snakemake and DVC, and it never depends on file times.
"""

import glob
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock

from etd.files import PARTIAL_SUFFIX, write_json, write_text
from etd.pipeline.hashes import STATE, file_hash, text_hash
from etd.pipeline.job import Job


def hashes_of(paths: Iterable[Path]) -> dict[str, str | None]:
    return {path.as_posix(): file_hash(path) for path in paths}


def read_record(path: Path) -> dict[str, Any]:
    """The record, or an empty one if its file is missing or damaged."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return {}


def _causes(job: Job) -> dict[str, Any]:
    return {"params": job.params, "code": job.code, "inputs": hashes_of(job.input_paths)}


def record_holds(job: Job) -> bool:
    """The device is not compared, so that a result made on a GPU stands on any machine."""
    record = read_record(job.record)
    return (
        bool(record)
        and record.get("outputs") == hashes_of(job.outputs.values())
        and all(record.get(key) == value for key, value in _causes(job).items())
    )


def delete_recorded_outputs(record: Path, keep: set[Path]) -> None:
    """Delete the files that a record names, unless someone has edited them since."""
    for name, digest in read_record(record).get("outputs", {}).items():
        path = Path(name)
        is_ours = path.is_file() and path.resolve().is_relative_to(Path.cwd())
        if is_ours and path not in keep and file_hash(path) == digest:
            path.unlink()


def run_recorded(job: Job, compute: Callable[[], str]) -> None:
    """Compute the job's outputs and write its record, unless the record already holds.

    `compute` returns the name of the device that it used.
    """
    # A cluster may still be running this job for a Snakemake that was killed.
    with FileLock(STATE / "locks" / text_hash(str(job.record))):
        if record_holds(job):
            return
        causes, outputs = _causes(job), set(job.outputs.values())
        for path in (*outputs, job.record):
            for leftover in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        device = compute()
        delete_recorded_outputs(job.record, keep=outputs)
        write_json(
            job.record, causes | {"outputs": hashes_of(job.outputs.values()), "device": device}
        )


def write_skip_notes(job: Job) -> None:
    """A job with nothing to compute still writes its outputs, and each says why."""
    for path in job.outputs.values():
        if path.suffix == ".json":
            write_json(path, {"skipped": job.params["skipped"]})
        else:
            write_text(path, f"skipped: {job.params['skipped']}\n")
