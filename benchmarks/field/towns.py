"""Real homes with hidden attacks, and the arguments that both field benchmarks take.

Every second home is for training and for choosing the method. The others are only reported on.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.field.exports import InMemory
from etd.detector.batch import Population
from etd.detector.lookout import SCORED, Lookout
from etd.field.choose import choose_visits, with_gain
from etd.field.settings import PlanSettings
from etd.field.survey import survey
from etd.meters import DAY, Meters
from etd.read.load import read_meters
from etd.simulate.attacks import ATTACKS, as_reported, reading_steps

VISITS = 20
ATTACKED_SHARE = 0.2
STEADY = "steady_scale"
"""`scale` with one factor for all days, as a fitted device would have."""
SOURCES = ("sgsc", "precon")


@dataclass(frozen=True)
class Region:
    """One source's homes, and a model trained on the half that is not reported."""

    homes: Meters
    model: Lookout


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--homes", choices=["report", "choose"], default="report")
    parser.add_argument("--draws", type=int, default=10, help="sets of attacks")
    parser.add_argument("--daily", action="store_true", help="sum the attacked readings to days")
    parser.add_argument("--models", type=Path, help="a folder that keeps models between runs")
    given = parser.parse_args()
    if "ETD_REAL_DATA" not in os.environ:
        parser.error("set ETD_REAL_DATA to the folder that holds sgsc/ and precon/")
    return given


def regions(given: argparse.Namespace) -> list[Region]:
    found = []
    for name in SOURCES:
        homes = read_meters([Path(os.environ["ETD_REAL_DATA"], name)])
        halves = {"choose": homes.take(slice(0, None, 2)), "report": homes.take(slice(1, None, 2))}
        training = halves["choose"].to_interval(DAY) if given.daily else halves["choose"]
        kept = given.models and given.models / f"{name}_{training.slots_per_day}.etd"
        model = Lookout.load(kept) if kept and kept.exists() else Lookout.train(training)
        if kept:
            model.save(kept)
        found.append(Region(halves[given.homes], model))
    return found


def windows(homes: Meters, days: int) -> Iterator[Meters]:
    """Back-to-back stretches from when half the homes were read, with those read throughout."""
    is_read = np.isfinite(homes.by_day).any(axis=2)
    earliest = int((is_read.mean(axis=0) >= 0.5).argmax())
    for first in range(earliest, len(homes.dates) - days + 1, days):
        kwh = homes.by_day[:, first : first + days].reshape(len(homes), -1)
        start = homes.dates[first]
        ids = np.array([f"{name}@{start}" for name in homes.ids])
        window = Meters.from_array(ids, start, homes.interval, kwh)
        window = window.take(np.isfinite(window.kwh).mean(axis=1) > 0.9)
        if len(window) >= 10:
            yield window


def attacked(
    homes: Meters, attacks: Sequence[str], old_share: float, rng: np.random.Generator
) -> tuple[Meters, pd.DataFrame]:
    """One home in five attacked, up to the last day, and the truth about each home.

    An attack starts in the second half, 14 days or more before the end; `old_share` of them
    start before the data instead.
    """
    days, steps, length = homes.by_day.copy(), reading_steps(homes.kwh), len(homes.dates)
    truth = pd.DataFrame({"meter_id": homes.ids, "attack": "", "is_old": False})
    for row in rng.permutation(len(homes))[: round(ATTACKED_SHARE * len(homes))]:
        name, is_old = rng.choice(attacks), rng.random() < old_share
        run = days[row, 0 if is_old else rng.integers(length // 2, length - 13) :]
        shown = run * rng.uniform(0.1, 0.8) if name == STEADY else ATTACKS[name](run, rng)
        run[:], _ = as_reported(shown, run, np.full(len(run), steps[row]))
        truth.loc[row, ["attack", "is_old"]] = [name, is_old]
    stolen_kwh = np.nansum(homes.by_day - days, axis=(1, 2), dtype=float).clip(0)
    return replace(homes, kwh=days.reshape(len(homes), -1)), truth.assign(stolen_kwh=stolen_kwh)


def surveyed(model: Lookout, meters: Meters) -> pd.DataFrame:
    return survey(model, Population(InMemory(meters), model.convert)).meters


def planned(town: pd.DataFrame, random_share: float = 0, seed: int = 0) -> pd.DataFrame:
    """The rows that `etd plan` would visit if visits cost nothing."""
    settings = PlanSettings(
        visits=VISITS, tariff=1, visit_cost=0, random_share=random_share, seed=seed
    )
    candidates = with_gain(town[town["status"] == SCORED], settings)
    return choose_visits(candidates, settings, np.datetime64("2000-01-01"))


def captured(visits: pd.DataFrame, town: pd.DataFrame) -> float:
    """The stolen kWh behind the visits, as a share of that behind the best possible ones."""
    return visits["stolen_kwh"].sum() / town["stolen_kwh"].nlargest(VISITS).sum()


def print_draws(title: str, draws: list[dict[str, float]]) -> None:
    table = pd.DataFrame(draws).agg(["mean", "sem", "min", "max"]).T
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)
