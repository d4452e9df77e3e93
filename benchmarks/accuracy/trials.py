"""The test protocols: real homes with hidden attacks, and the figures taken from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from etd.detector.lookout import Lookout
from etd.meters import Meters
from etd.simulate.attacks import (
    ATTACKS,
    SIX_ATTACKS,
    apply_attack,
    as_reported,
    reading_steps,
)

FALSE_ALARMS = 0.015
CLEAN_DAYS, ATTACK_DAYS = 35, 14
WINDOW_DAYS = CLEAN_DAYS + ATTACK_DAYS
STEADY = "steady_scale"
"""`scale` with one factor for the whole run of days, where `scale` draws one each day."""


def day_trial(
    homes: Meters, seed: int, attacks: Sequence[str] = SIX_ATTACKS
) -> tuple[Meters, pd.DataFrame, np.ndarray]:
    """One day in eight attacked: the readings, a row for each complete day, and their mask."""
    rng = np.random.default_rng(seed)
    days, steps = homes.by_day.copy(), reading_steps(homes.kwh)
    true_kwh = days.sum(axis=2)
    names = np.where(rng.random(true_kwh.shape) < 1 / 8, rng.choice(attacks, true_kwh.shape), "")
    is_theft = np.zeros(true_kwh.shape, dtype=bool)
    for name in attacks:
        cells = names == name
        days[cells], is_theft[cells] = apply_attack(
            name, days[cells], steps[cells.nonzero()[0]], rng
        )
    counts = np.isfinite(true_kwh)
    rows = {
        "home": homes.ids[counts.nonzero()[0]],
        "attack": names[counts],
        "is_theft": is_theft[counts],
        "is_idle": true_kwh[counts] <= 0.5,
        "day": counts.cumsum(axis=1)[counts],
    }
    return replace(homes, kwh=days.reshape(homes.kwh.shape)), pd.DataFrame(rows), counts


def scored_days(
    model: Lookout, homes: Meters, seeds: Sequence[int], attacks: Sequence[str] = SIX_ATTACKS
) -> pd.DataFrame:
    trials = (day_trial(homes, seed, attacks) for seed in seeds)
    return pd.concat(
        [rows.assign(score=model.score_days(meters)[counts]) for meters, rows, counts in trials],
        ignore_index=True,
    )


def counted(days: pd.DataFrame) -> pd.DataFrame:
    """The days after a home's first 28 on which it really used over 0.5 kWh."""
    return days[(days["day"] > 28) & ~days["is_idle"]]


def windows(homes: Meters, offset: int = 0, length: int = WINDOW_DAYS) -> list[Meters]:
    """Back-to-back stretches of the calendar, each with the homes read nearly throughout."""
    found = []
    for first in range(offset, len(homes.dates) - length + 1, length):
        kwh = homes.by_day[:, first : first + length].reshape(len(homes), -1)
        window = replace(homes, kwh=kwh, start=homes.dates[first])
        found.append(window.take(np.isfinite(kwh).mean(axis=1) > 0.95))
    return [window for window in found if len(window) >= 5]


def overlapping_windows(homes: Meters, count: int, length: int = WINDOW_DAYS) -> list[Meters]:
    """`windows` from `count` evenly spread first days."""
    offsets = np.arange(count) * length // count
    return [window for offset in offsets for window in windows(homes, offset, length)]


def training_windows(homes: Meters, count: int = 200) -> Meters:
    """`count` stretches of 49 days as separate meters, each on its real dates."""
    rows = []
    spread = windows(homes)
    for window in spread[::2] + spread[1::2]:
        first = int((window.dates[0] - homes.dates[0]).astype(int)) * homes.slots_per_day
        padding = (first, homes.kwh.shape[1] - first - window.kwh.shape[1])
        rows.extend(np.pad(window.kwh, [(0, 0), padding], constant_values=np.nan))
    kwh = np.array(rows[:count])
    return Meters.from_array(np.arange(len(kwh)).astype(str), homes.start, homes.interval, kwh)


def attack_run(
    window: Meters, row: int, name: str, first: int, rng: np.random.Generator
) -> np.ndarray:
    """One home's days from `first` on, as reported under the attack."""
    days = window.by_day[row, first:]
    if name == "swap":
        other = window.by_day[row - 1, first:]
        shrink = rng.uniform(0.1, 0.8) * np.nansum(days) / max(np.nansum(other), 1e-9)
        attacked = other * min(shrink, 1)
    elif name == STEADY:
        attacked = days * rng.uniform(0.1, 0.8)
    elif name == "replay":
        attacked = ATTACKS[name](window.by_day[row, first - 7 :], rng)[7:]
    else:
        attacked = ATTACKS[name](days, rng)
    return as_reported(attacked, days, reading_steps(window.kwh[[row]]).repeat(len(days)))[0]


def meter_trial(
    window: Meters, rng: np.random.Generator, attacks: Sequence[str], first: int = CLEAN_DAYS
) -> tuple[Meters, pd.DataFrame]:
    """One meter in five attacked from day `first` on."""
    days = window.by_day.copy()
    names = np.where(rng.random(len(window)) < 1 / 5, rng.choice(attacks, len(window)), "")
    for row in np.flatnonzero(names):
        days[row, first:] = attack_run(window, row, names[row], first, rng)
    rows = {
        "meter_id": window.ids,
        "home": window.ids,
        "attack": names,
        "is_theft": (np.abs(days - window.by_day) > 0).any(axis=(1, 2)),
        "is_idle": np.nansum(window.by_day[:, first:], axis=2).mean(axis=1) <= 0.5,
        "stolen_kwh": np.nansum(window.by_day - days, axis=(1, 2)),
        "true_start": window.dates[first],
    }
    return replace(window, kwh=days.reshape(window.kwh.shape)), pd.DataFrame(rows)


def scored_meters(
    model: Lookout,
    stretches: Sequence[Meters],
    seed: int,
    attacks: Sequence[str] = SIX_ATTACKS,
    first: int = CLEAN_DAYS,
) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    trials = (meter_trial(window, rng, attacks, first) for window in stretches)
    return pd.concat(
        [rows.merge(model.score(meters)) for meters, rows in trials], ignore_index=True
    )


def threshold(rows: pd.DataFrame) -> float:
    """The lowest score to flag that keeps false alarms within FALSE_ALARMS."""
    false_alarms, _, scores = roc_curve(rows["is_theft"], rows["score"], drop_intermediate=False)
    return scores[false_alarms <= FALSE_ALARMS][-1]


def caught(rows: pd.DataFrame) -> float:
    return (rows["score"][rows["is_theft"]] >= threshold(rows)).mean()


def caught_by_attack(rows: pd.DataFrame) -> pd.Series:
    thefts = rows[rows["is_theft"]]
    return (thefts["score"] >= threshold(rows)).groupby(thefts["attack"]).mean()


def with_interval(rows: pd.DataFrame, figure: Callable[[pd.DataFrame], float]) -> str:
    """The figure and its 95% interval, from a bootstrap over homes."""
    rng = np.random.default_rng(0)
    homes = pd.factorize(rows["home"])[0]
    numbers = rows.select_dtypes(["number", "bool"])
    draws = []
    for _ in range(200):
        copies = np.bincount(
            rng.integers(0, homes.max() + 1, homes.max() + 1), minlength=homes.max() + 1
        )
        draws.append(figure(numbers.iloc[np.arange(len(rows)).repeat(copies[homes])]))
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return f"{figure(rows):.3f} ({low:.3f} to {high:.3f})"
