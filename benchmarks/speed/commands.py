"""The commands, on small and large inputs."""

import json
import shutil
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import inputs
from benchmarks.speed.measure import ETD, each, run, side_by_side
from etd.datasets.town import HISTORY_DAYS, STORIES, Town

PLAN = ["--visits", "100", "--tariff", "0.2", "--visit-cost", "20"]
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def start_up(folder: Path, scale: float) -> None:
    """`etd --help`."""
    side_by_side({"etd --help": lambda: run([ETD, "--help"])}, rounds=9)


def _write_inspections(meters: int, path: Path) -> None:
    """A visit to every second meter of the demo's town, in the last month of its readings."""
    town = Town(meters, seed=0)
    found = [int(STORIES[story].outcome == "theft") for story in town.stories]
    dates = np.resize(town.dates[HISTORY_DAYS - 31 : HISTORY_DAYS], meters)
    town.ids.assign(label=found, inspection_date=dates)[::2].to_csv(path, index=False)


def every_command(folder: Path, scale: float) -> None:
    """An analyst's week in a small town and a large one, on half a year of days."""
    network = ["--feeder-map", "town/feeder_map.csv", "--transformers", "town/transformers"]
    exports, model = "town/exports/week1.csv", "lookout.etd"
    for meters in (1000, round(100_000 * scale)):
        shutil.rmtree(office := folder / "office", ignore_errors=True)
        office.mkdir()
        with zipfile.ZipFile(office / "PRECON.zip", "w", zipfile.ZIP_DEFLATED, 1) as archive:
            archive.write(inputs.per_second_house(folder, max(meters // 2500, 1)))
        _write_inspections(meters, office / "inspections.csv")
        past = ["--labels", "inspections.csv", "--from", "2018-11-15"]
        arguments = {
            "init": ["study"],
            "download": ["precon", "--from", "."],
            "demo": ["town", "--meters", str(meters)],
            "check": [exports],
            "ingest": [exports, "-o", "readings.parquet"],
            "train": [exports, "-o", model],
            "score": [model, exports, "-o", "suspects.csv"],
            "peers": [model, exports, "-o", "peers.parquet"],
            "score --per-day": [model, exports, "-o", "days.csv"],
            "feeders": [exports, *network, "-o", "losses"],
            "plan": [model, exports, *PLAN, "--crews", "4", "-o", "week1"],
            "issue": ["week1"],
            "demo --fill week1/visits.csv": ["town"],
            "outcomes": ["week1/filled.csv"],
            "case": [model, exports, "--meter", "42", "--theft-start", "2018-09-01", "-o", "bill"],
            "backtest": [exports, *past, *PLAN, "-o", "backtest"],
        }
        print(f" {meters:,} meters")
        each({name: [ETD, *name.split(), *rest] for name, rest in arguments.items()}, office)


def long_page(folder: Path, scale: float) -> None:
    """A plan of 5,000 visits, and its page in Chromium."""
    from playwright.sync_api import sync_playwright

    year, model = inputs.utility_year(folder, 10_000, 1), folder / "long_page.etd"
    options = [*PLAN, "--visits", "5000", "--random-share", "1", "-o", folder / "long_page"]
    run([ETD, "train", year, "-o", model])
    each({"plan": [ETD, "plan", model, year, *options]})
    last = pd.read_csv(folder / "long_page/visits.csv")["meter_id"].iloc[4999]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, started = browser.new_page(offline=True), time.perf_counter()
        page.goto((folder / "long_page/index.html").as_uri())
        page.get_by_text("Show all 5,000").first.wait_for()
        opened = time.perf_counter()
        page.get_by_role("searchbox").fill(last)
        page.locator("tbody tr", has_text=last).first.wait_for()
        filtered = time.perf_counter()
    print(f"  opened in {opened - started:.2f} s, filtered in {filtered - opened:.2f} s")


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
