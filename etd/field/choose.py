"""Which meters to visit: the largest expected gains, and a random share to measure them by."""

import math

import numpy as np
import pandas as pd

from etd.field.recovery import expected_kwh
from etd.field.settings import PlanSettings

CURVE_POINTS = 200


def with_gain(meters: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """The meters with `expected_kwh` and `expected_gain`, best first."""
    kwh = expected_kwh(meters)
    gain = kwh * settings.tariff - settings.visit_cost
    return meters.assign(expected_kwh=kwh, expected_gain=gain).sort_values(
        ["expected_gain", "probability", "meter_id"], ascending=[False, False, True]
    )


def _random_count(paying: int, settings: PlanSettings) -> int:
    """The share of the list, which is shorter than `visits` where few visits pay."""
    share = settings.random_share
    if share == 1:
        return settings.visits
    of_full_list = math.floor(share * settings.visits + 0.5)
    of_short_list = math.ceil(round(paying * share / (1 - share), 9))
    return min(of_full_list, of_short_list, settings.visits - 1)


def choose_visits(
    candidates: pd.DataFrame, settings: PlanSettings, last_date: np.datetime64
) -> pd.DataFrame:
    """Up to `settings.visits` rows of `with_gain`, with `visit` numbers and `chosen_by`.

    The random share is drawn first and from all candidates, whatever their scores: drawn from the
    leftovers, it would understate theft and flatter the list. Each week's draw is new.
    """
    is_paying = (candidates["expected_gain"] > 0).to_numpy()
    count = min(_random_count(int(is_paying.sum()), settings), len(candidates))
    rng = np.random.default_rng([settings.seed, pd.Timestamp(last_date).toordinal()])
    by_id = candidates["meter_id"].argsort().to_numpy()
    drawn = by_id[rng.permutation(len(candidates))[:count]]
    best = np.setdiff1d(np.flatnonzero(is_paying), drawn)[: settings.visits - count]
    visits = candidates.iloc[np.concatenate([best, drawn])].reset_index(drop=True)
    return visits.assign(
        visit=np.arange(1, len(visits) + 1), chosen_by=["gain"] * len(best) + ["random"] * count
    )


def gain_by_visits(candidates: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """What the best 1, 2, 3... visits are expected to bring, to well past the best number."""
    paying = int((candidates["expected_gain"] > 0).sum())
    longest = min(max(2 * settings.visits, 2 * paying, 10), len(candidates))
    spread = np.linspace(0, [min(2 * settings.visits, longest), longest], CURVE_POINTS + 1)
    counts = np.union1d(spread.round().astype(int), [paying, min(settings.visits, longest)])
    columns = {"expected_thefts": "probability", "expected_kwh": "expected_kwh"}
    totals = {
        name: np.r_[0, candidates[column].to_numpy()[:longest].cumsum()][counts].round(2)
        for name, column in (columns | {"expected_gain": "expected_gain"}).items()
    }
    return pd.DataFrame({"visits": counts, **totals})
