"""What a run does before, between and after its jobs."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from snakemake.logging import logger
from tqdm import tqdm

from etd.errors import EtdError
from etd.files import write_text
from etd.pipeline import versioning
from etd.pipeline.hashes import STATE, text_hash
from etd.pipeline.job import Job
from etd.pipeline.plans import hand_out_plan
from etd.pipeline.records import delete_recorded_outputs, hashes_of, record_holds
from etd.pipeline.stages import RAW_LINK, TARGET_OF_ROOT, Stage, dvc_project, stages_of
from etd.pipeline.workspace import (
    FIRST_STAGE,
    INTERPRETER_FILE,
    RAW,
    TEMPLATE,
    write_yaml,
)

UNCOMMITTED = STATE / "uncommitted"
"""This file exists while there are results that DVC has not been given."""


def _input_paths(job: Job) -> list[Path]:
    return [path for paths in job.inputs.values() for path in paths]


class Run:
    """Snakemake calls `begin`, `prepare`, `start` and `finish`, in that order."""

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.etd_rules = workflow, set(workflow.rules)
        self.is_under_dvc = "DVC_STAGE" in os.environ
        self.bar = tqdm(disable=True)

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
            versioning.merge_outcomes()

    def prepare(self, jobs: list[Job]) -> None:
        """Bring DVC's files up to date. This happens even if no job needs to run."""
        if not self.is_real:
            return
        versioning.version_supplied_files()
        dag, self.jobs = self.workflow.dag, sorted(jobs, key=str)
        made = {path for job in jobs for path in job.outputs.values()}
        self.supplied = {path for job in jobs for path in _input_paths(job)} - made
        targets = {rule.name: rule for rule in dag.targetrules}
        # A run for one file does not know all of a rule's jobs, so it leaves the stages alone.
        self.roots = [root for root, name in TARGET_OF_ROOT.items() if name in targets]
        self.stages: list[Stage] = []
        for root in TARGET_OF_ROOT if self.roots else ():
            stages = stages_of(list(self.workflow.rules), root)
            if root in self.roots:
                write_yaml(Path(root, "dvc.yaml"), dvc_project(stages, dag, self._can_dvc_watch()))
            self.stages += [stage for stage in stages if root in self.roots or self._jobs(stage)]
            if not root or root in self.roots:
                for folder in (folder for stage in stages for folder in stage.folders):
                    Path(folder).mkdir(parents=True, exist_ok=True)
        for stage in self.stages:
            self._write_fingerprint(stage)
            self._delete_obsolete_results(stage)
        if UNCOMMITTED.exists() and not self.is_under_dvc:
            dag.forcerules.update(targets[TARGET_OF_ROOT[root]] for root in self.roots)
        self._hand_out_plans()

    def _jobs(self, stage: Stage) -> list[Job]:
        records = f"{stage.root}lineage"
        return [
            job
            for job in self.jobs
            if job.rule == stage.rule.name and job.record.is_relative_to(records)
        ]

    def _can_dvc_watch(self) -> bool:
        """DVC sees the code of a checkout, but no installed package, link or file of the user's."""
        sources = {name for job in self.jobs for name in job.code if "." in name}
        watched = {RAW, versioning.OUTCOME_COPIES}
        return (
            TEMPLATE.samefile(".")
            and RAW_LINK.is_symlink()
            and all(name.startswith(("etd/", "workflow/")) for name in sources)
            and all(watched & set(path.parents) for path in self.supplied)
            and not any(map(versioning.is_linked, self.supplied))
        )

    def _write_fingerprint(self, stage: Stage) -> None:
        causes = []
        for job in self._jobs(stage):
            inputs = _input_paths(job)
            supplied = hashes_of(self.supplied.intersection(inputs))
            causes.append([str(job), job.params, job.code, list(map(str, inputs)), supplied])
        path, text = Path(stage.fingerprint), text_hash(causes) + "\n"
        if not path.exists() or path.read_text() != text:
            write_text(path, text)

    def _delete_obsolete_results(self, stage: Stage) -> None:
        """A user's own rule is left alone, since its outputs may have been asked for by name."""
        records = set(Path(stage.root, "lineage/records", stage.rule.name).rglob("*.json"))
        if stage.rule in self.etd_rules:
            for record in records - {job.record for job in self._jobs(stage)}:
                delete_recorded_outputs(record, keep=self.supplied)
                record.unlink()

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
        if self.workflow.output_settings.quiet and not self.workflow.output_settings.verbose:
            logger.addFilter(lambda remark: remark.levelno > logging.INFO)
        total = sum(bool(job.output) for job in self.workflow.dag.needrun_jobs())
        self.bar = tqdm(total=total, unit=" jobs", leave=False, disable=None)

    def announce(self, job: Job) -> None:
        """A terminal shows the job in the progress bar. Anything else gets a line for each job."""
        self.bar.set_postfix_str(str(job))
        if self.bar.disable:
            sys.stderr.write(f"{job}: running\n")

    def finish(self) -> None:
        """Give DVC the results, so that `dvc push` has them, and show the leaderboard."""
        self.bar.close()
        self._hand_out_plans()
        if not self.is_under_dvc and self.roots:
            try:
                self._commit()
            except EtdError as error:
                print(f"The results are not versioned yet. {error}", file=sys.stderr)
        ran = [self.workflow.dag.described.get(job) for job in self.workflow.dag.finished_jobs]
        for job in ran:
            if job and job.rule == "write_report":
                print(job.outputs["summary.txt"].read_text(encoding="utf-8"))
                print(f"Full report: {job.outputs['report.html']}")

    def _commit(self) -> None:
        dates: list[object] = []
        json.dumps(self.workflow.config, default=dates.append)
        if dates:
            raise EtdError(f'DVC needs dates in quotes. Write "{dates[0]}" in params.yaml.')
        targets = []
        for root in TARGET_OF_ROOT:
            stages = [stage for stage in self.stages if stage.root == root]
            done = [
                stage.rule.name for stage in stages if all(map(record_holds, self._jobs(stage)))
            ]
            if root in self.roots and len(done) == len(stages):
                targets.append(f"{root}dvc.yaml")  # This is much faster than naming each stage.
            else:
                first = [FIRST_STAGE] if root in self.roots else []
                targets += [f"{root}dvc.yaml:{name}" for name in first + done]
        versioning.dvc_commit(*targets)
        UNCOMMITTED.unlink()
