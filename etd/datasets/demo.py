"""Seeded synthetic meters, and files of them in the true PRECON and SGCC formats."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.signal import lfilter

from etd.files import atomic_path
from etd.meters import DAY, Meters

FIRST_DAY = np.datetime64("2018-06-04")
SGCC_THEFT_SHARE = 0.085


def _drift(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """Unit-variance noise that remembers its past along the last axis."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape))


def demo_homes(count: int, days: int, slots_per_day: int, seed: int) -> Meters:
    """Honest homes with their own habits and holidays, under the same weather."""
    rng = np.random.default_rng(seed)
    hour = (np.arange(slots_per_day) + 0.5) * 24 / slots_per_day

    def each_home(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1, 1))

    def peak(earliest: float, latest: float) -> np.ndarray:
        centre = each_home(earliest, latest) + rng.normal(0, 0.8, (count, days, 1))
        return np.exp(-0.5 * ((hour - centre) / each_home(1, 2.5)) ** 2)

    is_weekend = ~np.is_busday(FIRST_DAY + np.arange(days) * DAY)[:, None]
    weather = np.exp(0.4 * _drift(rng, (days,), 0.85))[:, None]
    activity = (
        each_home(0.2, 1) * peak(6, 9)
        + each_home(0.5, 1.6) * peak(17, 22)
        + (each_home(0, 0.8) * weather + each_home(0, 0.6) * is_weekend) * peak(12, 15)
    )
    is_at_home = _drift(rng, (count, days), 0.9) > -2
    mood = np.exp(0.2 * _drift(rng, (count, days), 0.5))
    kw = each_home(0.08, 0.4) * weather**0.5 + activity * (is_at_home * mood)[..., None]
    noise = _drift(rng, (count, days * slots_per_day), 0.5)
    kw = kw.reshape(count, -1) * np.exp(0.05 * np.sqrt(min(slots_per_day, 48)) * noise)
    kwh = kw * rng.lognormal(0, 0.5, (count, 1)) * 24 / slots_per_day
    ids = np.array([f"demo{number:0{len(str(count))}}" for number in range(1, count + 1)])
    interval = DAY if slots_per_day == 1 else np.timedelta64(86_400 // slots_per_day, "s")
    return Meters.from_array(ids, FIRST_DAY, interval, kwh.round(3))


def demo_consumers(count: int, days: int, seed: int) -> Meters:
    """Daily readings with SGCC's gaps, zeros and share of thieves. Some thieves leave no trace."""
    rng = np.random.default_rng([seed, 1])
    homes = demo_homes(count, days, 1, seed)
    day = np.arange(days)

    def some(share: float | np.ndarray) -> np.ndarray:
        return rng.random((count, 1)) < share

    def since(earliest: float, latest: float) -> np.ndarray:
        return day >= days * rng.uniform(earliest, latest, (count, 1))

    is_thief = np.arange(count)[:, None] < round(count * SGCC_THEFT_SHARE)
    kwh = homes.kwh * np.where(is_thief, 1.4, 1) * rng.lognormal(0, 0.5, (count, 1))
    is_lowered = some(np.where(is_thief, 0.7, 0.05)) & since(0.4, 0.8)
    kwh = np.where(is_lowered, kwh * rng.uniform(0.1, 0.5, (count, 1)), kwh)
    kwh[some(np.where(is_thief, 0.3, 0.05)) & (rng.random(kwh.shape) < 0.15)] = 0
    kwh[some(0.12) & ~since(0.1, 1.3)] = 0
    kwh[some(np.where(is_thief, 0.45, 0.35)) & ~since(0, 0.8)] = np.nan
    kwh[rng.random(kwh.shape) < 0.02] = np.nan
    labels = is_thief[:, 0].astype(np.float32)
    return replace(homes, kwh=kwh.round(2).astype(np.float32), labels=labels)


def write_sgcc_table(consumers: Meters, path: Path) -> None:
    """Thieves first, dates sorted as text and one date absent, as in the official file."""
    names = [f"{date.year}/{date.month}/{date.day}" for date in consumers.dates.tolist()]
    columns = {
        name: pa.array(kwh, from_pandas=True)
        for name, kwh in zip(names, consumers.kwh.T, strict=True)
    }
    del columns[names[-len(names) // 4]]
    head = {"CONS_NO": consumers.ids, "FLAG": consumers.labels.astype(int)}
    _write_csv(pa.table(head | dict(sorted(columns.items()))), path)


def write_house_file(half_hourly_kwh: np.ndarray, seconds: int, seed: int, path: Path) -> None:
    """One PRECON house with a row every `seconds`, an outage, repeated rows and a garbled cell."""
    rng = np.random.default_rng([seed, 2])
    kw = np.repeat(half_hourly_kwh * 2.0, 1800 // seconds)
    kw *= rng.uniform(0.8, 1.2, len(kw))
    house = pd.DataFrame(
        {
            "Date_Time": FIRST_DAY + np.arange(len(kw)) * np.timedelta64(seconds, "s"),
            "Usage_kW": pa.array(kw.round(4)).cast(pa.string()).to_pandas(),
            "AC_kW": (kw * 0.4).round(4),
        }
    )
    outage, repeat, garbled = rng.integers(len(kw) // 10, len(kw), 3)
    house.loc[garbled, "Usage_kW"] = "0.950350.001"
    copies = np.ones(len(kw), dtype=int)
    copies[repeat : repeat + 5] = 2
    copies[outage : outage + 7200 // seconds] = 0
    _write_csv(
        pa.Table.from_pandas(house.loc[house.index.repeat(copies)], preserve_index=False), path
    )


def _write_csv(table: pa.Table, path: Path) -> None:
    with atomic_path(path) as scratch:
        pyarrow.csv.write_csv(table, scratch, pyarrow.csv.WriteOptions(quoting_style="none"))
