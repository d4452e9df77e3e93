"""Makes Snakemake follow the records instead of file times, which DVC's checkouts change."""

import sys
import time
from collections.abc import Callable
from typing import Any

from filelock import FileLock, Timeout
from snakemake.io import ancient, flag

from etd.errors import EtdError, exit_on_user_error
from etd.files import write_text
from etd.models.base.registry import model_class
from etd.pipeline.hashes import INTERPRETER_FILE, STATE
from etd.pipeline.jobs import load_jobs
from etd.pipeline.params import NAME_PATTERN
from etd.pipeline.records import is_current
from etd.pipeline.rules import REPRODUCE_ROOT, Rule
from etd.pipeline.stages import SECTION_OF
from etd.pipeline.versioning import commit_current_stages, prepare_workspace

CLOCK = STATE / "clock"
UNCOMMITTED = STATE / "uncommitted"
BEFORE_FITS = 100
WILDCARDS = dict.fromkeys(SECTION_OF, NAME_PATTERN) | {
    "root": f"(?:{REPRODUCE_ROOT})?",
    "shard": r"\d+",
}


class Flow:
    def __init__(self, config: dict[str, Any], is_main_process: bool) -> None:
        with exit_on_user_error():
            if config:
                raise EtdError("--config is not read. Edit params.yaml, or use `dvc exp run -S`.")
            self.jobs = load_jobs()
            self.is_main_process = is_main_process
            if is_main_process:
                self._lock()
                write_text(CLOCK, str(time.time_ns()))
                write_text(INTERPRETER_FILE, sys.executable)

    def _lock(self) -> None:
        """Unlike Snakemake's own lock, this one ends with its process, so a kill leaves none."""
        self.lock = FileLock(STATE / "snakemake.lock", blocking=False)
        try:
            self.lock.acquire()
        except Timeout:
            raise EtdError(
                "Another run is using this folder. Wait for it, then run again."
            ) from None

    def targets(self, root: str) -> Callable[[Any], list[str]]:
        return lambda _: [str(job.record) for job in self.jobs.under(root)]

    def inputs(self, rule: Rule) -> Callable[[Any], dict[str, Any]]:
        """A current job's inputs are `ancient`; any other's include a fresh clock."""

        def of_job(wildcards: Any) -> dict[str, Any]:
            with exit_on_user_error():
                matches = self.jobs.matching(rule.name, dict(wildcards.items()))
                if not matches:
                    raise EtdError(f"params.yaml has no job {rule.job_name.format(**wildcards)}.")
            (job,) = matches
            named: dict[str, Any] = {
                name: list(map(str, paths)) for name, paths in job.inputs.items()
            }
            if not self.is_main_process:
                return named
            # After a kill between the last job and `finish`, a run must still start, to commit.
            if is_current(job) and not (rule.name == "write_report" and UNCOMMITTED.exists()):
                return {name: ancient(paths) for name, paths in named.items()}
            return named | {"clock": str(CLOCK)}

        return of_job

    def priority(self, rule: Rule) -> Callable[[Any], int] | int:
        """Other jobs come before fits, as they may make more fits ready."""

        def of_fit(wildcards: Any) -> int:
            (job,) = self.jobs.matching(rule.name, dict(wildcards.items()))
            return model_class(job.params["model"]["kind"]).slowness

        return of_fit if rule.name == "fit_model" else BEFORE_FITS

    @staticmethod
    def outputs(rule: Rule) -> dict[str, Any]:
        """Flagged `update`, so that an earlier result stays until a new one replaces it."""
        return {name: flag(pattern, "update") for name, pattern in rule.files.items()}

    @staticmethod
    def log(rule: Rule) -> str:
        return f"logs/{'{root}' * ('root' in rule.wildcards)}{rule.job_name}.log"

    @staticmethod
    def arguments(wildcards: Any) -> list[str]:
        return [f"{name}={value}" for name, value in wildcards.items()]

    def start(self) -> None:
        with exit_on_user_error():
            prepare_workspace(self.jobs)
            UNCOMMITTED.touch()

    def finish(self) -> None:
        print("Recording the results in DVC...", file=sys.stderr)
        try:
            commit_current_stages(self.jobs)
            UNCOMMITTED.unlink()
        except EtdError as error:
            print(f"The results are not versioned yet. {error}", file=sys.stderr)

    def show_leaderboard(self) -> None:
        (report,) = self.jobs.matching("write_report", {"root": ""})
        if is_current(report):
            print(report.outputs["leaderboard"].read_text(encoding="utf-8"))
            print(f"Full report: {report.outputs['report']}")
