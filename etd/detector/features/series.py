"""A meter's whole record in one row, for learning from labels: level, gaps, rhythm and standing."""

import numpy as np

from etd.detector.features.panel import MONTHLY_SPANS, Spans
from etd.detector.features.totals import log_kwh
from etd.windows import (
    Features,
    RunningMeans,
    correlation,
    fold,
    longest_run,
    mean,
    prefixed,
    quantiles,
    ratio,
    spread,
)

MAX_STRETCHES = 13
WEEK = 7


def series_features(
    totals: np.ndarray, standing: np.ndarray, trend: np.ndarray, spans: Spans
) -> Features:
    """The arrays are meters by periods, each row ending at its last reading."""
    level = log_kwh(totals)
    features = _summary(totals) | _gaps_and_zeros(totals) | _standing(standing)
    features |= _change_points(np.where(totals > 0, level - trend, np.nan))
    features |= _stretches(level, standing, totals) | _active_use(totals)
    for length in (spans.short, spans.medium, spans.usual, 3 * spans.usual, 13 * spans.usual):
        if length < totals.shape[1]:
            recent, rest = totals[:, -length:], totals[:, :-length]
            features[f"last{length}_change"] = log_kwh(mean(recent)) - log_kwh(mean(rest))
            features[f"last{length}_spread"] = spread(level[:, -length:])
    if spans != MONTHLY_SPANS:
        features |= _weekly(level, totals)
    return features


def _summary(totals: np.ndarray) -> Features:
    """The distribution of log use, and of its steps from one period to the next.

    "Calm" is the lower quartile of the steps' sizes. "Smoothness" is the autocorrelation of the
    levels, and "zigzag" that of the steps.
    """
    level, average = log_kwh(totals), mean(totals)
    lowest, low, middle, high, peak = quantiles(level, 0, 0.25, 0.5, 0.75, 1)
    steps = np.diff(level, prepend=np.float32("nan"))
    fall, rise = quantiles(steps, 0, 1)
    calm, typical = quantiles(np.abs(steps), 0.25, 0.5)
    centred = level - mean(level)[:, None]
    time = np.where(np.isnan(level), level, np.arange(level.shape[1], dtype=np.float32))
    return {
        "mean": log_kwh(average),
        "lowest": lowest,
        "low": low,
        "middle": middle,
        "high": high,
        "peak": peak,
        "variation": ratio(spread(totals), average),
        "spread": spread(level),
        "spread_kwh": log_kwh(spread(totals)),
        "last_under_peak": peak - level[:, -1],
        "middle_spread": high - low,
        "peak_over_middle": peak - middle,
        "middle_over_lowest": middle - lowest,
        "skew": ratio(mean(centred * centred**2), spread(level) ** 3),
        "fall": fall,
        "rise": rise,
        "calm": calm,
        "typical_step": typical,
        "mean_step": mean(np.abs(steps)),
        "mean_step_kwh": log_kwh(mean(np.abs(np.diff(totals, prepend=np.float32("nan"))))),
        "smoothness": correlation(level[:, 1:], level[:, :-1]),
        "zigzag": correlation(steps[:, 1:], steps[:, :-1]),
        "slope": correlation(level, time),
    }


def _gaps_and_zeros(totals: np.ndarray) -> Features:
    is_gap = np.isnan(totals)
    is_repeat = (totals == np.roll(totals, 1, axis=1)) & (totals > 0)
    ordered = np.sort(totals)
    features = {
        "distinct": ratio((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1), (~is_gap).sum(axis=1)),
        "has_gaps": is_gap.any(axis=1),
        "late_start": is_gap.argmin(axis=1),
        "whole_numbers": ((totals % 1 == 0) & (totals > 0)).mean(axis=1),
        "round_numbers": ((totals % 10 == 0) & (totals > 0)).mean(axis=1),
    }
    for name, is_true in {"gaps": is_gap, "zeros": totals <= 0, "repeats": is_repeat}.items():
        features[name] = is_true.mean(axis=1)
        features[f"{name}_longest"] = longest_run(is_true)
        features[f"{name}_spells"] = (is_true[:, 1:] & ~is_true[:, :-1]).sum(axis=1)
    return features


def _active_use(totals: np.ndarray) -> Features:
    """Use apart from the idle periods, which had under a fiftieth of the meter's highest."""
    is_idle = totals <= np.fmax.reduce(totals, axis=1, keepdims=True) / 50
    active = np.where(is_idle, np.nan, log_kwh(totals))
    quarter = max(totals.shape[1] // 4, 1)
    first, last = mean(totals[:, :quarter]), mean(totals[:, -quarter:])
    return {
        "active_mean": mean(active),
        "active_spread": spread(active),
        "idle_at_start": np.logical_and.accumulate(is_idle, axis=1).sum(axis=1),
        "idle_at_end": np.logical_and.accumulate(is_idle[:, ::-1], axis=1).sum(axis=1),
        "first_quarter": log_kwh(first),
        "last_quarter": log_kwh(last),
        "fall_kwh": np.arcsinh(first - last),
    }


def _change_points(level: np.ndarray) -> Features:
    """The clearest fall and rise between all that came before a period and all that came after."""
    means, length, rows = RunningMeans(level), level.shape[1], np.arange(len(level))
    (before, earlier), (after, later) = means.between(-length, 0), means.between(0, length)
    step = np.nan_to_num(after - before)
    clarity = step * np.sqrt(earlier * later) / (earlier + later + 1)
    features = {}
    for name, period in {"fall": clarity.argmin(axis=1), "rise": clarity.argmax(axis=1)}.items():
        features[f"lasting_{name}"] = step[rows, period]
        features[f"lasting_{name}_clarity"] = clarity[rows, period] / (spread(level) + 0.02)
        features[f"lasting_{name}_age"] = later[rows, period]
    return features


def _standing(standing: np.ndarray) -> Features:
    """Standing is the share of peers that used less. "Top" tells the largest users apart."""
    low, high = quantiles(standing, 0.1, 0.9)
    steps = np.abs(np.diff(standing))
    features = {"mean": mean(standing), "low": low, "high": high, "spread": spread(standing)}
    features |= {f"{name}_top": -np.log(1.005 - features[name]) for name in ("mean", "high")}
    return prefixed("standing", features | {"step": mean(steps)})


def _stretches(level: np.ndarray, standing: np.ndarray, totals: np.ndarray) -> Features:
    """The record in a few equal stretches: single periods, where it is short."""
    width = -(-level.shape[1] // MAX_STRETCHES)
    series = {"level": mean(fold(level - mean(level)[:, None], width))}
    if width > 2:
        series["standing"] = mean(fold(standing, width))
        series["spread"] = spread(fold(level, width))
        series["gaps"] = np.isnan(fold(totals, width)).mean(axis=2)
        series["zeros"] = (fold(totals, width) <= 0).mean(axis=2)
    return {
        f"stretch{back}_{name}": values[:, -back]
        for name, values in series.items()
        for back in range(1, values.shape[1] + 1)
    } | {"last": log_kwh(totals[:, -1])}


def _weekly(level: np.ndarray, totals: np.ndarray) -> Features:
    """The weeks-by-days grid: honest use repeats from week to week."""
    grid = fold(level, WEEK)
    weeks = mean(grid)
    within = grid - weeks[..., None]
    flat = within.reshape(len(level), -1)
    fall, rise = quantiles(np.diff(weeks, prepend=np.float32("nan")), 0, 1)
    quiet, busy = quantiles(spread(grid), 0.1, 0.9)
    features = {
        "rhythm": spread(mean(within, axis=1)),
        "likeness": correlation(flat[:, WEEK:], flat[:, :-WEEK]),
        "spread": spread(weeks),
        "fall": fall,
        "rise": rise,
        "quiet": quiet,
        "busy": busy,
        "broken": (np.isnan(fold(totals, WEEK)).sum(axis=2) % WEEK > 0).mean(axis=1),
    }
    return prefixed("weeks", features)
