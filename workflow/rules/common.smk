"""Reads params.yaml, and defines the functions that give each job its parameters and inputs.

The wildcard `root` is empty for the experiments in params.yaml, and `reproduce/` for the studies'.
"""

import re

from etd.errors import EtdError, exit_on_user_error
from etd.evaluate.experiment import models_of
from etd.hardware import gpu_name
from etd.models.base.entry import KIND_OF_KEY
from etd.models.base.registry import model_class, module_of
from etd.pipeline.params import load_params, read_params_file
from etd.pipeline.sources import find_sources
from etd.pipeline.studies import study_experiments
from etd.pipeline.versioning import OUTCOME_COPIES, receive_pulled_files
from etd.pipeline.workspace import RAW
from etd.report.run_names import FIGURES, REPORT_FILES

with exit_on_user_error():
    if config:
        raise EtdError("--config is not read. Edit params.yaml, or use `dvc exp run -S`.")
    PARAMS = load_params()
    config.update(read_params_file())
    receive_pulled_files()
    SOURCES = find_sources(PARAMS)

DATA = "synthetic" if SOURCES.is_demo else "real"
STUDIES = "reproduce/"
BEFORE_FITS = 100  # The priority of jobs that may make more fits ready.

# By root and name, each experiment and the models that it fits.
EXPERIMENTS = {
    "": {name: (own, models_of(own, PARAMS.models)) for name, own in PARAMS.experiments.items()},
    STUDIES: {
        name: study
        for name, study in study_experiments().items()
        if study[0].dataset in PARAMS.datasets
    },
}


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


wildcard_constraints:
    root=f"(?:{STUDIES})?",
    dataset=one_of(PARAMS.datasets),
    folder=one_of(PARAMS.folder_of.values()),
    experiment=one_of([*EXPERIMENTS[""], *EXPERIMENTS[STUDIES]]),
    inspection=one_of(PARAMS.inspections),
    shard=r"\d+",


# Parameters. A job's record holds only those that its rule asks for, so no other reruns it.


def experiment_of(wildcards):
    return EXPERIMENTS[wildcards.root][wildcards.experiment][0]


def model_of(wildcards):
    return EXPERIMENTS[wildcards.root][wildcards.experiment][1][wildcards.model]


def model_class_of(wildcards):
    return model_class(model_of(wildcards)["kind"])


def datasets_of(wildcards):
    if "experiment" in wildcards.keys():
        return experiment_of(wildcards).datasets
    if "inspection" in wildcards.keys():
        return [PARAMS.inspections[wildcards.inspection].dataset]
    return [wildcards.dataset]


def skip_reason(wildcards):
    for dataset in datasets_of(wildcards):
        if not SOURCES.files[dataset]:
            return f"no files in data/raw/{PARAMS.folder_of[dataset]}/"
    if "model" in wildcards.keys() and experiment_of(wildcards).protocol == "paper":
        if model_class_of(wildcards).needs_history:
            return f"{wildcards.model} reads whole meters, which the paper's protocol splits"
    return None


# Outputs say whether their data is real. Those of a job with nothing to compute say why.
ORIGIN = {"data": DATA, "skipped": skip_reason}


def experiment_settings(*keys):
    """The named settings of the job's experiment, its protocol, and ORIGIN."""

    def setting(key):
        def value(wildcards):
            experiment = experiment_of(wildcards)
            seed = PARAMS.seed if experiment.seed is None else experiment.seed
            derived = {"seed": seed, "repeats": experiment.split.repeats}
            return (experiment.model_dump(mode="json") | derived)[key]

        return value

    return ORIGIN | {key: setting(key) for key in ("protocol", *keys)}


def reading_options(wildcards):
    """A single file is read without the side tables, which are added when the files are joined."""
    options = PARAMS.datasets[wildcards.dataset]
    side_tables = {name for name, value in options if value in options.side_files}
    unused = {"folder", *side_tables} if "file" in wildcards.keys() else {"folder"}
    return options.model_dump(mode="json", exclude=unused, exclude_defaults=True)


def plan_settings(wildcards):
    plan = PARAMS.inspections[wildcards.inspection].plan
    return {"seed": PARAMS.seed} | plan.model_dump(mode="json", exclude_unset=True)


def report_settings(wildcards):
    if wildcards.root != STUDIES:
        return PARAMS.model_dump(mode="json", exclude={"threads"})
    studies = {
        name: experiment.model_dump(mode="json") | {"models": models}
        for name, (experiment, models) in EXPERIMENTS[STUDIES].items()
    }
    return PARAMS.model_dump(mode="json", include={"seed", "datasets"}) | {"experiments": studies}


def models_in(root):
    return {name: entry for _, models in EXPERIMENTS[root].values() for name, entry in models.items()}


def code_behind_report(wildcards):
    """Scripts and modules that a job's parameters name count as the job's code."""
    steps = "ingest_file join_files interpolate_gaps make_examples split_meters balance_classes"
    scripts = [f"../scripts/{step}.py" for step in f"{steps} fit_model evaluate_model".split()]
    return scripts + sorted({module_of(entry["kind"]) for entry in models_in(wildcards.root).values()})


def fit_priority(wildcards):
    """Slow fits start first, after the user's own models, whose mistakes should show early."""
    is_own = model_of(wildcards)["kind"] in KIND_OF_KEY.values()
    return BEFORE_FITS - 1 if is_own else model_class_of(wildcards).slowness


def reading_threads(wildcards):
    """A second thread pays only for a large file."""
    raw = RAW / PARAMS.folder_of[wildcards.dataset] / wildcards.file
    return 2 if raw.exists() and raw.stat().st_size > 20e6 else 1


def memory(base_mb):
    """The memory of a job that holds its inputs, which are compressed, a few times over."""
    return lambda wildcards, input: base_mb + int(4 * input.size_mb)


# Inputs.


def each(pattern, values):
    """An input function that fills in a pattern once for each dictionary of `values(wildcards)`."""

    def paths(wildcards):
        return [pattern.format(**{**wildcards, **chosen}) for chosen in values(wildcards)]

    paths.pattern = pattern  # From this, dvc.yaml knows the dependency even where there is no job.
    return paths


def its_datasets(wildcards):
    return [{"dataset": name} for name in datasets_of(wildcards)]


def all_datasets(wildcards):
    return [{"dataset": name} for name in PARAMS.datasets]


def its_files(wildcards):
    """The files of the job's dataset, or of every dataset."""
    return [
        {"dataset": dataset, "folder": PARAMS.folder_of[dataset], "file": file}
        for dataset in ([wildcards.dataset] if "dataset" in wildcards.keys() else PARAMS.datasets)
        for file in SOURCES.files[dataset]
        if wildcards.get("file", file) == file
    ]


def its_shards(wildcards):
    return [{"shard": shard} for shard in range(PARAMS.inspections[wildcards.inspection].shards)]


def fits_under(root):
    return [
        {"root": root, "experiment": experiment, "model": model}
        for experiment, (_, models) in EXPERIMENTS[root].items()
        for model in models
    ]


def its_fits(wildcards):
    """The fits of the job's experiment, or of every experiment under its root."""
    fits = fits_under(wildcards.get("root", STUDIES))
    return [fit for fit in fits if wildcards.get("experiment") in (None, fit["experiment"])]


def its_results():
    return {name: each(path, its_fits) for name, path in rules.evaluate_model.output.items()}


def raw_or_demo_files():
    demo = rules.make_demo.output.file
    paths = each(demo if SOURCES.is_demo else "data/raw/{folder}/{file}", its_files)
    paths.pattern = demo
    return paths


def side_files(wildcards):
    """The dataset's tables of labels, attributes and the like."""
    has_real_files = SOURCES.files[wildcards.dataset] and not SOURCES.is_demo
    return PARAMS.datasets[wildcards.dataset].side_files if has_real_files else []


def outcomes(wildcards):
    return list(OUTCOME_COPIES.glob(f"{wildcards.inspection}.json"))


def outputs_of_own_rules(wildcards):
    own = [rule for rule in workflow.rules if rule not in ETD_RULES]
    return [str(path) for rule in own if not rule.wildcard_names for path in rule.output]
