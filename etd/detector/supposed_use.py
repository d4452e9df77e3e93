"""What a suspect really used on each date, supposing that its missing energy is right."""

import numpy as np
import pandas as pd

from etd.detector.patterns import PATTERNS
from etd.windows import ratio


def supposed_kwh(
    scores: pd.DataFrame, recorded: np.ndarray, dates: np.ndarray, trend: np.ndarray
) -> np.ndarray:
    """Meters by dates, in kWh; NaN before each meter's start date.

    The recorded and the missing energy are spread over the dates that were read, following the
    peers' `trend`. `scores` and `recorded` have the same meters in the same order.
    """
    is_since = dates >= scores["start_date"].to_numpy("M8[D]")[:, None]
    is_counted, shape = is_since & np.isfinite(recorded), np.exp(trend)
    total = np.where(is_counted, recorded, 0).sum(axis=1) + scores["missing_kwh"].to_numpy()
    # A supply that is meant to be off is expected to use nothing.
    total[scores["kind"].isin([kind for kind in PATTERNS if PATTERNS[kind].is_recorded])] = 0
    level = ratio(total, (is_counted * shape).sum(axis=1))
    return np.where(is_since, level[:, None] * shape, np.nan)
