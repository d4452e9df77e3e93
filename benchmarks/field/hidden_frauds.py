"""Frauds and honest changes for judging the detector, by other formulas than it trains on.

Each takes a home's days from the start on, as days by slots in kWh, the weekday of each day
(Monday is 0), and a random generator.
"""

import numpy as np

from benchmarks.accuracy.honest_changes import HOUR, moving_out, new_solar_panels


def _hours(days):
    return (np.arange(days.shape[1]) + 0.5) * 24 / days.shape[1]


def _some_days(days, rng, share):
    """Blocks of three to seven days, the first among them."""
    block = np.arange(len(days)) // rng.integers(3, 8)
    return ((rng.random(block[-1] + 1) < share)[block] | (block == 0))[:, None]


def _heavy_load(days, weekday, rng):
    """The largest appliance is taken to draw the gap between a middling and a high reading."""
    middle, high = np.nanquantile(days, [0.5, 0.95])
    return days - (days - middle).clip(0, high - middle) * (days > (middle + high) / 3) * 0.9


def _wound_back(days, weekday, rng):
    shown = days.copy()
    for last in range(13, len(days), 14):
        shown[last, -1] -= 0.5 * np.nansum(days[last - 13 : last + 1])
    return shown


FRAUDS = {
    "full bypass": lambda days, weekday, rng: days * 0,
    "near-full bypass": lambda days, weekday, rng: days * rng.uniform(0.02, 0.1),
    "shunt": lambda days, weekday, rng: days * rng.uniform(0.25, 0.65),
    "one phase": lambda days, weekday, rng: days * rng.beta(12, 6, days.shape),
    "heavy load": _heavy_load,
    "night bypass": lambda days, weekday, rng: (
        days * np.where((_hours(days) > 21) | (_hours(days) < 6), rng.choice([0, 0.15]), 1)
    ),
    "weekend bypass": lambda days, weekday, rng: (
        days * np.where(weekday[:, None] >= 5, rng.choice([0, 0.1]), 1)
    ),
    "spells": lambda days, weekday, rng: (
        days * np.where(_some_days(days, rng, 0.5), rng.uniform(0, 0.3), 1)
    ),
    "magnet": lambda days, weekday, rng: (
        0.85 * np.nanmedian(days) ** 0.4 * np.fmax(days, 0) ** 0.6
    ).clip(max=0.85 * days),
    "reversed": lambda days, weekday, rng: np.where(_some_days(days, rng, 0.3), -days, days),
    "wound back": _wound_back,
    "creeping": lambda days, weekday, rng: (
        days * rng.uniform(0.2, 0.5) ** np.linspace(0, 1, len(days))[:, None]
    ),
}


def _holiday(days, weekday, rng):
    """The always-on load, with a fridge's cycle, for the last one to three weeks."""
    shown, count = days.copy(), min(rng.integers(7, 22), len(days))
    cycle = 1 + 0.25 * np.sin(np.arange(days.size) * rng.uniform(1, 2.5)).reshape(days.shape)
    shown[-count:] = (np.nanquantile(days, 0.12) * cycle)[-count:]
    return shown


def _per_half_hour(change):
    def at_any_interval(days, weekday, rng):
        parts = len(HOUR) // days.shape[1]
        changed = change((days / parts).repeat(parts, axis=1)[None], rng)[0]
        return changed.reshape(*days.shape, parts).sum(axis=2)

    return at_any_interval


def _smaller_household(days, weekday, rng):
    base = np.minimum(days, np.nanquantile(days, 0.2))
    return base + (days - base) * rng.uniform(0.5, 0.8)


HONEST_CHANGES = {
    "holiday": _holiday,
    "moving out": _per_half_hour(moving_out),
    "solar panels": _per_half_hour(new_solar_panels),
    "smaller household": _smaller_household,
}
