"""Makes Snakemake decide by the jobs' records instead of by file times.

A checkout by git or DVC changes file times, and does not restore what Snakemake remembers of
parameters and code. `track_by_records` therefore gives Snakemake a subclass of its job graph, which
applies to every rule, the user's own included.
"""

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial, wraps
from pathlib import Path
from typing import Any

import psutil
import snakemake.api  # Snakemake's other modules can be imported only after this one.
import snakemake.workflow
from snakemake.dag import DAG
from snakemake.exceptions import SpawnedJobError
from snakemake.io import IOFile, ancient
from tqdm import tqdm

from etd.errors import EtdError, exit_on_user_error
from etd.hardware import CPU
from etd.pipeline.code import Source, code_hashes, find_import
from etd.pipeline.hashes import text_hash
from etd.pipeline.job import Job
from etd.pipeline.records import record_holds, run_recorded, write_skip_notes
from etd.pipeline.run import Run
from etd.pipeline.stages import record_pattern
from etd.pipeline.worker import run_in_worker

SCRIPT = re.compile(r"[\w./-]+\.(?:py|sh|R|Rmd|jl|ipynb)\b")
IMPORT_PATH = re.compile(r'"([A-Za-z_]\w*(?:\.\w+)+)"')
MAX_JOBS_DRAWN = 30
_current_job: ContextVar[Callable[[str], None]] = ContextVar("current_job")


def run_script(path: str) -> None:
    """Call `run(job)` in a script. As with `script:`, the path starts at the rule's own file."""
    _current_job.get()(path)


def _folder_of(rule: Any) -> Path:
    return Path(str(rule.snakefile)).parent


def _sources(rule: Any, params: dict[str, Any], inputs: list[str]) -> Iterator[Source]:
    """The scripts and import paths that a job names anywhere, and the modules that `run:` uses."""
    folder, written = _folder_of(rule), json.dumps(params)
    for name in SCRIPT.findall(
        f"{rule.run_func_src} {rule.shellcmd} {rule.script} {written} {inputs}"
    ):
        yield from filter(Path.is_file, [folder / name, Path(name)])
    for name in IMPORT_PATH.findall(written):
        yield from find_import(name)
    body = inspect.unwrap(rule.run_func)
    if rule.is_run and run_script.__name__ not in body.__code__.co_names:
        yield Path(str(rule.snakefile))
        for name in body.__code__.co_names:
            module = inspect.getmodule(body.__globals__.get(name))
            yield from find_import(module.__name__ if module else name, folder)


def _by_name(files: Any) -> dict[str, list[Path]]:
    """Snakemake's list of files as a dictionary. A file without a name stands under its path."""
    named = {name: [value] if isinstance(value, str) else value for name, value in files.items()}
    taken = {path for paths in named.values() for path in paths}
    named |= {str(path): [path] for path in files if path not in taken}
    return {name: list(map(Path, paths)) for name, paths in named.items()}


def _describe(rule: Any, inputs: Any, outputs: Any, params: Any, wildcards: Any) -> Job:
    values = dict(params.items())
    values |= {"unnamed": list(params)} if len(params) > len(values) else {}
    values = json.loads(json.dumps(values, default=str))
    command = {f"rule {rule.name}": text_hash([rule.run_func_src, rule.shellcmd])}
    pattern = record_pattern(rule)
    return Job(
        rule=rule.name,
        wildcards={name: wildcards[name] for name in re.findall(r"{(\w+)}", pattern)},
        params=values,
        inputs=_by_name(inputs),
        outputs={
            name if len(paths) == 1 else str(path): path
            for name, paths in _by_name(outputs).items()
            for path in paths
        },
        code=command | code_hashes(frozenset(_sources(rule, values, list(inputs)))),
        record=Path(pattern.format(**wildcards)),
    )


def _recorded(rule: Any, run: Run) -> Callable[..., None]:
    """The rule's body, made to run only when the job's record fails, and to write a new one."""
    body = rule.run_func

    @wraps(body)
    def recorded_body(*arguments: Any) -> None:
        inputs, outputs, params, wildcards, threads, _, logs = arguments[:7]
        job, device = _describe(rule, inputs, outputs, params, wildcards), CPU

        def script(path: str) -> None:
            nonlocal device
            log = Path(logs[0] if logs else f"logs/{job}.log")
            device = run_in_worker((_folder_of(rule) / path).resolve(), job, log, threads)

        def compute() -> str:
            run.announce(job)
            if job.params.get("skipped"):
                write_skip_notes(job)
            else:
                body(*arguments)
            return device

        _current_job.set(script)
        try:
            run_recorded(job, compute)
        except (EtdError, OSError) as error:
            tqdm.write(f"Error: {job}: {error}", file=sys.stderr)
            raise SpawnedJobError from None  # Snakemake adds no traceback to this one.
        run.bar.update()

    return recorded_body


class RecordedDAG(DAG):
    def __init__(self, *arguments: Any, run: Run, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.run, self.files_forced_by_user = run, set(self.forcefiles)
        self.described: dict[Any, Job] = {}
        for rule in self.workflow.rules:
            if rule.output and not rule.norun:
                rule.run_func = _recorded(rule, run)
        # Snakemake ignores the memory that jobs declare, unless it knows how much there is.
        limits = {"mem_mb": psutil.virtual_memory().total // 10**6, "gpu_fits": 1}
        if self.workflow.executor_plugin and self.workflow.local_exec:
            for name in limits.keys() - self.workflow.global_resources.keys():
                self.workflow.register_resource(name, limits[name])
        with exit_on_user_error():
            run.begin()

    async def update_needrun(self, create_inventory: bool = False) -> None:
        """Force each job whose record fails, and hide the times of all inputs."""
        is_first_pass = not self.described
        for job in self.jobs:
            if job.output and not job.rule.norun and job not in self.described:
                self.described[job] = _describe(
                    job.rule, job.input, job.output, job.params, job.wildcards
                )
                for position, file in enumerate(job.input):
                    job.input[position] = IOFile(ancient(str(file)), rule=job.rule)
                    job.input[position].flags.update(file.flags)
                if not record_holds(self.described[job]):
                    self.forcefiles.update(job.output)
        if is_first_pass:
            with exit_on_user_error():
                self.run.prepare(list(self.described.values()))
        await super().update_needrun(create_inventory)

    def forced_jobs(self) -> list[Job]:
        """The jobs that the user has asked to compute again."""
        return [
            self.described[job]
            for job in self.described.keys() & self.needrun_jobs()
            if job.rule in self.forcerules or self.files_forced_by_user.intersection(job.output)
        ]

    def __str__(self) -> str:
        """`--dag` prints this. It draws the rules where the jobs would not fit a screen."""
        return self.rule_dot() if len(self.jobs) > MAX_JOBS_DRAWN else super().__str__()


def track_by_records(workflow: Any) -> None:
    run = Run(workflow)
    snakemake.workflow.DAG = partial(RecordedDAG, run=run)
    workflow.onstart(lambda log: run.start())
    workflow.onerror(lambda log: run.finish())
    workflow.onsuccess(lambda log: run.finish())
