"""Which meters to visit: the best by gain or probability, and a random share to measure them by."""

import math

import numpy as np
import pandas as pd

from etd.field import recovery
from etd.field.settings import PlanSettings
from etd.field.standing import DRAWN, LISTED, NO_ROOM, UNLIKELY, UNPROFITABLE, bar

CURVE_POINTS = 200
ORDERS = {"gain": ["expected_gain", "probability"], "probability": ["probability", "expected_gain"]}


def with_gain(meters: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """The meters with `expected_kwh` and `expected_gain`, best first.

    Columns named `tariff` and `visit_cost` take the place of those settings.
    """
    tariff, cost = (meters.get(name, getattr(settings, name)) for name in ("tariff", "visit_cost"))
    kwh = recovery.expected_kwh(meters)
    meters = meters.assign(
        tariff=tariff, visit_cost=cost, expected_kwh=kwh, expected_gain=kwh * tariff - cost
    )
    order = [*ORDERS[settings.rank_by], "meter_id"]
    return meters.sort_values(order, ascending=[False, False, True])


def least_probability(candidates: pd.DataFrame, settings: PlanSettings) -> float:
    if settings.min_probability is not None:
        return settings.min_probability
    return recovery.least_probability(candidates["probability"], settings.visits)


def likely_enough(candidates: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    return candidates[candidates["probability"] >= least_probability(candidates, settings)]


def _is_too_costly(meters: pd.DataFrame, settings: PlanSettings) -> pd.Series:
    """An analyst who ranks by probability wants the likeliest meters, whatever they bring."""
    return (meters["expected_gain"] <= 0) & (settings.rank_by == "gain")


def _random_count(worthwhile: int, settings: PlanSettings) -> int:
    """The share of the list, which is shorter than `visits` where few visits are worth making."""
    share = settings.random_share
    if share == 1:
        return settings.visits
    of_full_list = math.floor(share * settings.visits + 0.5)
    of_short_list = math.ceil(round(worthwhile * share / (1 - share), 9))
    return min(of_full_list, of_short_list, settings.visits - 1)


def choose_visits(
    candidates: pd.DataFrame, settings: PlanSettings, last_date: np.datetime64
) -> pd.DataFrame:
    """Up to `settings.visits` rows of `with_gain`, with `visit` numbers and `chosen_by`.

    The random share is drawn first and from all candidates, whatever their scores: drawn from the
    leftovers, it would understate theft and flatter the list. Each week's draw is new.
    """
    is_likely = candidates["probability"] >= least_probability(candidates, settings)
    worthwhile = np.flatnonzero(is_likely & ~_is_too_costly(candidates, settings))
    count = min(_random_count(len(worthwhile), settings), len(candidates))
    rng = np.random.default_rng([settings.seed, pd.Timestamp(last_date).toordinal()])
    by_id = candidates["meter_id"].argsort().to_numpy()
    drawn = by_id[rng.permutation(len(candidates))[:count]]
    best = np.setdiff1d(worthwhile, drawn)[: settings.visits - count]
    visits = candidates.iloc[np.concatenate([best, drawn])].reset_index(drop=True)
    return visits.assign(
        visit=np.arange(1, len(visits) + 1),
        chosen_by=np.repeat([settings.rank_by, "random"], [len(best), count]),
    )


def with_standings(
    meters: pd.DataFrame, visits: pd.DataFrame, settings: PlanSettings, least: float
) -> pd.DataFrame:
    """Give each candidate the reason that it is among the visits, or is not."""
    ids, is_random = meters["meter_id"], visits["chosen_by"] == "random"
    meters = bar(meters, ids.isin(visits["meter_id"][is_random]), DRAWN)
    meters = bar(meters, ids.isin(visits["meter_id"]), LISTED)
    meters = bar(meters, meters["probability"] < least, UNLIKELY)
    meters = bar(meters, _is_too_costly(meters, settings), UNPROFITABLE)
    return bar(meters, ids.notna(), NO_ROOM)


def gain_by_visits(candidates: pd.DataFrame, settings: PlanSettings) -> pd.DataFrame:
    """What the best 1, 2, 3... visits are expected to bring, to well past the best number."""
    ranked = likely_enough(candidates, settings)
    paying = int((ranked["expected_gain"] > 0).sum())
    longest = min(max(2 * settings.visits, 2 * paying, 10), len(ranked))
    spread = np.linspace(0, [min(2 * settings.visits, longest), longest], CURVE_POINTS + 1)
    counts = np.union1d(spread.round().astype(int), [paying, min(settings.visits, longest)])
    columns = {"expected_thefts": "probability", "expected_kwh": "expected_kwh"}
    totals = {
        name: np.r_[0, ranked[column].to_numpy()[:longest].cumsum()][counts].round(2)
        for name, column in (columns | {"expected_gain": "expected_gain"}).items()
    }
    return pd.DataFrame({"visits": counts, **totals})
