"""A network that forecasts each reading from the ones before it and the meter's habits.

It learns from honest days alone, where every reading is an example. Undoing an attack (turning
the day round, or raising it) makes the readings more likely; on an honest day it does not.
"""

import numpy as np

from etd.detector.features.panel import Panel, Profiles
from etd.detector.learners.network import DenseNetwork
from etd.windows import Features, earlier, mean, median, plain_mean

COMPONENTS = 3
"""The forecast of log power is a mixture of this many Student's t, with 4 degrees of freedom."""
MIN_WIDTH = 0.03
RAISES = (0.3, 0.7, 1.3)
MAX_STEPS = 7000


def _mixture(outputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each component's weight, width, standardised error and share of the density."""
    logits, centres, log_widths = np.split(np.ascontiguousarray(outputs.T), 3)
    weights = np.exp(logits - logits.max(axis=0))
    weights /= weights.sum(axis=0)
    widths = np.exp(log_widths.clip(-6, 3) - 1) + MIN_WIDTH
    errors = (targets - centres) / widths
    tails = 1 / (1 + errors**2 / 4)
    return weights, widths, errors, weights * tails**2 * np.sqrt(tails) / widths


def loss_gradient(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    weights, widths, errors, densities = _mixture(outputs, targets)
    shares = densities / (densities.sum(axis=0) + 1e-20)
    pull = 5 * errors / (4 + errors**2)
    by_width = shares * (1 - pull * errors) * (1 - MIN_WIDTH / widths)
    return np.vstack([weights - shares, -shares * pull / widths, by_width]).T


def log_density(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Up to a constant, and with a floor so that one odd reading cannot decide a day."""
    return np.log(_mixture(outputs, targets)[-1].sum(axis=0) + 1e-4)


class _Inputs:
    """The network's inputs for the `last` days, relative to the usual power in each slot."""

    def __init__(self, panel: Panel, profiles: Profiles, last: int) -> None:
        spans, slots = panel.spans, panel.kwh.shape[2]
        week = earlier(panel.log_kw, spans.short, last)
        recent, usual = profiles[spans.short], profiles[spans.usual]
        self.anchor = np.mean(recent + usual, axis=0)
        self.yesterday = np.where(np.isnan(week[..., -1]), self.anchor, week[..., -1])
        levels = [
            *(*recent, *usual, self.yesterday, week[..., -2], week[..., 0]),
            *(np.roll(self.yesterday, shift, axis=2) for shift in (1, -1)),
            *(np.roll(self.anchor, shift, axis=2) for shift in (1, 2, -1)),
            *(np.roll(profile[1], 1, axis=2) for profile in (recent, usual)),
            *(
                median(earlier(panel.levels[name], spans.short, last))[..., None]
                for name in ("lowest", "base", "middle", "high", "peak")
            ),
        ]
        angle = np.linspace(0, 2 * np.pi, slots, endpoint=False, dtype=np.float32)
        self.habits = [
            *(level - self.anchor for level in levels),
            median(earlier(panel.textures["roughness"], spans.short, last))[..., None],
            (panel.trend[:, -last:] - mean(earlier(panel.trend, spans.short, last)))[..., None],
            *(np.sin(angle), np.cos(angle), np.exp(-2 * angle)),
        ]

    def given(self, today: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Inputs and targets, a row for each slot, if the days had read `today`."""
        slots = today.shape[2]
        both = np.concatenate([self.yesterday, today], axis=2)
        hours = [both[..., slots - lag : -lag] for lag in range(1, max(slots // 4, 3) + 1)]
        excess = (both - np.tile(self.anchor, 2)).cumsum(axis=2)
        so_far = excess[..., slots - 1 : -1]
        levels = [*hours[:3], np.min(hours, axis=0), np.max(hours, axis=0)]
        columns = [
            *self.habits,
            *(level - self.anchor for level in levels),
            (so_far - excess[..., slots - 1 - len(hours) : -1 - len(hours)]) / len(hours),
            (so_far - so_far[..., :1]) / np.arange(2, slots + 2, dtype=np.float32),
        ]
        inputs = np.array(np.broadcast_arrays(*columns)).reshape(len(columns), -1).T
        return inputs, (today - self.anchor).ravel()


def fit_forecaster(panel: Panel, is_honest: np.ndarray, seed: int) -> DenseNetwork:
    length = panel.kwh.shape[1]
    inputs, targets = _Inputs(panel, panel.profiles(length), length).given(panel.log_kw)
    is_used = is_honest.repeat(panel.kwh.shape[2]) & np.isfinite(targets)
    steps = int(np.clip(is_used.sum() // 140, 100, MAX_STEPS))
    widths = (64, 32, 3 * COMPONENTS)
    return DenseNetwork.fit(
        inputs[is_used], targets[is_used], loss_gradient, widths, steps, seed, 0.25
    )


def forecast_features(
    forecaster: DenseNetwork, panel: Panel, profiles: Profiles, last: int
) -> Features:
    context, today = _Inputs(panel, profiles, last), panel.log_kw[:, -last:]

    def fits(days: np.ndarray) -> np.ndarray:
        inputs, targets = context.given(days)
        return log_density(forecaster(inputs), targets).reshape(days.shape)

    as_read = fits(today)
    gain_if_reversed = fits(today[..., ::-1]) - as_read
    fit = plain_mean(as_read)
    return {
        "fit": fit,
        "first_fit": as_read[..., 0],
        "gain_if_reversed": plain_mean(gain_if_reversed),
        "early_gain_if_reversed": gain_if_reversed[..., :2].sum(axis=2),
        # The log density of readings drawn evenly from below the day's peak.
        "gain_if_random": (today - today.max(axis=2, keepdims=True)).mean(axis=2) - fit,
        **{f"gain_if_raised_{step}": plain_mean(fits(today + step)) - fit for step in RAISES},
    }
