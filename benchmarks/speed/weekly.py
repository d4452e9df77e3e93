"""A utility's week: 20,000 meters with a year of half hours are scored, and visits are planned."""

import os
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.speed import inputs
from benchmarks.speed.commands import PLAN
from benchmarks.speed.measure import BASELINES, ETD, Command, Cost, first_release, run, side_by_side

METERS, TRAINING_METERS = 20_000, 200


def _model(folder: Path, name: str = "weekly.etd", etd: Command = (ETD,)) -> Path:
    if not (path := folder / name).exists():
        run([*etd, "train", inputs.utility_year(folder, TRAINING_METERS, 48), "-o", path])
    return path


def _dataset(folder: Path, meters: int) -> Path:
    if not (path := folder / f"dataset{meters}.parquet").exists():
        run([ETD, "ingest", inputs.utility_year(folder, meters, 48), "-o", path])
    return path


def _print_core_hours(costs: dict[str, Cost], meters: int) -> None:
    for name, cost in costs.items():
        hours = cost.core_seconds * 10_000_000 / meters / 3600
        print(f"  {name}: {hours:.1f} core-hours for ten million meters")


def _assert_same(first: Path, second: Path) -> None:
    assert first.read_bytes() == second.read_bytes(), f"{first} and {second} differ"


def scoring(folder: Path, scale: float) -> None:
    """`etd score` beside a bare sum by meter and day of the same parquet file."""
    meters = round(METERS * scale)
    year, score = inputs.utility_year(folder, meters, 48), [ETD, "score", _model(folder)]
    released = [*first_release(folder / "0.1.0"), ETD]
    first_model = _model(folder, "released.etd", released)
    commands = {
        "DuckDB's sum": [sys.executable, BASELINES / "duckdb_daily_sums.py", year],
        "etd score": [*score, year, "-o", "plain.csv"],
        "etd score, once ingested": [*score, _dataset(folder, meters), "-o", "ingested.csv"],
        "etd 0.1.0": [*released, "score", first_model, year, "-o", "released.csv"],
    }
    contenders = {name: partial(run, command, cwd=folder) for name, command in commands.items()}
    _, *ours = side_by_side(contenders, rounds=3 if scale < 1 else 1).items()
    _assert_same(folder / "plain.csv", folder / "ingested.csv")
    _print_core_hours(dict(ours), meters)


def new_week(folder: Path, scale: float) -> None:
    """A year of weekly CSV files, ingested and scored: from scratch, and with one week to add."""
    meters = round(METERS * scale)
    *earlier, latest = inputs.weekly_exports(folder, meters)
    run([ETD, "ingest", *earlier, "-o", "earlier.parquet"], cwd=folder)

    def ingest_and_score(name: str, *paths: Path | str) -> Cost:
        ingest = [ETD, "ingest", *paths, "-o", f"{name}.parquet"]
        score = [ETD, "score", _model(folder), f"{name}.parquet", "-o", f"{name}.csv"]
        return run(ingest, score, cwd=folder)

    costs = side_by_side(
        {
            "from scratch": partial(ingest_and_score, "scratch", *earlier, latest),
            "one new week": partial(ingest_and_score, "added", "earlier.parquet", latest),
        }
    )
    _assert_same(folder / "scratch.csv", folder / "added.csv")
    _print_core_hours(costs, meters)


def plan_after_score(folder: Path, scale: float) -> None:
    """`etd plan` with the survey that `etd score` has written, and without it."""
    files = [_model(folder), _dataset(folder, round(METERS * scale))]
    survey = ["--survey", "survey.parquet"]
    commands = {
        "score --survey": ["score", *files, *survey, "-o", "scores.csv"],
        "plan --survey": ["plan", *files, *PLAN, *survey, "-o", "reused"],
        "plan": ["plan", *files, *PLAN, "-o", "direct"],
    }
    side_by_side(
        {name: partial(run, [ETD, *words], cwd=folder) for name, words in commands.items()}
    )
    _assert_same(folder / "reused/plan.json", folder / "direct/plan.json")


def shards(folder: Path, scale: float) -> None:
    """The total work of scoring in 1 to 8 shards. With SLURM_CONF set, each is a Slurm job."""
    files = [_model(folder), _dataset(folder, round(METERS * scale))]
    launcher = ["srun", "--mem=2000"] if "SLURM_CONF" in os.environ else []
    scores = {}

    def in_shards(count: int) -> Cost:
        score = [ETD, "score", *files, "--peers", "peers.parquet", "--shard"]
        parts = [[*score, str(part), str(count), "-o", f"part{part}.csv"] for part in range(count)]
        cost = run(
            [ETD, "peers", *files, "-o", "peers.parquet"], *parts, cwd=folder, launcher=launcher
        )
        tables = (pd.read_csv(folder / f"part{part}.csv") for part in range(count))
        scores[count] = pd.concat(tables).drop(columns="rank").set_index("meter_id").sort_index()
        return cost

    side_by_side({f"{count} in all": partial(in_shards, count) for count in (1, 2, 4, 8)})
    for table in scores.values():
        pd.testing.assert_frame_equal(table, scores[1], check_exact=True)
    print("  The scores are the same.")
