"""The rules, expanded into jobs for the parameters and the files at hand."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from etd.evaluate.experiment import Experiment
from etd.models.base.registry import model_class, module_of
from etd.pipeline.job import Job
from etd.pipeline.params import Inspection, Params, load_params
from etd.pipeline.rules import OUTCOMES, RAW, REPRODUCE_ROOT, RULES, Rule
from etd.pipeline.sources import Sources, find_sources
from etd.pipeline.studies import study_experiments


class Jobs:
    """Every job, upstream first."""

    def __init__(self, params: Params, sources: Sources) -> None:
        self.params, self.sources = params, sources
        self.by_rule: dict[str, list[Job]] = defaultdict(list)
        for dataset in params.datasets:
            self._add_dataset(dataset)
        for name, experiment in params.experiments.items():
            self._add_experiment("", name, experiment, params.models)
        for name, inspection in params.inspections.items():
            self._add_inspection(name, inspection)
        self._add("write_report", {"root": ""}, params.model_dump(mode="json", exclude={"threads"}))
        self._add_studies()

    def under(self, root: str) -> list[Job]:
        """The main run's jobs (root ""), or the studies' own."""
        jobs = (job for rule in RULES for job in self.by_rule[rule])
        return [job for job in jobs if job.wildcards.get("root", "") == root]

    def threads(self, rule: Rule) -> int:
        return self.params.threads if rule.name == "fit_model" else rule.threads

    def matching(self, rule: str, wildcards: dict[str, str]) -> list[Job]:
        return [
            job
            for job in self.by_rule[rule]
            if all(job.wildcards.get(name, value) == value for name, value in wildcards.items())
        ]

    def _add(
        self,
        rule_name: str,
        scope: dict[str, str],
        params: dict[str, Any],
        files: dict[str, list[Path]] | None = None,
        modules: tuple[str, ...] = (),
        skip_reason: str | None = None,
    ) -> None:
        """`scope` holds the wildcards, and the dataset; `files` are inputs that no rule makes."""
        rule, inputs, upstream = RULES[rule_name], {}, []
        for name, source in rule.inputs.items():
            producer, output = source.split(".")
            producers = self.matching(producer, scope)
            inputs[name] = [job.outputs.get(output, job.record) for job in producers]
            upstream += producers
        if "dataset" in scope and not self.sources.files[scope["dataset"]]:
            skip_reason = f"no files in {RAW}/{scope['dataset']}/"
        outputs = {name: Path(pattern.format(**scope)) for name, pattern in rule.files.items()}
        record = outputs.pop("record")
        wildcards = {name: scope[name] for name in rule.wildcards}
        inputs |= files or {}
        self.by_rule[rule_name].append(
            Job(
                rule_name,
                wildcards,
                params,
                inputs,
                outputs,
                record,
                self.sources.is_demo,
                skip_reason,
                modules,
                upstream,
            )
        )

    def _add_dataset(self, dataset: str) -> None:
        options = self.params.datasets[dataset]
        alone = options.model_dump(mode="json", exclude={"labels", "attributes"})
        joined = {"side_files": options.side_files}
        for file in self.sources.files[dataset]:
            scope, raw = {"dataset": dataset, "file": file}, Path(RAW, dataset, file)
            if self.sources.is_demo:
                self._add("make_demo", scope, self.params.model_dump(include={"seed", "demo"}))
                self._add("ingest_file", scope, alone)
            elif raw not in options.side_files:
                self._add("ingest_file", scope, alone, {"file": [raw]})
                joined.setdefault("files", []).append(raw)
        self._add("join_files", {"dataset": dataset}, options.model_dump(mode="json"), joined)

    def _add_experiment(
        self, root: str, name: str, experiment: Experiment, models: dict[str, Any]
    ) -> None:
        scope = {"root": root, "experiment": name, "dataset": experiment.dataset}
        settings = experiment.model_dump(mode="json") | {"seed": self.params.seed}
        settings["repeats"] = experiment.split.repeats

        def reading(*keys: str) -> dict[str, Any]:
            return {key: settings[key] for key in ("protocol", *keys)}

        self._add("interpolate_gaps", scope, reading("interpolate"))
        self._add("make_examples", scope, reading("attacks", "scale", "repeats", "seed"))
        self._add("split_meters", scope, reading("split", "seed"))
        self._add("balance_classes", scope, reading("balance", "split", "seed"))
        for model, entry in models.items():
            fit, skip_reason = scope | {"model": model}, None
            if experiment.protocol == "paper" and model_class(entry["kind"]).needs_history:
                skip_reason = f"{model} reads whole meters, which the paper's protocol splits"
            modules = (
                module_of(entry["kind"]),
                *filter(None, [entry["settings"].get("estimator")]),
            )
            self._add(
                "fit_model", fit, reading("seed") | {"model": entry}, None, modules, skip_reason
            )
            self._add("evaluate_model", fit, reading("evaluate", "seed"), skip_reason=skip_reason)

    def _add_inspection(self, name: str, inspection: Inspection) -> None:
        scope = {"inspection": name, "dataset": inspection.dataset}
        store = Path(OUTCOMES, f"{name}.json")
        outcomes = {"outcomes": [store] if store.exists() else []}
        self._add("train_detector", scope, {"seed": self.params.seed}, outcomes)
        for shard in range(inspection.shards):
            self._add("score_shard", scope | {"shard": str(shard)}, {"shards": inspection.shards})
        self._add("rank_meters", scope, {})
        plan = {"seed": self.params.seed} | inspection.plan.model_dump(exclude_unset=True)
        self._add("plan_visits", scope, plan, outcomes)
        self._add("judge_outcomes", scope, {}, outcomes)

    def _add_studies(self) -> None:
        shown = {}
        for name, (experiment, models) in study_experiments().items():
            if experiment.dataset in self.params.datasets:
                self._add_experiment(REPRODUCE_ROOT, name, experiment, models)
                shown[name] = experiment.model_dump(mode="json") | {"models": models}
        shared = self.params.model_dump(mode="json", include={"seed", "datasets"})
        self._add("write_report", {"root": REPRODUCE_ROOT}, shared | {"experiments": shown})
        self._add("tabulate_studies", {"root": REPRODUCE_ROOT}, {})


def load_jobs() -> Jobs:
    """The jobs of the workspace in the current folder."""
    params = load_params()
    return Jobs(params, find_sources(params))
