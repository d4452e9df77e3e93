"""What lowers the readings of a customer who steals nothing.

Each change takes one meter's readings from the day that it began, as periods by slots in kWh with
NaN for gaps, and returns the readings after the change. Real records seldom hold enough of these
for a detector to learn that they are innocent.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from etd.simulate import schedules
from etd.simulate.catalogue import Attack
from etd.windows import mean, quantiles


class HonestChange(NamedTuple):
    """The share of honest customers that get the change, in interval data and in totals.

    `always_share` of those have had it since before the record began.
    """

    apply: Attack
    interval_share: float
    totals_share: float
    always_share: float


HONEST_CHANGES: dict[str, HonestChange] = {}


def honest_change(interval: float, totals: float, always: float = 0) -> Callable[[Attack], Attack]:
    def declare(function: Attack) -> Attack:
        HONEST_CHANGES[function.__name__] = HonestChange(function, interval, totals, always)
        return function

    return declare


def _always_on(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Only what runs by itself: each day's quietest hours, over and over."""
    if days.shape[1] % 6:
        return mean(days.ravel()) * rng.uniform(0.15, 0.5) * rng.lognormal(0, 0.05, days.shape)
    stretches = days.reshape(len(days), 6, -1)
    peaks = np.nan_to_num(stretches.max(axis=2), nan=np.inf)
    quietest = stretches[np.arange(len(days)), peaks.argmin(axis=1)]
    return quietest[rng.integers(0, len(days), (len(days), 6))].reshape(days.shape)


@honest_change(interval=0.04, totals=0.004)
def away(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nobody is home, and some of the always-on load may be switched off."""
    if days.shape[1] > 1 and rng.random() < 0.3:
        totals = np.nan_to_num(days.sum(axis=1), nan=np.inf)
        return days[rng.choice(totals.argsort()[:3], len(days))] * rng.lognormal(
            0, 0.03, days.shape
        )
    return _always_on(days, rng) * min(rng.uniform(0.5, 1.3), 1)


@honest_change(interval=0.02, totals=0.004, always=0.3)
def often_away(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nobody is home at weekends, or for spells of days."""
    schedule = schedules.weekends if rng.random() < 0.5 else schedules.spells
    return np.where(schedule(days, rng), _always_on(days, rng), days)


@honest_change(interval=0.025, totals=0.012, always=0.15)
def moved_out(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An empty house, with a few watts of standby."""
    if days.shape[1] == 1 and rng.random() < 0.5:
        # A fridge or a frost guard still follows the weather.
        return days * rng.uniform(0.005, 0.04)
    standby_kwh = rng.uniform(0.04, 0.22) ** 2 * 24 / days.shape[1]
    return standby_kwh * rng.lognormal(0, rng.uniform(0, 0.25), days.shape)


@honest_change(interval=0.007, totals=0.006)
def switched_off(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The household moves out, and some days later the main switch is turned off."""
    is_leaving = np.arange(len(days))[:, None] < rng.integers(3, 12)
    return np.where(is_leaving, _always_on(days, rng), 0)


@honest_change(interval=0.008, totals=0.009, always=1)
def unused(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A connection that nobody uses."""
    return days * 0


@honest_change(interval=0.05, totals=0.005, always=0.35)
def solar_panels(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Panels behind a meter that counts imports only, or one that counts exports as negative."""
    clear = rng.uniform(0.15, 1, (len(days), 1)) ** rng.uniform(0.3, 1)
    if days.shape[1] == 1:
        return days * (1 - rng.uniform(0.3, 0.7) * clear)
    from_noon = schedules.hours_of(days) - rng.uniform(11.5, 13.5)
    sun = np.maximum(1 - (from_noon / rng.uniform(4.5, 7.5)) ** 2, 0) ** rng.uniform(1, 2)
    clouds = rng.uniform(rng.uniform(0.6, 1), 1, days.shape)
    net = days - rng.uniform(0.5, 5) * 24 / days.shape[1] * sun * clear * clouds
    return net if rng.random() < 0.35 else np.maximum(net, 0)


@honest_change(interval=0.015, totals=0.02)
def fewer_people(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Appliances are used less often, and the always-on load hardly changes."""
    kept = rng.uniform(0.5, 0.85)
    if days.shape[1] == 1:
        return days * kept
    is_idle = rng.random((len(days), 8)) > kept
    is_idle = is_idle[:, (schedules.hours_of(days) // 3).astype(int)]
    return np.where(is_idle, np.minimum(days, _always_on(days, rng)), days) * rng.uniform(0.88, 1)


@honest_change(interval=0, totals=0.01)
def new_tenant(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smaller household moves in. In totals, nothing tells this from a shunt."""
    return days * rng.uniform(0.25, 0.7)


@honest_change(interval=0.02, totals=0.005, always=0.95)
def business_hours(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A shop or an office, which uses little outside its opening hours and at weekends."""
    is_open = (np.arange(len(days))[:, None] + rng.integers(7)) % 7 < rng.integers(5, 7)
    if days.shape[1] > 1:
        is_open = is_open & (np.abs(schedules.hours_of(days) - 13) < rng.uniform(4, 6.5))
    working = days + quantiles(days.ravel(), 0.8)[0] * rng.uniform(0, 3)
    return np.where(is_open, working, _always_on(days, rng))
