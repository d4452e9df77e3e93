"""The DAG, written once. The Snakefile's rules and dvc.yaml's stages are both made from it.

An input names an earlier rule's output, and means that output of every job whose wildcards agree.
"""

from dataclasses import dataclass, field

RAW, DEMO, OUTCOMES = "data/raw", "data/demo", "data/outcomes"
REPRODUCE_ROOT = "reproduce/"
"""The `root` wildcard of the studies' jobs; that of the experiments in params.yaml is empty."""


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    wildcards: tuple[str, ...]
    outputs: dict[str, str]
    inputs: dict[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    """The user's folders that it reads."""
    threads: int = 1
    mem_mb: int = 1000

    @property
    def files(self) -> dict[str, str]:
        """The outputs, and the record of how they were made."""
        root = "{root}" if "root" in self.wildcards else ""
        return self.outputs | {"record": f"{root}lineage/records/{self.job_name}.json"}

    @property
    def job_name(self) -> str:
        return "/".join([self.name, *(f"{{{name}}}" for name in self.wildcards if name != "root")])


EXPERIMENT = ("root", "experiment")
FIT = ("root", "experiment", "model")
RESULTS = {
    "metrics": "evaluate_model.metrics",
    "details": "evaluate_model.details",
    "roc": "evaluate_model.roc",
    "pr": "evaluate_model.pr",
    "quality": "join_files.quality",
}

_RULES = [
    Rule(
        "make_demo",
        ("dataset", "file"),
        folders=(RAW,),
        outputs={"file": DEMO + "/{dataset}/{file}"},
    ),
    Rule(
        "ingest_file",
        ("dataset", "file"),
        folders=(RAW,),
        inputs={"file": "make_demo.file"},
        outputs={"part": "data/parts/{dataset}/{file}.parquet"},
        threads=2,
        mem_mb=2000,
    ),
    Rule(
        "join_files",
        ("dataset",),
        folders=(RAW,),
        inputs={"files": "make_demo.file", "parts": "ingest_file.part"},
        outputs={
            "readings": "data/readings/{dataset}.parquet",
            "quality": "reports/quality/{dataset}.json",
        },
        mem_mb=2000,
    ),
    Rule(
        "interpolate_gaps",
        EXPERIMENT,
        inputs={"readings": "join_files.readings"},
        outputs={"filled": "{root}data/interpolated/{experiment}.parquet"},
        mem_mb=2000,
    ),
    Rule(
        "make_examples",
        EXPERIMENT,
        inputs={"filled": "interpolate_gaps.filled"},
        outputs={"examples": "{root}data/examples/{experiment}.parquet"},
        mem_mb=2000,
    ),
    Rule(
        "split_meters",
        EXPERIMENT,
        inputs={"examples": "make_examples.examples"},
        outputs={"splits": "{root}data/splits/{experiment}.parquet"},
    ),
    Rule(
        "balance_classes",
        EXPERIMENT,
        inputs={"examples": "make_examples.examples", "splits": "split_meters.splits"},
        outputs={"balanced": "{root}data/balanced/{experiment}.parquet"},
        mem_mb=2000,
    ),
    Rule(
        "fit_model",
        FIT,
        inputs={
            "readings": "join_files.readings",
            "examples": "make_examples.examples",
            "splits": "split_meters.splits",
            "balanced": "balance_classes.balanced",
        },
        outputs={
            "model": "{root}models/{experiment}/{model}.etd",
            "scores": "{root}data/scores/{experiment}/{model}.parquet",
        },
        mem_mb=3500,
    ),
    Rule(
        "evaluate_model",
        FIT,
        inputs={"scores": "fit_model.scores"},
        outputs={
            "metrics": "{root}metrics/{experiment}/{model}.json",
            "details": "{root}data/details/{experiment}/{model}.json",
            "roc": "{root}plots/roc/{experiment}/{model}.csv",
            "pr": "{root}plots/pr/{experiment}/{model}.csv",
        },
    ),
    Rule(
        "train_detector",
        ("inspection",),
        folders=(OUTCOMES,),
        inputs={"readings": "join_files.readings"},
        outputs={"model": "inspections/{inspection}/lookout.etd"},
        mem_mb=4000,
    ),
    Rule(
        "score_shard",
        ("inspection", "shard"),
        inputs={"model": "train_detector.model", "readings": "join_files.readings"},
        outputs={"scores": "inspections/{inspection}/shards/{shard}.parquet"},
        mem_mb=4000,
    ),
    Rule(
        "rank_meters",
        ("inspection",),
        inputs={"shards": "score_shard.scores"},
        outputs={"scores": "inspections/{inspection}/scores.csv"},
        mem_mb=2000,
    ),
    Rule(
        "plan_visits",
        ("inspection",),
        folders=(OUTCOMES,),
        inputs={"model": "train_detector.model", "readings": "join_files.readings"},
        outputs={
            "visits": "inspections/{inspection}/visits.csv",
            "page": "inspections/{inspection}/index.html",
            "set_apart": "inspections/{inspection}/set_apart.csv",
            "gain": "inspections/{inspection}/gain_by_visits.csv",
            "summary": "inspections/{inspection}/plan.json",
        },
        mem_mb=4000,
    ),
    Rule(
        "judge_outcomes",
        ("inspection",),
        folders=(OUTCOMES,),
        inputs={"model": "train_detector.model", "readings": "join_files.readings"},
        outputs={"metrics": "inspections/{inspection}/metrics.json"},
        mem_mb=4000,
    ),
    Rule(
        "write_report",
        ("root",),
        inputs={
            **RESULTS,
            # The report names the data and code behind it, even where no figure changed.
            "ingests": "ingest_file.record",
            "fits": "fit_model.record",
        },
        outputs={
            "report": "{root}reports/report.html",
            "leaderboard": "{root}reports/leaderboard.md",
            "comparisons": "{root}reports/comparisons.csv",
        },
    ),
    Rule(
        "tabulate_studies",
        ("root",),
        inputs={**RESULTS, "filled": "interpolate_gaps.filled"},
        outputs={"page": "{root}reports/studies.html", "tables": "{root}reports/studies.md"},
    ),
]
RULES = {rule.name: rule for rule in _RULES}
