"""Each benchmark, with its check that the results agree."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from sklearn.metrics import roc_auc_score

from benchmarks.speed import inputs
from benchmarks.speed.measure import BIN, run, side_by_side
from etd.pipeline.params import load_params
from etd.pipeline.studies import STUDY_B_MODELS
from etd.pipeline.workspace import create_workspace

BASELINES = Path(__file__).parent / "baselines"
ETD, SNAKEMAKE = BIN / "etd", [BIN / "snakemake", "--cores", "all"]
SGCC_CONSUMERS = 42_372
SGCC_EXPERIMENT = {"sgcc": {"dataset": "sgcc", "scale": "minmax"}}


def start_up(folder: Path, scale: float) -> None:
    """`etd --help`."""
    side_by_side({"etd --help": lambda: run([ETD, "--help"])}, rounds=9)


def ingest(folder: Path, scale: float) -> None:
    """A per-second year to half hours."""
    house = inputs.per_second_house(folder, round(365 * scale))
    outs = {name: folder / f"{name}.parquet" for name in ("etd", "pandas", "duckdb")}

    def baseline(name: str) -> Any:
        return lambda: run([sys.executable, BASELINES / f"{name}_ingest.py", house, outs[name]])

    ours = [ETD, "ingest", house, "--interval", "30min", "-o", outs["etd"]]
    side_by_side(
        {"etd": lambda: run(ours), "pandas": baseline("pandas"), "duckdb": baseline("duckdb")},
        rounds=3,
    )
    for name in ("pandas", "duckdb"):
        np.testing.assert_allclose(
            pd.read_parquet(outs["etd"])["kwh"], pd.read_parquet(outs[name])["kwh"], rtol=1e-6
        )
    print("  Every half hour agrees.")


def idb(folder: Path, scale: float) -> None:
    """Train before 2018 and score 2018, on the IDB inspections that energizados ships."""
    environment, project = folder / "energizados", folder / "energizados_project"
    if not environment.exists():
        run(
            [sys.executable, "-m", "venv", environment],
            [environment / "bin/pip", "install", "energizados==0.4.0"],
        )
    shutil.rmtree(project, ignore_errors=True)
    run([environment / "bin/energizados", "init", project.name], cwd=folder)
    table = pd.read_parquet(project / "data/raw/sample_dataset.parquet")
    is_late = pd.to_datetime(table["fecha_inspeccion"]) >= "2018"
    table[~is_late].to_parquet(folder / "early.parquet", index=False)
    table[is_late].drop(columns="target").to_parquet(folder / "late.parquet", index=False)
    train = [ETD, "train", "early.parquet", "-o", "idb.etd"]
    score = [ETD, "score", "idb.etd", "late.parquet", "-o", "idb.csv"]
    theirs = [environment / "bin/energizados", "run", "etl,train"]
    side_by_side(
        {
            "etd": lambda: run(train, score, cwd=folder),
            "energizados": lambda: run(theirs, cwd=project),
        }
    )
    scores = pd.read_csv(folder / "idb.csv", index_col="meter_id")["score"]
    ours = roc_auc_score(table["target"][is_late], scores[table["index"][is_late]])
    report = json.loads(next(project.glob("output/**/evaluation_report.json")).read_text())
    print(f"  ROC-AUC on 2018: etd {ours:.3f}, energizados {report['metrics']['auc']:.3f}")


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


def study_b(folder: Path, scale: float) -> None:
    """Study B's six models on a generated table of 1,034 days."""
    table = inputs.sgcc_table(folder, round(SGCC_CONSUMERS * scale))
    workspace = _workspace(folder / "study_b", {"sgcc/data.csv": table}, STUDY_B_MODELS)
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
    theirs = json.loads((workspace / "plain.json").read_text())
    for name, metrics in _metrics(workspace).items():
        print(f"  ROC-AUC of {name}: etd {metrics['roc_auc']:.3f}, plain {theirs[name]:.3f}")


def all_models(folder: Path, scale: float) -> None:
    """All twelve models on a generated table of SGCC's shape."""
    table = inputs.sgcc_table(folder, round(SGCC_CONSUMERS * scale))
    workspace = _workspace(folder / "all_models", {"sgcc/data.csv": table}, None)
    side_by_side({"etd": lambda: run(SNAKEMAKE, cwd=workspace)})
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


def _stream(folder: Path, meters: int, slots_per_day: int) -> None:
    small, large = (
        inputs.utility_year(folder, count, slots_per_day) for count in (meters // 10, meters)
    )
    model = folder / "year.etd"
    side_by_side(
        {f"train, {meters // 10:,} meters": lambda: run([ETD, "train", small, "-o", model])}
    )
    plan = ["--visits", "100", "--tariff", "0.2", "--visit-cost", "20", "-o", folder / "plan"]
    side_by_side(
        {
            f"score, {meters // 10:,} meters": lambda: run(
                [ETD, "score", model, small, "-o", folder / "small.csv"]
            ),
            f"plan, {meters // 10:,} meters": lambda: run([ETD, "plan", model, small, *plan]),
            f"score, {meters:,} meters": lambda: run(
                [ETD, "score", model, large, "-o", folder / "large.csv"]
            ),
        }
    )
    assert pd.read_csv(folder / "large.csv", usecols=["meter_id"])["meter_id"].nunique() == meters


def daily_meters(folder: Path, scale: float) -> None:
    """A million meters with a year of days."""
    _stream(folder, round(1_000_000 * scale), 1)


def half_hourly_meters(folder: Path, scale: float) -> None:
    """20,000 meters with a year of half hours."""
    _stream(folder, round(20_000 * scale), 48)


CASES = {
    case.__name__: case
    for case in (
        start_up,
        ingest,
        idb,
        nothing_to_do,
        study_b,
        all_models,
        daily_meters,
        half_hourly_meters,
    )
}
