"""When something is switched on. Each schedule gives a mask that broadcasts to days by slots."""

import numpy as np


def hours_of(days: np.ndarray) -> np.ndarray:
    """The hour in the middle of each slot."""
    return (np.arange(days.shape[1]) + 0.5) * 24 / days.shape[1]


def daily_hours(days: np.ndarray, first_hour: float, rng: np.random.Generator) -> np.ndarray:
    """Four to twelve hours from `first_hour`: on a timer, or by hand and sometimes forgotten."""
    is_by_hand = rng.random() < 0.4
    start = first_hour + is_by_hand * rng.normal(0, 0.8, (len(days), 1))
    is_remembered = rng.random((len(days), 1)) < (rng.uniform(0.6, 1) if is_by_hand else 1)
    return is_remembered & ((hours_of(days) - start) % 24 < rng.uniform(4, 12))


def odd_hours(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At another time and for another length each day, as the chance arises."""
    start = rng.normal(rng.uniform(0, 24), rng.uniform(2, 8), (len(days), 1))
    length = rng.uniform(4, 12) * rng.gamma(4, 1 / 4, (len(days), 1))
    return (hours_of(days) - start) % 24 < length


def flickering(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """On for a fifth to two thirds of the time, in runs of one reading or a few."""
    is_drawn_anew = rng.random(days.size) < rng.uniform(0.2, 1)
    is_on = rng.random(days.size + 1) < rng.uniform(0.2, 0.65)
    return is_on[is_drawn_anew.cumsum()].reshape(days.shape)


def weekends(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The first row is a Saturday. Some weekends run from Friday evening to Monday morning."""
    hour_of_week = np.arange(len(days))[:, None] % 7 * 24 + hours_of(days)
    earlier, later = rng.uniform(0, 8, 2) * (rng.random() < 0.3)
    return (hour_of_week + earlier) % 168 < 48 + earlier + later


def spells(days: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """On and off by turns, for a day to a fortnight at a time, starting on."""
    mean_days = np.exp(rng.uniform(np.log(1.2), np.log(9), 2))
    lengths = np.ceil(rng.gamma(2, mean_days / 2, (len(days), 2))).clip(1, 14).astype(int)
    return np.tile([True, False], len(days)).repeat(lengths.ravel())[: len(days), None]
