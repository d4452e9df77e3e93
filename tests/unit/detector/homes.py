"""Small populations with known tampering, written without the product's attack code."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etd.datasets.demo import demo_homes

TAMPERING = {
    "scaled down": lambda days, rng: days * 0.3,
    "bypassed at times": lambda days, rng: days * (np.arange(days.shape[1]) < days.shape[1] * 0.6),
    "flattened": lambda days, rng: days.mean(axis=1, keepdims=True) + 0 * days,
    "shifted in time": lambda days, rng: days[:, ::-1],
    "randomly lowered": lambda days, rng: days * rng.uniform(0.1, 0.8, days.shape),
}


def tampered(meters, row, kind, first, stop=None):
    days = meters.by_day.copy()
    changed = TAMPERING[kind](days[row, first:stop], np.random.default_rng(row))
    days[row, first:stop] = changed.round(3)
    return replace(meters, kwh=days.reshape(meters.kwh.shape))


def town(days=49, first=35, count=20, seed=5):
    """Hourly homes, of which the first five each show one kind of tampering; and the truth."""
    meters = truth = demo_homes(count, days, 24, seed)
    for row, kind in enumerate(TAMPERING):
        meters = tampered(meters, row, kind, first)
    return meters, truth


def by_id(scores, meters):
    return scores.set_index("meter_id").loc[meters.ids]


def write_wide(meters, path):
    table = pd.DataFrame(meters.kwh, columns=meters.dates.astype(str))
    table.insert(0, "meter_id", meters.ids)
    table.to_csv(path, index=False)
    return path
