"""The energy that a visit is expected to recover."""

import pandas as pd

ALWAYS_ALLOWED = 0.4


def expected_kwh(meters: pd.DataFrame) -> pd.Series:
    """For each row of scores, the probability of a loss times its size in kWh."""
    return meters["probability"] * meters["missing_kwh"].fillna(0)


def least_probability(probabilities: pd.Series, visits: int) -> float:
    """The probability below which no crew is sent, however large the loss might be.

    A small probability times a huge, uncertain loss can look like a good visit, and it nearly
    always ends at an honest door. So each visit must have two thirds of the hit rate that the
    `visits` likeliest meters would give. A probability of `ALWAYS_ALLOWED` is enough in any case.
    """
    if probabilities.empty:
        return 0.0
    return min(2 / 3 * float(probabilities.nlargest(visits).mean()), ALWAYS_ALLOWED)
