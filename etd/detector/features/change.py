"""How the time since a meter's readings changed compares with the time before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etd.detector.features.likelihood import fit_features, histograms
from etd.detector.features.panel import DAY_PARTS, Panel
from etd.windows import (
    Features,
    correlation,
    mean,
    median,
    prefixed,
    quantiles,
    ratio,
    spread,
)

NOISE_FLOOR = 0.04


@dataclass(frozen=True, eq=False)
class Change:
    """The periods from each row's `onset` on, against the usual span before it."""

    panel: Panel
    onset: np.ndarray

    def take(self, values: np.ndarray, first: np.ndarray, count: int) -> np.ndarray:
        """For each row, `count` periods from its `first`, with gaps outside the panel."""
        periods, length = first[:, None] + np.arange(count), values.shape[1]
        taken = values[np.arange(len(values))[:, None], periods.clip(0, length - 1)]
        taken[(periods < 0) | (periods >= length)] = np.nan
        return taken

    def before(self, values: np.ndarray) -> np.ndarray:
        """The usual span before the onset."""
        return self.take(values, self.onset - self.panel.spans.usual, self.panel.spans.usual)

    def after(self, values: np.ndarray) -> np.ndarray:
        """The usual span from the onset on."""
        return self.take(values, self.onset, self.panel.spans.usual)

    def earlier(self, values: np.ndarray) -> np.ndarray:
        """All periods, with gaps from the onset on."""
        return np.where(self.is_since, np.float32("nan"), values)

    def since(self, values: np.ndarray) -> np.ndarray:
        """All periods, with gaps before the onset."""
        return np.where(self.is_since, values, np.float32("nan"))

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
    def stake_kwh(self) -> np.ndarray:
        """Recorded plus expected energy since the onset: a size that a loss rarely exceeds."""
        recorded = self.sum_since(np.abs(self.panel.totals))
        return recorded + np.fmax(self.expected_kwh, recorded)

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


def change_features(change: Change) -> Features:
    """The likeliest change, and the latest periods against all the earlier ones."""
    panel, spans = change.panel, change.panel.spans
    features = change.features | {"peer_count": panel.peer_count[:, -1]}
    for length in (spans.short, spans.medium, spans.usual) if panel.has_shape else ():
        onset = np.full_like(change.onset, panel.kwh.shape[1] - length)
        features |= prefixed(f"last{length}", Change(panel, onset).shape_features)
    for name, level in panel.levels.items():
        features[f"{name}_under_past"] = (
            median(level[:, -spans.short :]) - quantiles(change.earlier(level), 0.1)[0]
        )
    for name, texture in panel.textures.items():
        features[f"{name}_now"] = median(texture[:, -spans.short :])
    return features | {"level": median(panel.levels["total"][:, -spans.short :])}
