"""The energy that a visit is expected to recover."""

import numpy as np
import pandas as pd

ALWAYS_ALLOWED = 0.3


def expected_kwh(meters: pd.DataFrame) -> pd.Series:
    """For each row of scores, the probability of a loss times its size in kWh."""
    return meters["probability"] * meters["missing_kwh"].fillna(0)


def least_probability(probabilities: pd.Series, visits: int) -> float:
    """The probability below which no crew is sent, however large the loss might be.

    A small probability times a huge, uncertain loss can look like a good visit, and it nearly
    always ends at an honest door. So the least probability is that of the last of the `visits`
    likeliest meters, held between one and two thirds of their mean. The lower limit ends a list
    that has run out of suspects, and the upper one leaves room to prefer the larger losses.
    A probability of `ALWAYS_ALLOWED` is enough in any case.
    """
    if probabilities.empty:
        return 0.0
    likeliest = probabilities.nlargest(visits)
    least = np.clip(likeliest.min(), likeliest.mean() / 3, 2 * likeliest.mean() / 3)
    return min(float(least), ALWAYS_ALLOWED)
