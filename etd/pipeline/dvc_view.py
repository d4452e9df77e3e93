"""Keeps DVC's view of a run true, whichever tool runs the jobs."""

import json
from pathlib import Path
from typing import Any

from etd.errors import EtdError
from etd.files import write_text
from etd.pipeline.hashes import text_hash
from etd.pipeline.job import Job
from etd.pipeline.records import delete_recorded_outputs, hashes_of, record_holds
from etd.pipeline.stages import RAW_LINK, Stage, dvc_project, stages_of
from etd.pipeline.versioning import OUTCOME_COPIES, dvc_commit, is_linked
from etd.pipeline.workspace import FIRST_STAGE, RAW, TEMPLATE, write_yaml


class DvcView:
    """`jobs` must be all the jobs that the `roots` need."""

    def __init__(self, workflow: Any, jobs: list[Job], roots: list[str]) -> None:
        self.workflow, self.jobs, self.roots = workflow, sorted(jobs, key=str), roots
        made = {path for job in jobs for path in job.outputs.values()}
        self.supplied = {path for job in jobs for path in job.input_paths} - made
        self.stages_by_root = {root: stages_of(workflow.rules, root) for root in ("", *roots)}
        # The studies also use the main stages that read the data.
        self.stages = [
            stage
            for root, stages in self.stages_by_root.items()
            for stage in stages
            if root in roots or self._jobs(stage)
        ]

    def _jobs(self, stage: Stage) -> list[Job]:
        return [
            job
            for job in self.jobs
            if job.rule == stage.rule.name and job.record.is_relative_to(f"{stage.root}lineage")
        ]

    def _can_dvc_watch(self) -> bool:
        """DVC sees the code of a checkout, but no installed package, link or file of the user's."""
        sources = {name for job in self.jobs for name in job.code if "." in name}
        return (
            TEMPLATE.samefile(".")
            and RAW_LINK.is_symlink()
            and all(name.startswith(("etd/", "workflow/")) for name in sources)
            and all({RAW, OUTCOME_COPIES} & set(path.parents) for path in self.supplied)
            and not any(map(is_linked, self.supplied))
        )

    def _fingerprint(self, stage: Stage) -> str:
        causes = []
        for job in self._jobs(stage):
            supplied = hashes_of(self.supplied.intersection(job.input_paths))
            causes.append([str(job), job.params, job.code, [*map(str, job.input_paths)], supplied])
        return text_hash(causes) + "\n"

    def write_files(self) -> None:
        """Write dvc.yaml and the fingerprints, and make the folders that the stages name."""
        for root, stages in self.stages_by_root.items():
            if root in self.roots:
                project = dvc_project(stages, self.workflow.dag, self._can_dvc_watch())
                write_yaml(Path(root, "dvc.yaml"), project)
            for folder in (folder for stage in stages for folder in stage.folders):
                Path(folder).mkdir(parents=True, exist_ok=True)
        for stage in self.stages:
            path, fingerprint = Path(stage.fingerprint), self._fingerprint(stage)
            if not path.exists() or path.read_text() != fingerprint:
                write_text(path, fingerprint)

    def delete_obsolete_results(self, rules: set[Any]) -> None:
        """Delete what these rules made in jobs that no longer exist, as for a removed model."""
        for stage in (stage for stage in self.stages if stage.rule in rules):
            records = set(Path(stage.root, "lineage/records", stage.rule.name).rglob("*.json"))
            for record in records - {job.record for job in self._jobs(stage)}:
                delete_recorded_outputs(record, keep=self.supplied)
                record.unlink()

    def commit(self) -> None:
        """Put the outputs of each finished stage in DVC's cache, and their hashes in dvc.lock."""
        dates: list[object] = []
        json.dumps(self.workflow.config, default=dates.append)
        if dates:
            raise EtdError(f'DVC needs dates in quotes. Write "{dates[0]}" in params.yaml.')
        done = [stage for stage in self.stages if all(map(record_holds, self._jobs(stage)))]
        targets = []
        for root, stages in self.stages_by_root.items():
            names = [stage.rule.name for stage in stages if stage in done]
            if root in self.roots and len(names) == len(stages):
                targets.append(f"{root}dvc.yaml")  # This is much faster than naming each stage.
            else:
                first = [FIRST_STAGE] if root in self.roots else []
                targets += [f"{root}dvc.yaml:{name}" for name in first + names]
        dvc_commit(*targets)
