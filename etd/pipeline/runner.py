"""Runs a rule's jobs for its script, skipping those whose records hold."""

import glob
import os
import sys
import time
from importlib import import_module

from filelock import FileLock
from threadpoolctl import threadpool_limits

from etd.errors import EtdError, exit_on_user_error
from etd.files import PARTIAL_SUFFIX, write_json, write_text
from etd.hardware import THREADS_VARIABLE, thread_count
from etd.pipeline.hashes import STATE, text_hash
from etd.pipeline.job import Job
from etd.pipeline.jobs import load_jobs
from etd.pipeline.records import (
    causes,
    edited_outputs,
    read_record,
    record_holds,
    step_module,
    write_record,
)
from etd.pipeline.rules import RULES
from etd.pipeline.stages import tidy_folders


def run_job(job: Job) -> None:
    # A killed Snakemake can leave this job running, and DVC may be running beside it.
    with FileLock(STATE / "locks" / text_hash(str(job.record))):
        if record_holds(job):
            print(f"{job}: up to date", file=sys.stderr)
            return
        print(f"{job}: running", file=sys.stderr)
        started, causes_at_start = time.monotonic(), causes(job)
        for path in (*job.outputs.values(), job.record):
            for leftover in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        if job.skip_reason or read_record(job).get("skipped"):
            _replace_skip_notes(job)
        if not job.skip_reason:
            try:
                import_module(step_module(job.rule)).run(job)
            except EtdError as error:
                raise EtdError(f"{job}: {error}") from None
        write_record(job, causes_at_start)
        outcome = f"skipped: {job.skip_reason}" if job.skip_reason else "done"
        print(f"{job}: {outcome} ({time.monotonic() - started:.1f} s)", file=sys.stderr)


def _replace_skip_notes(job: Job) -> None:
    """Write or remove them, but never in place of a visit list that someone has filled in."""
    for path in set(job.outputs.values()) - edited_outputs(job):
        if not job.skip_reason:
            path.unlink(missing_ok=True)
        elif path.suffix == ".json":
            write_json(path, {"skipped": job.skip_reason})
        else:
            write_text(path, f"skipped: {job.skip_reason}\n")


def main(rule: str) -> None:
    """Arguments such as `model=svm` choose the jobs; a wildcard left out means all its values."""
    with exit_on_user_error():
        wildcards = dict(argument.split("=", 1) for argument in sys.argv[1:])
        jobs = load_jobs()
        # Snakemake sets this itself. Under DVC the same count gives the same last digits.
        os.environ.setdefault(THREADS_VARIABLE, str(jobs.threads(RULES[rule])))
        threadpool_limits(thread_count())
        for job in jobs.matching(rule, wildcards):
            run_job(job)
        tidy_folders(RULES[rule], wildcards, jobs.by_rule[rule])
