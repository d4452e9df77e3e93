"""Each period's energy."""

import numpy as np

from etd.windows import mean, summed

FLOOR_KWH = 0.1
IDLE_KWH = 0.5
"""A day under this is an empty house or a dead logger, and says nothing of habits or weather."""


def totals_kwh(by_day: np.ndarray) -> np.ndarray:
    """Each period's energy, with gaps filled at its mean; NaN if under half of it was seen."""
    slots = by_day.shape[2]
    if slots == 1:
        return by_day[..., 0]
    totals = summed(by_day)
    has_gaps = ~np.isfinite(totals)
    days = by_day[has_gaps]
    totals[has_gaps] = np.where(2 * summed(np.isfinite(days)) >= slots, mean(days) * slots, np.nan)
    return totals


def log_kwh(kwh: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(kwh, 0) + FLOOR_KWH)
