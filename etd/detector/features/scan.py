"""For every period, how much the readings from then on differ from those before it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from etd.detector.features.change import NOISE_FLOOR
from etd.detector.features.panel import Panel
from etd.windows import Features, RunningMeans, lagged, mean

SHARP_STEP = 8
"""A step over three days of this many times the noise can be dated to the day."""
MIRRORED = ("seam", "tilt0", "tilt1", "tilt2")
"""Textures that change sign when days are reversed."""
LEVELS = ("against_peers", "lowest", "base", "peak")
TEXTURES = ("zeros", "replayed", "roughness", "swing", "at_peak", *MIRRORED)


class Scan(NamedTuple):
    """One level or texture, in units of its own noise from period to period.

    Each array is rows by periods. `before` is the mean over the usual span before a period, `soon`
    is that over the next medium span, and `since` is that up to the end. `variance` is the
    variance of their difference.
    """

    name: str
    values: np.ndarray
    means: RunningMeans
    before: np.ndarray
    soon: np.ndarray
    since: np.ndarray
    variance: np.ndarray


def scans(panel: Panel) -> Iterator[Scan]:
    described = panel.levels | panel.textures | {"negative": panel.negative}
    spans, length = panel.spans, panel.totals.shape[1]
    names = (*LEVELS, *TEXTURES) if panel.has_shape else ("against_peers", "zeros", "replayed")
    for name in (*names, "negative"):
        noise = np.nan_to_num(mean(np.abs(described[name] - lagged(described[name], 2))))
        values = described[name] / (noise[:, None] + NOISE_FLOOR)
        means = RunningMeans(values)
        before, before_count = means.between(-spans.usual, 0)
        since, since_count = means.between(0, length)
        # Neighbouring days are alike, so a longer stretch soon stops adding certainty.
        variance = 1 / before_count.clip(0.5) + 1 / since_count.clip(0.5) + 1 / spans.usual
        yield Scan(name, values, means, before, means.between(0, spans.medium)[0], since, variance)


def change_evidence(scanned: list[Scan]) -> np.ndarray:
    """Rows by periods: the strength of a change that is both sudden and lasting."""
    evidence, flipped = np.zeros_like(scanned[0].values), np.zeros_like(scanned[0].values)
    for scan in scanned:
        sudden, lasting = scan.soon - scan.before, scan.since - scan.before
        if scan.name in LEVELS:
            lasting = np.minimum(lasting, 0)
        evidence += np.sqrt(1 + np.fmax(sudden * lasting, 0) / scan.variance)
        if scan.name in MIRRORED:
            flipped += np.nan_to_num(-2 * scan.before * (scan.soon + scan.since) / scan.variance)
    return evidence + 3 * np.sqrt(1 + np.maximum(flipped, 0))


def scan_features(panel: Panel, scanned: list[Scan]) -> Features:
    """Rows by periods: what a network needs to judge each period as the start of a theft."""
    evidence, short = np.log(change_evidence(scanned)), panel.spans.short
    seen = panel.is_seen.cumsum(axis=1, dtype=np.float32)
    steps = [scan.means.between(0, 3)[0] - scan.means.between(-3, 0)[0] for scan in scanned]
    features = {
        "sharpness": np.log1p(np.nansum(np.square(steps), axis=0) / SHARP_STEP**2),
        "evidence": evidence,
        "evidence_against_best": evidence - evidence.max(axis=1, keepdims=True),
        "seen_before": np.log1p(seen.clip(max=panel.spans.usual)),
        "seen_since": np.log1p((seen[:, -1:] - seen).clip(max=panel.spans.usual)),
    }
    for scan in scanned:
        moves = {
            "today": scan.values - scan.before,
            "yesterday": lagged(scan.values, 1) - scan.before,
            "last_week": scan.means.between(-short, 0)[0] - scan.before,
            "soon": scan.soon - scan.before,
            "since": scan.since - scan.before,
            "latest": mean(scan.values[:, -short:])[:, None] - scan.before,
        }
        features |= {f"{scan.name}_{name}": np.arcsinh(move) for name, move in moves.items()}
    return features
