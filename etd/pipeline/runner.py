"""Runs a rule's jobs for its script, skipping those whose records hold."""

import glob
import json
import os
import sys
import time
from importlib import import_module

from filelock import FileLock
from threadpoolctl import threadpool_limits

from etd.errors import EtdError, exit_on_user_error
from etd.files import PARTIAL_SUFFIX, write_text
from etd.hardware import THREADS_VARIABLE, thread_count
from etd.pipeline.hashes import STATE, text_hash
from etd.pipeline.job import Job
from etd.pipeline.jobs import load_jobs
from etd.pipeline.records import causes, record_holds, step_module, write_record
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
        if job.skip_reason:
            for path in job.outputs.values():
                write_text(path, _skip_note(path.suffix, job.skip_reason))
        else:
            try:
                import_module(step_module(job.rule)).run(job)
            except EtdError as error:
                raise EtdError(f"{job}: {error}") from None
        write_record(job, causes_at_start)
        outcome = f"skipped: {job.skip_reason}" if job.skip_reason else "done"
        print(f"{job}: {outcome} ({time.monotonic() - started:.1f} s)", file=sys.stderr)


def _skip_note(suffix: str, reason: str) -> str:
    return (json.dumps({"skipped": reason}) if suffix == ".json" else f"skipped: {reason}") + "\n"


def main(rule: str) -> None:
    """Arguments such as `model=svm` choose the jobs; a wildcard left out means all its values."""
    with exit_on_user_error():
        wildcards = dict(argument.split("=", 1) for argument in sys.argv[1:])
        jobs = load_jobs()
        # Snakemake sets this itself. Under DVC the same count gives the same last digits.
        os.environ.setdefault(THREADS_VARIABLE, str(jobs.threads(RULES[rule])))
        threadpool_limits(thread_count())
        chosen = jobs.matching(rule, wildcards)
        for job in chosen:
            run_job(job)
        tidy_folders(RULES[rule], wildcards, chosen)
