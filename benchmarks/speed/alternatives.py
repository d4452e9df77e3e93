"""Commands beside their alternatives, with a check that the results agree."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.speed import inputs
from benchmarks.speed.measure import BASELINES, ETD, first_release, run, side_by_side


def ingest(folder: Path, scale: float) -> None:
    """A per-second year to half hours."""
    house = inputs.per_second_house(folder, round(365 * scale))
    outs = {name: folder / f"{name}.parquet" for name in ("etd", "pandas", "duckdb")}

    def baseline(name: str) -> Any:
        return lambda: run([sys.executable, BASELINES / f"{name}_ingest.py", house, outs[name]])

    ours, released = [ETD, "ingest", house, "--interval", "30min"], first_release(folder / "0.1.0")
    side_by_side(
        {
            "etd": lambda: run([*ours, "-o", outs["etd"]]),
            "pandas": baseline("pandas"),
            "duckdb": baseline("duckdb"),
            "etd 0.1.0": lambda: run([*released, *ours, "-o", folder / "released.parquet"]),
        },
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
