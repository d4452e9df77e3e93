"""What a run does before, between and after its jobs."""

import logging
import os
import signal
import sys
from typing import Any

from filelock import FileLock, Timeout
from snakemake.logging import logger
from tqdm import tqdm

from etd.errors import EtdError
from etd.files import write_text
from etd.pipeline import versioning
from etd.pipeline.dvc_view import DvcView
from etd.pipeline.hashes import STATE
from etd.pipeline.job import Job
from etd.pipeline.plans import hand_out_plan
from etd.pipeline.records import record_holds
from etd.pipeline.stages import TARGET_OF_ROOT
from etd.pipeline.workspace import (
    INTERPRETER_FILE,
)

UNCOMMITTED = STATE / "uncommitted"
"""This file exists while there are results that DVC has not been given."""


class Run:
    """Snakemake calls `begin`, `prepare`, `start` and `finish`, in that order."""

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.etd_rules = workflow, set(workflow.rules)
        self.is_under_dvc = "DVC_STAGE" in os.environ
        self.bar = tqdm(disable=True)
        self.dvc_view: DvcView | None = None

    @property
    def is_real(self) -> bool:
        """Whether this process may change the workspace, unlike `--dag` or a job on a cluster."""
        is_executing = self.workflow.is_main_process and self.workflow.executor_plugin
        return bool(is_executing) and (self.is_under_dvc or not self.workflow.dryrun)

    def begin(self) -> None:
        """Take the lock, before Snakemake looks for the jobs."""
        if self.is_real:
            # Unlike Snakemake's own lock, this one ends with its process, so a kill leaves none.
            self.lock = FileLock(STATE / "snakemake.lock", blocking=False)
            try:
                self.lock.acquire()
            except Timeout:
                raise EtdError(
                    "Another run is using this folder. Wait for it, then run again."
                ) from None
            write_text(INTERPRETER_FILE, sys.executable)
        if self.workflow.is_main_process:
            versioning.merge_outcomes(self.workflow.config["inspections"])

    def prepare(self, jobs: list[Job]) -> None:
        """Bring DVC's files up to date. This happens even if no job needs to run."""
        if not self.is_real:
            return
        versioning.version_supplied_files()
        self.jobs, asked = jobs, self.workflow.dag_settings
        targets = {rule.name: rule for rule in self.workflow.dag.targetrules}
        roots = [root for root, name in TARGET_OF_ROOT.items() if name in targets]
        # A run for one file, or of some rules, does not know all the jobs.
        if roots and not (asked.allowed_rules or asked.batch):
            self.dvc_view = DvcView(self.workflow, jobs, roots)
            self.dvc_view.write_files()
            # The outputs of a user's own rule may have been asked for by name, so they stay.
            self.dvc_view.delete_obsolete_results(self.etd_rules)
            if UNCOMMITTED.exists() and not self.is_under_dvc:
                self.workflow.dag.forcerules.add(targets[TARGET_OF_ROOT[roots[0]]])
        self._hand_out_plans()

    def _hand_out_plans(self) -> None:
        for job in self.jobs:
            if job.rule == "plan_visits" and record_holds(job):
                hand_out_plan(job.outputs["plan"])

    def start(self) -> None:
        """Make the forced jobs' records fail, and replace Snakemake's remarks by a progress bar."""
        if not self.is_under_dvc:
            UNCOMMITTED.touch()
        for job in self.workflow.dag.forced_jobs():
            job.record.unlink(missing_ok=True)
        if self.workflow.local_exec:
            # With this limiter, each finished job leaves a timer that wakes the scheduler forever.
            self.workflow.scheduler.job_rate_limiter = None
        if self.workflow.output_settings.quiet and not self.workflow.output_settings.verbose:
            logger.addFilter(lambda remark: remark.levelno > logging.INFO)
            logger.addFilter(lambda remark: "no backup found" not in str(remark.msg))
        total = sum(bool(job.output) for job in self.workflow.dag.needrun_jobs())
        self.bar = tqdm(total=total, unit=" jobs", leave=False, disable=None)

    def announce(self, job: Job) -> None:
        """A terminal shows the job in the progress bar. Anything else gets a line for each job."""
        self.bar.set_postfix_str(str(job))
        if self.bar.disable:
            try:
                sys.stderr.write(f"{job}: running\n")
            except BrokenPipeError:
                # Snakemake would hang, holding the lock. The records let a later run resume.
                os._exit(128 + signal.SIGPIPE)

    def finish(self) -> None:
        """Give DVC the results, so that `dvc push` has them, and show the leaderboard."""
        self.bar.close()
        self._hand_out_plans()
        if self.dvc_view and not self.is_under_dvc:
            try:
                self.dvc_view.commit()
                UNCOMMITTED.unlink()
            except EtdError as error:
                print(f"The results are not versioned yet. {error}", file=sys.stderr)
        ran = [self.workflow.dag.described.get(job) for job in self.workflow.dag.finished_jobs]
        for job in ran:
            if job and job.rule == "write_report":
                print(job.outputs["summary.txt"].read_text(encoding="utf-8"))
                print(f"Full report: {job.outputs['report.html']}")
