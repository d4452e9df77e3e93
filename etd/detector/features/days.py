"""Each day against the meter's earlier days and its peers. Nothing here looks past that day."""

import numpy as np

from etd.detector.features.forecast import forecast_features
from etd.detector.features.likelihood import daily_fit_features
from etd.detector.features.panel import DAY_PARTS, Panel, Profiles
from etd.detector.learners.network import DenseNetwork
from etd.windows import (
    Features,
    correlation,
    earlier,
    lagged,
    longest_run,
    mean,
    median,
    plain_mean,
    prefixed,
    quantiles,
    ratio,
)

HISTORY_SPANS = 3
"""Features look back this many times `Spans.usual`."""


def day_features(panel: Panel, last: int, forecaster: DenseNetwork | None) -> Features:
    """Features of the `last` periods, each rows by periods."""
    past_totals = earlier(panel.totals, panel.spans.usual, last)
    features = {
        "history": np.isfinite(past_totals).sum(axis=2),
        "peer_count": panel.peer_count[:, -last:],
    }
    for name, level in panel.levels.items():
        features |= prefixed(name, _against_past_levels(level, panel, last))
    for name, texture in panel.textures.items():
        past = earlier(texture, panel.spans.usual, last)
        features[name] = texture[:, -last:]
        features[f"{name}_change"] = texture[:, -last:] - median(past)
    if panel.has_shape:
        features |= _shape(panel, last) | _midnight(panel, last)
        profiles = panel.profiles(last)
        if forecaster:
            features |= prefixed("forecast", forecast_features(forecaster, panel, profiles, last))
        features |= _against_profile(panel, profiles, last) | _against_similar_days(panel, last)
        for name, values, parts, half_life in (
            ("recent", panel.log_kw, DAY_PARTS, 2.5),
            ("usual", panel.log_kw, DAY_PARTS, 15),
            ("steps", panel.log_steps, 1, 7),
        ):
            features |= prefixed(name, daily_fit_features(values, parts, half_life, last))
    return features


def _against_past_levels(level: np.ndarray, panel: Panel, last: int) -> Features:
    spans, today = panel.spans, level[:, -last:]
    past = earlier(level, HISTORY_SPANS * spans.usual, last)
    low, usual, high = quantiles(past[..., -spans.usual :], 0.2, 0.5, 0.8)
    recent_low, recent = quantiles(past[..., -spans.short :], 0.2, 0.5)
    return {
        "since_yesterday": today - past[..., -1],
        "since_two_days": today - np.fmax(past[..., -1], past[..., -2]),
        "since_recent": today - recent,
        "since_recent_low": today - recent_low,
        "since_usual": today - usual,
        "since_long_ago": today - median(past[..., : -spans.medium : 2]),
        "surprise": (today - recent) / (high - low + 0.05),
    }


def _shape(panel: Panel, last: int) -> Features:
    log_kw = panel.log_kw[:, -last:]
    levels = {name: level[:, -last:] for name, level in panel.levels.items()}
    log_mean = np.log(plain_mean(np.exp(log_kw)))
    steps = np.diff(log_kw)
    is_zero = panel.kwh[:, -last:] <= 0
    return {
        **{
            f"{name}_share": levels[name] - log_mean
            for name in ("lowest", "base", "middle", "peak")
        },
        "range": levels["peak"] - levels["lowest"],
        "smoothness": correlation(log_kw[..., 1:], log_kw[..., :-1]),
        "zigzag": correlation(steps[..., 1:], steps[..., :-1]),
        # Loads switch on sharply and tail off slowly; a reversed day does the opposite.
        "step_skew": ratio(plain_mean(steps * steps**2), plain_mean(steps**2) ** 1.5),
        "rising": plain_mean(np.sign(steps)),
        "gaps": plain_mean(np.isnan(panel.kwh[:, -last:])),
        "zero_run": longest_run(is_zero) / is_zero.shape[2],
        "zero_edges": (is_zero[..., 1:] != is_zero[..., :-1]).sum(axis=2),
    }


def _midnight(panel: Panel, last: int) -> Features:
    """An honest day starts where the day before ended."""
    first, final = panel.log_kw[..., 0], panel.log_kw[..., -1]
    jump = first - lagged(final, 1)
    jump_if_reversed = (final - lagged(final, 1))[:, -last:]
    return {
        "midnight_jump": jump[:, -last:],
        "midnight_jump_if_reversed": jump_if_reversed,
        "midnight_gain_if_reversed": np.log(
            (np.abs(jump[:, -last:]) + 0.05) / (np.abs(jump_if_reversed) + 0.05)
        ),
        "midnight_usual_jump": median(earlier(np.abs(jump), panel.spans.usual, last)),
    }


def _against_profile(panel: Panel, profiles: Profiles, last: int) -> Features:
    today = panel.log_kw[:, -last:]
    features: Features = {}
    for length, (low, usual, high) in profiles.items():
        width = high - low + 0.15
        excess = today - usual
        lower, middle, upper = quantiles(excess, 0.15, 0.5, 0.85)
        misfit = plain_mean(np.log1p((excess / width) ** 2))
        reversed_misfit = plain_mean(np.log1p(((today[..., ::-1] - usual) / width) ** 2))
        steps, usual_steps = np.diff(today), np.diff(usual)
        likeness, step_likeness = correlation(today, usual), correlation(steps, usual_steps)
        comparison = {
            "lower": lower,
            "middle": middle,
            "upper": upper,
            "steady_hours": (excess / width**2).sum(axis=2) / (1 / width**2).sum(axis=2),
            "under": plain_mean(np.minimum(today - low, 0)),
            "misfit": misfit,
            "gain_if_reversed": misfit - reversed_misfit,
            "likeness": likeness,
            "likeness_if_reversed": correlation(today[..., ::-1], usual) - likeness,
            "step_likeness": step_likeness,
            "step_likeness_if_reversed": correlation(-steps[..., ::-1], usual_steps)
            - step_likeness,
        }
        features |= prefixed(f"profile{length}", comparison)
    return features


def _against_similar_days(panel: Panel, last: int) -> Features:
    """The nearest earlier days, for homes that have several kinds of day."""
    length = 2 * panel.spans.usual
    level = plain_mean(panel.log_kw)
    offsets = level[:, -last:, None] - earlier(level, length, last)
    centred = panel.log_kw - level[..., None]
    age = np.linspace(1.5, 1, length, dtype=np.float32)

    def distances(today: np.ndarray, days: np.ndarray) -> np.ndarray:
        power = plain_mean(days**2)
        product = np.einsum("mds,mdsl->mdl", today[:, -last:], earlier(days, length, last))
        distance = (
            power[:, -last:, None] + earlier(power, length, last) - 2 * product / days.shape[2]
        )
        return np.maximum(distance, 0) + 1e-3

    def nearest(distance: np.ndarray) -> np.ndarray:
        return np.log(mean(np.sort(distance * age)[..., :3]))

    ordered = np.sort(centred)
    forward, backward = distances(centred, centred), distances(centred[..., ::-1], centred)
    features = {
        "near_gain_if_reversed": nearest(forward + offsets**2) - nearest(backward + offsets**2),
        "near_shape_gain_if_reversed": nearest(forward) - nearest(backward),
    }
    for name, distance in {"shape": forward, "mix": distances(ordered, ordered)}.items():
        weights = (distance * age) ** -4
        features[f"near_{name}"] = nearest(distance)
        features[f"near_{name}_as_read"] = nearest(distance + offsets**2)
        features[f"near_{name}_gain"] = features[f"near_{name}_as_read"] - features[f"near_{name}"]
        features[f"near_{name}_offset"] = ratio(mean(weights * offsets), mean(weights))
    return features
