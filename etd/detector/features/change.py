"""When a meter's readings changed for good, and how the time since compares with before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etd.detector.features.likelihood import fit_features, histograms
from etd.detector.features.panel import DAY_PARTS, Panel
from etd.windows import (
    Features,
    RunningMeans,
    correlation,
    lagged,
    mean,
    median,
    prefixed,
    quantiles,
    ratio,
    spread,
)

NOISE_FLOOR = 0.04
MIRRORED = ("seam", "tilt0", "tilt1", "tilt2")
"""Textures that change sign when days are reversed."""
SCANNED = (
    *("against_peers", "lowest", "base", "peak"),
    *(
        "zeros",
        "replayed",
        "roughness",
        "swing",
        "at_peak",
    ),
    *MIRRORED,
)


def likeliest_onset(panel: Panel, min_age: int = 1) -> np.ndarray:
    """Each row's period with the strongest change that was both sudden and lasting.

    Where no period of `min_age` or more has one before it, this is the last period.
    """
    spans, length = panel.spans, panel.totals.shape[1]
    evidence, flipped = np.zeros_like(panel.totals), np.zeros_like(panel.totals)
    for name, values in (panel.levels | panel.textures).items():
        if name not in SCANNED or (name == "roughness" and not panel.has_shape):
            continue
        means = RunningMeans(values)
        before, before_count = means.between(-spans.usual, 0)
        soon, _ = means.between(0, spans.medium)
        since, since_count = means.between(0, length)
        sudden, lasting = soon - before, since - before
        if name in panel.levels:
            lasting = np.minimum(lasting, 0)
        noise = np.nan_to_num(mean(np.abs(values - lagged(values, 2)))) + NOISE_FLOOR
        # Neighbouring days are alike, so a longer stretch soon stops adding certainty.
        variance = 1 / before_count.clip(0.5) + 1 / since_count.clip(0.5) + 1 / spans.usual
        strength = np.fmax(sudden * lasting, 0) / (variance * noise[:, None] ** 2)
        evidence += np.sqrt(1 + strength)
        if name in MIRRORED:
            flipped = flipped + np.nan_to_num(
                -2 * before * (soon + since) / (variance * noise[:, None] ** 2)
            )
    evidence += 3 * np.sqrt(1 + np.maximum(flipped, 0))
    has_past = panel.is_seen & (panel.is_seen.cumsum(axis=1) > 1)
    has_past &= np.arange(length) <= length - min_age
    return length - 1 - np.where(has_past, evidence, -1)[:, ::-1].argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Change:
    """The periods from each row's `onset` on, against the usual span before it."""

    panel: Panel
    onset: np.ndarray

    def _take(self, values: np.ndarray, periods: np.ndarray) -> np.ndarray:
        length = values.shape[1]
        taken = values[np.arange(len(values))[:, None], periods.clip(0, length - 1)]
        taken[(periods < 0) | (periods >= length)] = np.nan
        return taken

    def before(self, values: np.ndarray) -> np.ndarray:
        return self._take(values, self.onset[:, None] + np.arange(-self.panel.spans.usual, 0))

    def after(self, values: np.ndarray) -> np.ndarray:
        return self._take(values, self.onset[:, None] + np.arange(self.panel.spans.usual))

    @cached_property
    def is_since(self) -> np.ndarray:
        periods = np.arange(self.panel.totals.shape[1])
        return (periods >= self.onset[:, None]) & self.panel.is_seen

    @cached_property
    def usual_kwh(self) -> np.ndarray:
        """Use before the onset, without the peers' trend. Times exp(trend), it is expected use."""
        steady = self.panel.totals * np.exp(-self.panel.trend)
        usual = mean(self.before(steady))
        return np.where(np.isnan(usual), mean(steady), usual)

    def sum_since(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.is_since, values, 0).sum(axis=1)

    @cached_property
    def expected_kwh(self) -> np.ndarray:
        """The energy expected since the onset."""
        return self.usual_kwh * self.sum_since(np.exp(self.panel.trend))

    @cached_property
    def features(self) -> Features:
        panel, short = self.panel, self.panel.spans.short
        features = {
            "periods_since": self.is_since.sum(axis=1),
            "periods_before": np.isfinite(self.before(panel.totals)).sum(axis=1),
            "reported_share": ratio(self.sum_since(panel.totals), self.expected_kwh),
        }
        for name, level in panel.levels.items():
            before, after = self.before(level), self.after(level)
            low, usual, high = quantiles(before, 0.1, 0.5, 0.9)
            after_low, now, after_high = quantiles(after, 0.1, 0.5, 0.9)
            comparison = {
                "change": now - usual,
                "low_change": after_low - low,
                "high_change": after_high - high,
                "step": mean(after[:, : short // 2]) - mean(before[:, -(short // 2) :]),
                "still": median(level[:, -(short // 2) :]) - usual,
                "surprise": (now - usual) / (high - low + NOISE_FLOOR),
                "spread_before": spread(before),
                "spread_after": spread(after),
            }
            features |= prefixed(name, comparison)
        for name, texture in panel.textures.items():
            features[f"{name}_after"] = mean(self.after(texture))
            features[f"{name}_change"] = features[f"{name}_after"] - mean(self.before(texture))
        return features | (self.shape_features if panel.has_shape else {})

    @cached_property
    def shape_features(self) -> Features:
        before, after = self.before(self.panel.log_kw), self.after(self.panel.log_kw)
        usual, now = mean(before, axis=1), mean(after, axis=1)
        likeness = correlation(now, usual)
        steps = (histograms(side(self.panel.log_steps), 1) for side in (self.after, self.before))
        shares = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
        after_levels, before_levels = (
            np.stack(quantiles(side.reshape(len(side), -1), *shares), axis=1)
            for side in (after, before)
        )
        shifts = after_levels - before_levels
        return fit_features(histograms(after, DAY_PARTS), histograms(before, DAY_PARTS)) | {
            **prefixed("steps", fit_features(*steps)),
            "least_shift": shifts.max(axis=1),
            "mean_shift": shifts.mean(axis=1),
            "shift_evenness": shifts.mean(axis=1) / (shifts.std(axis=1) + 0.05),
            "likeness": likeness,
            "likeness_if_reversed": correlation(now[:, ::-1], usual) - likeness,
            "step_likeness": correlation(np.diff(now), np.diff(usual)),
            "unevenness": spread(now - usual),
            "least_change": (now - usual).max(axis=1),
        }


def meter_features(change: Change) -> Features:
    """The likeliest change, and the latest periods against all the earlier ones."""
    panel, spans = change.panel, change.panel.spans
    features = change.features | {"peer_count": panel.peer_count[:, -1]}
    for length in (spans.short, spans.medium, spans.usual) if panel.has_shape else ():
        onset = np.full_like(change.onset, panel.kwh.shape[1] - length)
        features |= prefixed(f"last{length}", Change(panel, onset).shape_features)
    for name, level in panel.levels.items():
        features[f"{name}_under_past"] = (
            median(level[:, -spans.short :])
            - quantiles(np.where(change.is_since, np.nan, level), 0.1)[0]
        )
    for name, texture in panel.textures.items():
        features[f"{name}_now"] = median(texture[:, -spans.short :])
    return features | {"level": median(panel.levels["total"][:, -spans.short :])}
