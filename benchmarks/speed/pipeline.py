"""Runs of the pipeline."""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from benchmarks.speed import inputs
from benchmarks.speed.measure import BASELINES, BIN, ETD, each, first_release, run, side_by_side
from etd.pipeline.params import load_params
from etd.pipeline.studies import STUDY_B_MODELS
from etd.pipeline.workspace import create_workspace

SNAKEMAKE = [BIN / "snakemake", "--cores", "all"]
SGCC_CONSUMERS = 42_372
SGCC_EXPERIMENT = {"sgcc": {"dataset": "sgcc", "scale": "minmax"}}


def _workspace(folder: Path, raw: dict[str, Path], models: dict[str, Any] | None) -> Path:
    """`raw` maps paths in data/raw/ to files. Without `models`, the default ones."""
    shutil.rmtree(folder, ignore_errors=True)
    create_workspace(folder)
    for name, source in raw.items():
        (folder / "data/raw" / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(source, folder / "data/raw" / name)
    params = {
        "seed": 0,
        "datasets": {Path(name).parent.name: {} for name in raw},
        "inspections": {},
    }
    models = models or {name: {} for name in load_params(folder / "params.yaml").models}
    YAML().dump(params | {"experiments": SGCC_EXPERIMENT, "models": models}, folder / "params.yaml")
    return folder


def _metrics(workspace: Path) -> dict[str, Any]:
    return {
        path.stem: json.loads(path.read_text())
        for path in sorted(workspace.glob("metrics/sgcc/*.json"))
    }


def _print_job_times(workspace: Path) -> None:
    """From the jobs' logs: each fit, and the slowest job of every other rule."""
    logs = "".join(path.read_text() for path in workspace.glob("logs/**/*.log"))
    jobs = pd.DataFrame(
        re.findall(r"^(.+): done \((.+) s\)", logs, re.M), columns=["job", "seconds"]
    )
    kind = jobs["job"].mask(
        ~jobs["job"].str.startswith("fit_model"), jobs["job"].str.split().str[0]
    )
    for name, seconds in jobs["seconds"].astype(float).groupby(kind).max().items():
        print(f"    {name:<38}{seconds:9.1f} s")


def demo_run(folder: Path, scale: float) -> None:
    """The default run on the demo, beside the first release's."""
    workspace, released = folder / "demo_run", folder / "demo_run_released"
    for path in (workspace, released):
        shutil.rmtree(path, ignore_errors=True)
    create_workspace(workspace)
    as_released = [*first_release(released), *SNAKEMAKE]
    side_by_side(
        {
            "etd": lambda: run(SNAKEMAKE, cwd=workspace),
            "etd 0.1.0": lambda: run(as_released, cwd=released),
        }
    )
    _print_job_times(workspace)


def study_b(folder: Path, scale: float) -> None:
    """Study B's six models on a generated table of 1,034 days."""
    table = inputs.sgcc_table(folder, round(SGCC_CONSUMERS * scale))
    six = {name: entry for name, entry in STUDY_B_MODELS.items() if name != "siamese_squared"}
    workspace = _workspace(folder / "study_b", {"sgcc/data.csv": table}, six)
    plain = [
        sys.executable,
        BASELINES / "study_b.py",
        table,
        "data/splits/sgcc.parquet",
        "plain.json",
    ]
    side_by_side(
        {
            "etd": lambda: run(SNAKEMAKE, cwd=workspace),
            "plain script": lambda: run(plain, cwd=workspace),
        }
    )
    _print_job_times(workspace)
    theirs = json.loads((workspace / "plain.json").read_text())
    for name, metrics in _metrics(workspace).items():
        print(f"  ROC-AUC of {name}: etd {metrics['roc_auc']:.3f}, plain {theirs[name]:.3f}")


def all_models(folder: Path, scale: float) -> None:
    """All twelve models on a generated table of SGCC's shape."""
    table = inputs.sgcc_table(folder, round(SGCC_CONSUMERS * scale))
    workspace = _workspace(folder / "all_models", {"sgcc/data.csv": table}, None)
    each({"etd run": [ETD, "run"]}, workspace)
    _print_job_times(workspace)
    for name, metrics in _metrics(workspace).items():
        print(f"  ROC-AUC of {name}: {metrics['roc_auc']:.3f} ({metrics['method']})")


def nothing_to_do(folder: Path, scale: float) -> None:
    """A finished run over 10 GB of raw files, beside a plain Snakefile with as many jobs."""
    house = inputs.per_second_house(folder, round(365 * scale))
    raw = {f"precon/House{number}.csv": house for number in range(6)}
    raw["sgcc/data.csv"] = inputs.sgcc_table(folder, 300)
    workspace = _workspace(folder / "finished", raw, {"knn": {}, "logistic_regression": {}})
    run(SNAKEMAKE, cwd=workspace)
    plain, jobs = folder / "plain", len(list(workspace.glob("lineage/records/**/*.json")))
    plain.mkdir(exist_ok=True)
    (plain / "Snakefile").write_text(
        f"rule all:\n    input: expand('{{n}}.out', n=range({jobs}))\n"
        f"rule step:\n    input: {str(house)!r}\n"
        "    output: '{n}.out'\n    shell: 'touch {output}'\n"
    )
    run(SNAKEMAKE, cwd=plain)
    print(f"  {sum(path.stat().st_size for path in raw.values()) / 1e9:.1f} GB, {jobs} jobs")
    side_by_side(
        {
            "plain Snakemake": lambda: run(SNAKEMAKE, cwd=plain),
            "etd": lambda: run(SNAKEMAKE, cwd=workspace),
        },
        rounds=5,
    )
