"""The frauds and faults that crews find. A new one is one decorated function here.

Each takes one meter's true readings from the day that the fraud began, as periods by slots in
kWh with NaN for gaps, and returns what the meter would report.
"""

from collections.abc import Callable

import numpy as np

from etd.simulate import schedules
from etd.simulate.catalogue import CATALOGUE, Attack, Draw
from etd.windows import mean, quantiles

FRAUDS: dict[str, Attack] = {}


def fraud(draw: Draw) -> Callable[[Attack], Attack]:
    def declare(function: Attack) -> Attack:
        FRAUDS[function.__name__] = function
        CATALOGUE[function.__name__] = function, draw
        return function

    return declare


def _level(days: np.ndarray, share: float) -> float:
    """The reading that `share` of the readings lie below."""
    return max(float(quantiles(days.ravel(), share)[0]), 1e-6)


def _wobble(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A factor near 1 for each reading or each day, as a loose contact gives. Often exactly 1."""
    shape = days.shape if rng.random() < 0.5 else (len(days), 1)
    return rng.lognormal(0, max(rng.uniform(-0.15, 0.15), 0), shape)


def _bypassed(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The readings while a switched bypass is on. It may carry all, most or half of the load."""
    kept = rng.choice([0, rng.uniform(0.02, 0.2), rng.uniform(0.2, 0.55)], p=[0.4, 0.35, 0.25])
    return days * kept


@fraud(Draw(interval=1.8, daily=2, monthly=2, group="stopped"))
def full_bypass(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter records nothing. A meter that has died looks the same."""
    return days * 0


@fraud(Draw(interval=1.2, daily=1.5, monthly=4, group="scaled"))
def near_bypass(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A trickle still flows through the meter."""
    return days * rng.uniform(0.1, 0.4) ** 2 * _wobble(days, rng)


@fraud(Draw(interval=3, daily=3, monthly=3, group="scaled"))
def shunt(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A wire beside the meter carries a fixed share of the current."""
    return days * rng.uniform(0.15, 0.72) * _wobble(days, rng)


@fraud(Draw(interval=1.5, daily=0.7, monthly=0.7, group="scaled"))
def one_phase(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One phase is not metered. Its share of the load depends on which appliances are on."""
    by_size = np.sin(np.log(np.fmax(days, 1e-4)) * rng.uniform(0.5, 2) + rng.uniform(0, 7))
    by_hour = np.sin(schedules.hours_of(days) * np.pi / 12 + rng.uniform(0, 7))
    swings = rng.uniform(0, 0.13, 3) * (rng.random(3) < 0.6)
    kept = rng.uniform(0.45, 0.72) + swings[0] * by_size + swings[1] * by_hour
    return days * (kept + swings[2] * rng.standard_normal(days.shape)).clip(0.05, 1)


@fraud(Draw(interval=1.5, daily=0.5, monthly=0.5, group="peaks"))
def heavy_load(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An air conditioner or heater is wired round the meter, so the large readings shrink."""
    ordinary = _level(days, rng.uniform(0.4, 0.85))
    excess = np.maximum(days - ordinary, 0)
    style = rng.integers(3)
    if style == 0:
        return days - excess * rng.uniform(0.65, 1)
    if style == 1:
        return days - np.minimum(excess, _level(days, 0.99)) * rng.uniform(0.7, 1, days.shape)
    # What is left beside the appliance is an ordinary reading of the same home.
    rest = ordinary * rng.uniform(0.4, 1.1, days.shape) if rng.random() < 0.5 else days * 0.3
    return np.where(excess > 0, np.minimum(rest, days), days)


@fraud(Draw(interval=1.2, daily=0.5, monthly=0.5, group="peaks"))
def magnet(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A magnet saturates the current sensor, which then misses most at high loads."""
    load = np.fmax(days, 0) / _level(days, rng.uniform(0.6, 0.98))
    if rng.random() < 0.5:
        kept = 1 / (1 + load) ** rng.uniform(0.6, 1.2)
    else:
        kept = 1 - rng.uniform(0.4, 0.8) * np.minimum(load, 1)
    return days * kept * min(rng.uniform(0.6, 1.3), 1)


@fraud(Draw(interval=1.3, group="hours"))
def night_bypass(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bypass is on in the evening or at night, when no inspector comes."""
    is_on = schedules.daily_hours(days, rng.uniform(16, 24), rng)
    return np.where(is_on, _bypassed(days, rng), days)


@fraud(Draw(interval=1.5, group="interrupted"))
def odd_hours_bypass(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A jumper is plugged in by hand, for some hours of most days."""
    return np.where(schedules.odd_hours(days, rng), _bypassed(days, rng), days)


@fraud(Draw(interval=0.7, group="interrupted"))
def loose_link(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter's voltage link makes poor contact, so it stops and starts many times a day."""
    return np.where(schedules.flickering(days, rng), 0, days)


@fraud(Draw(interval=1.1, daily=1.1, group="days"))
def weekend_bypass(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bypass is on at weekends. The first row is a Saturday."""
    return np.where(schedules.weekends(days, rng), _bypassed(days, rng), days)


@fraud(Draw(interval=1.3, daily=1.5, monthly=3, group="days"))
def bypass_spells(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A bypass is on for some days, or months, and then off for some."""
    return np.where(schedules.spells(days, rng), _bypassed(days, rng), days)


@fraud(Draw(interval=0.8, daily=0.8, monthly=0.2, group="backwards"))
def reversed_meter(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter is turned round on some days, or for good, and counts backwards."""
    is_on = schedules.spells(days, rng) | (rng.random() < 0.2)
    return np.where(is_on, -days * min(rng.uniform(0.2, 1.8), 1), days)


@fraud(Draw(interval=0.7, daily=0.5, monthly=0.1, group="backwards"))
def wound_back(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every week to every month, the register is wound back by part of what it had counted."""
    every = min(int(rng.integers(5, 32)), len(days))
    reported = days.copy()
    taken = mean(days.ravel()) * days.shape[1] * every * rng.uniform(0.2, 0.7)
    reported[rng.integers(every) :: every, rng.integers(days.shape[1])] -= taken
    return reported


@fraud(Draw(interval=1, daily=1, monthly=1, group="creeping"))
def creeping_fault(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter slows a little more each period, and may then stay slow."""
    progress = np.linspace(0, max(rng.uniform(0, 2), 1), len(days) + 1)[1:, None].clip(max=1)
    return days * (1 - rng.uniform(0.35, 0.85) * progress ** rng.uniform(0.7, 1.4))


@fraud(Draw(interval=0.4, daily=0.5, monthly=0.3, group="stopped"))
def stuck_meter(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter repeats one reading."""
    return np.full_like(days, _level(days, rng.uniform(0, 0.7)) * min(rng.uniform(0.2, 2), 1))


@fraud(Draw(interval=0.3, daily=0.3, monthly=0.3, group="scaled"))
def swap(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smaller customer's meter is fitted in place of this one. It has other habits."""
    other = np.fmax(np.roll(days, rng.integers(days.size)), 0) ** rng.lognormal(0, 0.3)
    return other * rng.uniform(0.1, 0.7) * mean(days.ravel()) / max(other.mean(), 1e-6)


@fraud(Draw(interval=1.2, daily=0.5, group="hours"))
def switched_device(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Any of several devices on any schedule, so that training does not learn fixed pairs."""
    device = FRAUDS[rng.choice(["full_bypass", "near_bypass", "shunt", "magnet", "stuck_meter"])]
    if days.shape[1] > 1 and rng.random() < 0.6:
        is_on = schedules.daily_hours(days, rng.uniform(0, 24), rng)
    else:
        is_on = (np.arange(len(days)) % 7 < rng.integers(2, 7))[:, None]
    return np.where(is_on, device(days, rng), days)


def _distorted(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    slots, series = days.shape[1], np.where(np.isnan(days), _level(days, 0.5), days)
    match rng.integers(6):
        case 0:  # shuffled within the day, in single readings or in blocks
            blocks = np.array_split(np.arange(slots), rng.choice([min(4, slots), slots]))
            return series[:, np.concatenate([blocks[at] for at in rng.permutation(len(blocks))])]
        case 1:  # moved by hours
            return np.roll(series, round(slots * rng.uniform(0.25, 0.75)))
        case 2:  # smoothed
            return np.mean([np.roll(series, step) for step in range(max(slots // 6, 3))], axis=0)
        case 3:  # cut down to coarse steps
            step = _level(days, rng.uniform(0.3, 0.7))
            return np.floor(series / step) * step
        case 4:  # a few days, again and again
            repeated = series[np.arange(len(series)) % rng.choice([1, 7, int(rng.integers(2, 7))])]
            return repeated * rng.lognormal(0, rng.choice([0, 0.05]), series.shape)
        case _:  # a factor for each time of day
            return series * rng.uniform(0.05, 1, slots // 3 + 1).repeat(3)[:slots]


@fraud(Draw(interval=2, group="distorted"))
def distortion(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """No real fraud, but a random distortion that lasts.

    It teaches that readings which stop looking like the meter's own are suspect, whatever was
    done to them. This is known as outlier exposure.
    """
    return _distorted(days, rng) * min(rng.uniform(0.4, 1.4), 1)
