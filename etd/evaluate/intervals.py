"""Uncertainty from a bootstrap over meters, and paired comparisons of models."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from etd.evaluate.metrics import Fold

CONFIDENCE = 0.95


def mean_over_folds(folds: list[Fold], unit_weights: np.ndarray) -> dict[str, float]:
    """Scores of different fits share no scale, so folds are measured apart and then averaged."""
    measured = [rates for fold in folds if (rates := fold.measure(unit_weights))]
    names = measured[0] if measured else ()
    return {name: sum(rates[name] for rates in measured) / len(measured) for name in names}


def bootstrap(folds: list[Fold], unit_count: int, resamples: int, seed: int) -> pd.DataFrame:
    """A row of metrics for each draw. One seed draws the same meters for every model."""
    rng = np.random.default_rng(seed)
    draws = (rng.integers(unit_count, size=unit_count) for _ in range(resamples))
    return pd.DataFrame(
        [mean_over_folds(folds, np.bincount(draw, minlength=unit_count)) for draw in draws]
    ).dropna()


def _standard_error(draws: np.ndarray, unit_count: int) -> float:
    return float(np.std(draws, ddof=1) * np.sqrt(unit_count / (unit_count - 1)))


def margin(draws: np.ndarray, unit_count: int) -> float:
    """Half the interval. Student's t, because percentiles are too narrow for a few houses."""
    if unit_count < 2:
        return 1.0
    return float(stdtrit(unit_count - 1, (1 + CONFIDENCE) / 2)) * _standard_error(draws, unit_count)


def wilson_interval(share: float, out_of: float) -> tuple[float, float]:
    """The 95% interval of a share. scipy.stats has it too, but is slow to import."""
    weight = ndtri((1 + CONFIDENCE) / 2) ** 2 / out_of
    centre = (share + weight / 2) / (1 + weight)
    half = np.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def interval(
    value: float, draws: np.ndarray, unit_count: int, out_of: float | None = None
) -> list[float]:
    """The 95% interval of a metric.

    For a share `out_of` some number of rows, it is at least as wide as Wilson's interval. The
    bootstrap alone would call 0 out of 12 certain, since every draw then gives 0 too.
    """
    half = margin(draws, unit_count)
    low, high = value - half, value + half
    if out_of:
        least_low, least_high = wilson_interval(value, out_of)
        low, high = min(low, least_low), max(high, least_high)
    return [max(float(low), 0.0), min(float(high), 1.0)]


class Estimate(NamedTuple):
    value: float
    draws: list[float]
    """The value under each draw of the bootstrap."""


def compare(
    estimates: dict[str, Estimate], unit_count: int, *, only_with_best: bool = False
) -> list[dict[str, Any]]:
    """Paired tests of estimates that share their draws: every pair, or the best with each other.

    A pair has `higher`, `lower`, the `lead`, its interval from `low` to `high`, and a `p_value`.
    Its `is_real` allows for the number of pairs that were tested, by Holm's method.
    """
    ranked = sorted(estimates, key=lambda name: (-estimates[name].value, name))
    pairs: list[dict[str, Any]] = [
        {"higher": higher, "lower": lower}
        | _paired_test(estimates[higher], estimates[lower], unit_count)
        for higher, lower in itertools.combinations(ranked, 2)
        if higher == ranked[0] or not only_with_best
    ]
    is_real = True
    for position, pair in enumerate(sorted(pairs, key=lambda pair: pair["p_value"])):
        is_real = is_real and pair["p_value"] * (len(pairs) - position) < 1 - CONFIDENCE
        pair["is_real"] = is_real
    return pairs


def _paired_test(higher: Estimate, lower: Estimate, unit_count: int) -> dict[str, Any]:
    lead, leads = higher.value - lower.value, np.subtract(higher.draws, lower.draws)
    p_value = 1.0
    if unit_count > 1 and lead > 0:
        error = max(_standard_error(leads, unit_count), 1e-12)
        p_value = float(2 * stdtr(unit_count - 1, -lead / error))
    width = margin(leads, unit_count)
    return {"lead": lead, "low": lead - width, "high": lead + width, "p_value": p_value}
