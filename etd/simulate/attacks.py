"""The attacks of the research literature. A new attack is one decorated function here.

Each takes days by slots in kWh, with NaN for gaps, and returns what the meter would report.
The first six are from Jokar, Arianpoo and Leung 2016. `ramp` and `replay` take the rows to be
one meter's days, in order; the others treat each row alone.
"""

from collections.abc import Callable

import numpy as np

from etd.simulate.catalogue import CATALOGUE, Attack, Draw

ATTACKS: dict[str, Attack] = {}
SIX_ATTACKS = ("scale", "cut_window", "random_scale", "random_mean", "flat_mean", "reverse")
MAX_DECIMALS = 6

Lasting = Callable[[Attack, np.ndarray, np.random.Generator], np.ndarray]
"""How an attack on single days is applied to a run of days."""


def _day_by_day(function: Attack, days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return function(days, rng)


def _as_one_day(function: Attack, days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One setting for the whole run, as a fitted device has."""
    return function(days.reshape(1, -1), rng).reshape(days.shape)


def _on_a_timer(function: Attack, days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same factor for each slot on every day."""
    return days * function(np.ones((1, days.shape[1])), rng)


def attack(
    draw: Draw, steady: Lasting = _as_one_day, steady_share: float = 0
) -> Callable[[Attack], Attack]:
    """Declare an attack. In `steady_share` of lasting thefts, it is applied by `steady`.

    Daily and monthly totals always use `steady`, since one reading has no shape to attack.
    """

    def declare(function: Attack) -> Attack:
        def lasting(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            is_steady = days.shape[1] == 1 or rng.random() < steady_share
            return steady(function, days, rng) if is_steady else function(days, rng)

        ATTACKS[function.__name__] = function
        CATALOGUE[function.__name__] = lasting, draw
        return function

    return declare


def _factor(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.uniform(0.1, 0.8, shape)


def _day_mean(days: np.ndarray) -> np.ndarray:
    seen = np.isfinite(days).sum(axis=1, keepdims=True)
    return np.nansum(days, axis=1, keepdims=True) / np.maximum(seen, 1)


@attack(Draw(single_day=2, interval=2, daily=0.5, monthly=0.5, group="scaled"), steady_share=0.15)
def scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """every reading scaled down by one factor"""
    return days * _factor(rng, len(days), 1)


@attack(Draw(single_day=1, interval=1.2, group="interrupted"), _on_a_timer, steady_share=0.15)
def cut_window(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """the meter bypassed for hours at a time"""
    count, slots = days.shape
    shortest = -(-slots * 4 // 24)
    start = rng.integers(0, slots - shortest + 1, (count, 1))
    stop = rng.integers(start + shortest, slots + 1)
    slot = np.arange(slots)
    return np.where((slot >= start) & (slot < stop), 0, days)


@attack(Draw(single_day=1, interval=1.5, daily=1, monthly=1.5, group="random"))
def random_scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """each reading scaled down by a different factor"""
    return days * _factor(rng, *days.shape)


@attack(Draw(single_day=1, interval=1.3, daily=0.3, monthly=0.3, group="random"))
def random_mean(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings replaced by random low values"""
    return _day_mean(days) * _factor(rng, *days.shape)


@attack(Draw(single_day=1, interval=0.8, daily=0.1, monthly=0.1, group="stopped"))
def flat_mean(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings flattened to the day's mean"""
    return np.broadcast_to(_day_mean(days), days.shape)


@attack(Draw(single_day=1.3, interval=2.6, group="mirrored"))
def reverse(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """the day's readings reversed in time"""
    return days[:, ::-1]


@attack(
    Draw(single_day=0.15, interval=0.3, daily=0.2, monthly=0.2, group="peaks"), steady_share=0.65
)
def cap(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings held under a ceiling"""
    return np.minimum(days, _day_mean(days) * rng.uniform(0.4, 1.2, (len(days), 1)))


@attack(
    Draw(single_day=0.15, interval=0.3, daily=0.4, monthly=0.4, group="scaled"), steady_share=0.65
)
def subtract(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """a constant load taken off every reading"""
    return np.maximum(days - _day_mean(days) * rng.uniform(0.2, 0.8, (len(days), 1)), 0)


@attack(Draw(single_day=0.15, interval=0.3, daily=0.3, monthly=0.5, group="interrupted"))
def on_off(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings zeroed at random"""
    return np.where(rng.random(days.shape) < rng.uniform(0.2, 0.7, (len(days), 1)), 0, days)


@attack(Draw(single_day=0.15, interval=0.3, group="hours"), _on_a_timer, steady_share=0.5)
def peak_scale(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings scaled down from 16:00 to 22:00 only"""
    hour = (np.arange(days.shape[1]) + 0.5) * 24 / days.shape[1]
    return np.where((hour >= 16) & (hour < 22), scale(days, rng), days)


@attack(Draw(interval=0.2, daily=0.2, monthly=0.2, group="creeping"), _day_by_day)
def ramp(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """readings scaled down a little more each day"""
    return days * np.linspace(1, _factor(rng), len(days) + 1)[1:, None]


@attack(Draw(interval=0.3, daily=0.2, group="distorted"), _day_by_day)
def replay(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """one week's readings repeated ever after"""
    return days[np.arange(len(days)) % 7]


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
