"""Simulated tampering. A new attack is one decorated function here.

Each takes days by slots, with NaN for gaps, and returns what the meter would report.
The first six are from Jokar, Arianpoo and Leung 2016. `ramp` and `replay` take the rows to be
one meter's days, in order; the others treat each row alone.
"""

from collections.abc import Callable

import numpy as np

Attack = Callable[[np.ndarray, np.random.Generator], np.ndarray]
ATTACKS: dict[str, Attack] = {}
SIX_ATTACKS = ("scale", "cut_window", "random_scale", "random_mean", "flat_mean", "reverse")
MAX_DECIMALS = 6


def attack(function: Attack) -> Attack:
    ATTACKS[function.__name__] = function
    return function


def _factor(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.uniform(0.1, 0.8, shape)


def _day_mean(days: np.ndarray) -> np.ndarray:
    seen = np.isfinite(days).sum(axis=1, keepdims=True)
    return np.nansum(days, axis=1, keepdims=True) / np.maximum(seen, 1)


@attack
def scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """every reading scaled down by one factor"""
    return days * _factor(rng, len(days), 1)


@attack
def cut_window(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """the meter bypassed for hours at a time"""
    count, slots = days.shape
    shortest = -(-slots * 4 // 24)
    start = rng.integers(0, slots - shortest + 1, (count, 1))
    stop = rng.integers(start + shortest, slots + 1)
    slot = np.arange(slots)
    return np.where((slot >= start) & (slot < stop), 0, days)


@attack
def random_scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """each reading scaled down by a different factor"""
    return days * _factor(rng, *days.shape)


@attack
def random_mean(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings replaced by random low values"""
    return _day_mean(days) * _factor(rng, *days.shape)


@attack
def flat_mean(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings flattened to the day's mean"""
    return np.broadcast_to(_day_mean(days), days.shape)


@attack
def reverse(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """the day's readings reversed in time"""
    return days[:, ::-1]


@attack
def cap(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings held under a ceiling"""
    return np.minimum(days, _day_mean(days) * rng.uniform(0.4, 1.2, (len(days), 1)))


@attack
def subtract(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """a constant load taken off every reading"""
    return np.maximum(days - _day_mean(days) * rng.uniform(0.2, 0.8, (len(days), 1)), 0)


@attack
def on_off(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings zeroed at random"""
    return np.where(rng.random(days.shape) < rng.uniform(0.2, 0.7, (len(days), 1)), 0, days)


@attack
def peak_scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings scaled down from 16:00 to 22:00 only"""
    hour = (np.arange(days.shape[1]) + 0.5) * 24 / days.shape[1]
    return np.where((hour >= 16) & (hour < 22), scale(days, rng), days)


@attack
def ramp(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings scaled down a little more each day"""
    return days * np.linspace(1, _factor(rng), len(days) + 1)[1:, None]


@attack
def replay(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """one week's readings repeated ever after"""
    return days[np.arange(len(days)) % 7]


def swap(days: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smaller consumer's readings in place of the meter's own. It needs that consumer's days."""
    shrink = min(1, _factor(rng) * np.nansum(days) / max(np.nansum(other), 1e-9))
    return other * shrink


def reading_steps(kwh: np.ndarray) -> np.ndarray:
    """Each meter's precision: the largest power of ten, up to 1, that its readings are made of."""
    steps = np.full(len(kwh), 10.0**-MAX_DECIMALS)
    undecided = np.arange(len(kwh))
    for decimals in range(MAX_DECIMALS):
        units = kwh[undecided].astype(np.float64) * 10**decimals
        is_between = np.abs(units - np.rint(units)) > 2e-7 * np.abs(units)  # float32's error
        # A few estimated or averaged readings do not change what the meter can show.
        fits = is_between.sum(axis=1) <= 0.02 * (np.abs(units) > 0).sum(axis=1)
        steps[undecided[fits]] = 10.0**-decimals
        undecided = undecided[~fits]
    return steps


def apply_attack(
    name: str, days: np.ndarray, steps: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The days as reported under the named attack, and whether each is theft."""
    return as_reported(ATTACKS[name](days, rng), days, steps)


def as_reported(
    attacked: np.ndarray, days: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The reported days, and whether each differs from the truth; one that does not is no theft.

    Readings are rounded to each day's `steps`, or models would learn the extra digits.
    """
    step = steps[:, None]
    # Gaps stay where they were, so that moving readings about leaves no extra ones.
    is_gap = np.isnan(days) | np.isnan(attacked)
    rounded = np.where(is_gap, days, np.rint(attacked / step) * step).astype(np.float32)
    is_theft = (np.abs(rounded - days) > 0.51 * step).any(axis=1)
    return np.where(is_theft[:, None], rounded, days), is_theft
