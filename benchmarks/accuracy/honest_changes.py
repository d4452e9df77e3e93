"""False alarms when real homes' readings change for honest reasons, added here by rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import datasets, trials
from benchmarks.accuracy.targets import Lines, meter_rows
from benchmarks.accuracy.trials import CLEAN_DAYS
from etd.detector.features.peers import Peers
from etd.meters import Meters

HOUR = (np.arange(48) + 0.5) / 2
Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def holiday(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The home's own three quietest days, again and again."""
    quietest = np.argsort(days[:, :CLEAN_DAYS].sum(axis=2), axis=1)[:, :3]
    picks = quietest[:, rng.integers(0, 3, days.shape[1])]
    return days[np.arange(len(days))[:, None], picks] * rng.lognormal(0, 0.03, days.shape)


def moving_out(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """5 to 30 W of standby."""
    return rng.uniform(0.0025, 0.015, (len(days), 1, 1)) + rng.normal(0, 0.0005, days.shape)


def new_solar_panels(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """1.5 to 4 kW of panels behind a meter that counts imports only."""
    sun = np.sin(np.pi * (HOUR - 6) / 12).clip(0) * rng.beta(4, 2, (days.shape[1], 1))
    return (days - rng.uniform(1.5, 4, (len(days), 1, 1)) * sun / 2).clip(0)


def dead_logger(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return days * 0


def cold_spell(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every home heats, mostly morning and evening, with up to its whole usual use again."""
    is_heating = rng.random(days.shape) < np.where((HOUR > 17) | (abs(HOUR - 7.5) < 1.5), 0.7, 0.15)
    usual = np.nanmean(days, axis=(1, 2), keepdims=True)
    return days + is_heating * usual * rng.uniform(0.5, 2.5, usual.shape)


CASES: dict[str, tuple[Change, slice]] = {
    "holiday": (holiday, slice(CLEAN_DAYS, None)),
    "moving out": (moving_out, slice(CLEAN_DAYS, None)),
    "new solar panels": (new_solar_panels, slice(CLEAN_DAYS, None)),
    "dead logger": (dead_logger, slice(CLEAN_DAYS, None)),
    "cold spell": (cold_spell, slice(CLEAN_DAYS, None)),
    "end of a cold spell": (cold_spell, slice(14, CLEAN_DAYS)),
}


def _scores(window: Meters, change: Change, when: slice, rng: np.random.Generator) -> pd.DataFrame:
    days = window.by_day.copy()
    days[:, when] = change(days, rng)[:, when].round(3)
    changed = replace(window, kwh=days.reshape(window.kwh.shape))
    # Only the weather changes for a home's peers as well.
    peers = Peers.of([changed if change is cold_spell else window])
    return datasets.sgsc_model().score(changed, peers).rename(columns={"meter_id": "home"})


def honest_changes() -> Lines:
    rng, limit = np.random.default_rng(0), trials.threshold(meter_rows())
    stretches = trials.overlapping_windows(datasets.homes("sgsc").report, 2)
    for name, (change, when) in CASES.items():
        rows = pd.concat([_scores(window, change, when, rng) for window in stretches])
        rows["is_flagged"] = rows["score"] >= limit
        flagged = trials.with_interval(rows, lambda part: part["is_flagged"].mean())
        likely = (rows["score"] > 0.5).mean()
        yield f"{name}: {len(rows)} stretches, flagged {flagged}, over 0.5: {likely:.3f}"
