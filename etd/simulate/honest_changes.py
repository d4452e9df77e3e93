"""Honest variations on real homes. A few homes are soon memorised, and seldom move out."""

from collections.abc import Callable

import numpy as np

from etd.windows import mean

VARIED_SHARE = 0.65
GAP_SHARE = 0.02


def rounded(kwh: np.ndarray, step: float) -> np.ndarray:
    return np.rint(kwh / step) * step


def varied(kwh: np.ndarray, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Homes that might have been: other hours, sizes and lodgers, and a few more gaps."""
    count, days, slots = kwh.shape
    series = kwh.reshape(count, -1)
    usual = np.fmax(mean(series), 1e-6)
    homes = series.copy()
    for row in np.flatnonzero(rng.random(count) < VARIED_SHARE):
        home = np.roll(series[row], round(rng.normal(0, slots / 4))).clip(0) / usual[row]
        if rng.random() < 0.3:
            other = rng.integers(count)
            home += np.fmax(series[other], 0) / usual[other] * rng.uniform(0.1, 0.7) * (home > 0)
        if rng.random() < 0.3:
            home *= np.exp(rng.uniform(0, 0.25) * rng.standard_normal(len(home), np.float32))
        home = home ** rng.lognormal(0, 0.22) * usual[row] * rng.lognormal(0, 0.5)
        homes[row] = rounded(home, steps[row])
    for start in rng.integers(0, homes.size, round(GAP_SHARE * count * days)):
        homes.ravel()[start : start + rng.integers(1, slots)] = np.nan
    return homes.reshape(kwh.shape)


def _away(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Only what runs by itself: each day's quietest hours, over and over."""
    parts = 6 if days.shape[1] % 6 == 0 else 1
    stretches = days.reshape(len(days), parts, -1)
    quietest = stretches[np.arange(len(days)), stretches.max(axis=2).argmin(axis=1)]
    picks = rng.integers(0, len(days), (len(days), parts))
    return quietest[picks].reshape(days.shape) * rng.uniform(0.8, 1)


def _emptied(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A dead logger, or a house with a few watts of standby."""
    standby_kwh = rng.choice([0, rng.uniform(0.002, 0.04)]) * 24 / days.shape[1]
    return standby_kwh * rng.lognormal(0, rng.uniform(0, 0.2), days.shape)


def _with_solar(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    slots = days.shape[1]
    from_noon = (np.arange(slots) + 0.5) * 24 / slots - rng.uniform(11.5, 13.5)
    sun = np.maximum(1 - (from_noon / rng.uniform(4.5, 7.5)) ** 2, 0) ** 1.5
    clear = rng.uniform(0.15, 1, (len(days), 1)) * rng.uniform(0.7, 1, days.shape)
    return np.maximum(days - rng.uniform(0.5, 5) * 24 / slots * sun * clear, 0)


EVENTS: tuple[Callable[[np.ndarray, np.random.Generator], np.ndarray], ...] = (
    _away,
    _emptied,
    _with_solar,
)


def after_an_event(days: np.ndarray, step: float, rng: np.random.Generator) -> np.ndarray:
    """The days after a random honest change that lowers the readings."""
    changed = EVENTS[rng.integers(len(EVENTS))](days, rng)
    return np.where(np.isnan(days), np.nan, rounded(changed, step))
