"""The commands, on small and large inputs."""

import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd

from benchmarks.speed import inputs
from benchmarks.speed.measure import ETD, each, run, side_by_side

PLAN = ["--visits", "100", "--tariff", "0.2", "--visit-cost", "20"]


def start_up(folder: Path, scale: float) -> None:
    """`etd --help`."""
    side_by_side({"etd --help": lambda: run([ETD, "--help"])}, rounds=9)


def every_command(folder: Path, scale: float) -> None:
    """An analyst's week in a small town and a large one, on half a year of days."""
    network = ["--feeder-map", "town/feeder_map.csv", "--transformers", "town/transformers"]
    exports, model = "town/exports/week1.csv", "lookout.etd"
    for meters in (1000, round(100_000 * scale)):
        shutil.rmtree(office := folder / "office", ignore_errors=True)
        office.mkdir()
        with zipfile.ZipFile(office / "PRECON.zip", "w", zipfile.ZIP_DEFLATED, 1) as archive:
            archive.write(inputs.per_second_house(folder, max(meters // 2500, 1)))
        arguments = {
            "init": ["study"],
            "download": ["precon", "--from", "."],
            "demo": ["town", "--meters", str(meters)],
            "check": [exports],
            "ingest": [exports, "-o", "readings.parquet"],
            "train": [exports, "-o", model],
            "score": [model, exports, "-o", "suspects.csv"],
            "score --per-day": [model, exports, "-o", "days.csv"],
            "feeders": [exports, *network, "-o", "losses"],
            "plan": [model, exports, *PLAN, "--crews", "4", "-o", "week1"],
            "issue": ["week1"],
            "demo --fill week1/visits.csv": ["town"],
            "outcomes": ["week1/filled.csv"],
            "case": [model, exports, "--meter", "42", "--theft-start", "2018-09-01", "-o", "bill"],
        }
        print(f" {meters:,} meters")
        each({name: [ETD, *name.split(), *rest] for name, rest in arguments.items()}, office)


def _stream(folder: Path, meters: int, slots_per_day: int) -> None:
    years = {n: inputs.utility_year(folder, n, slots_per_day) for n in (meters // 10, meters)}
    model, scores = folder / "year.etd", folder / "scores.csv"
    each({f"train, {n:,} meters": [ETD, "train", year, "-o", model] for n, year in years.items()})
    for name, options in (("score", ["-o", scores]), ("plan", [*PLAN, "-o", folder / "plan"])):
        small, large = each(
            {
                f"{name}, {n:,} meters": [ETD, name, model, year, *options]
                for n, year in years.items()
            }
        ).values()
        print(f"  Ten times the meters took {large.seconds / small.seconds:.1f} times as long.")
    assert pd.read_csv(scores, usecols=["meter_id"])["meter_id"].nunique() == meters
    assert json.loads((folder / "plan/plan.json").read_text())["meters"] == meters


def daily_meters(folder: Path, scale: float) -> None:
    """A million meters with a year of days."""
    _stream(folder, round(1_000_000 * scale), 1)


def half_hourly_meters(folder: Path, scale: float) -> None:
    """20,000 meters with a year of half hours."""
    _stream(folder, round(20_000 * scale), 48)
