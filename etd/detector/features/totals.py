"""Each period's energy."""

import numpy as np

from etd.windows import mean

FLOOR_KWH = 0.1
IDLE_KWH = 0.5
"""A day under this is an empty house or a dead logger, and says nothing of habits or weather."""


def totals_kwh(by_day: np.ndarray) -> np.ndarray:
    """Each period's energy, with gaps filled at its mean; NaN if under half of it was seen."""
    slots = by_day.shape[2]
    if slots == 1:
        return by_day[..., 0]
    return np.where(2 * np.isfinite(by_day).sum(axis=2) >= slots, mean(by_day) * slots, np.nan)


def log_kwh(kwh: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(kwh, 0) + FLOOR_KWH)
