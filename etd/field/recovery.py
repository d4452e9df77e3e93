"""The energy that a visit is expected to recover."""

import pandas as pd


def expected_kwh(meters: pd.DataFrame) -> pd.Series:
    """For each row of scores, the probability of a loss times its size in kWh."""
    return meters["probability"] * meters["missing_kwh"].fillna(0)
