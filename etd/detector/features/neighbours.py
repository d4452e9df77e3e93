"""How common theft was among the labelled meters whose days rose and fell most like this one's.

Such meters are called neighbours here. They share weather, holidays and reading failures, so this
finds the streets and trades where theft was found even when the data does not name them. Meters
are compared in two views: by the shape of their outlines, and by the steps between its points.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from etd.detector.features.crossfit import PARTS, Tally
from etd.detector.features.totals import log_kwh
from etd.detector.learners.arrays import pack_arrays, unpack_arrays
from etd.windows import Features, fold, mean

MAX_POINTS = 40
MAX_METERS = 20_000
UNIT = 127
"""Outlines are whole numbers up to this, so their products are exact whatever BLAS does."""
LEVEL_WEIGHT = 0.5
SHARPNESS = 8
ROWS_AT_ONCE = 16
PRIOR_OF_REACH = {"wide": 0.25, "close": 0.02}
"""Two widths of the kernel, and how many honest neighbours each assumes before it finds any."""


def outline(totals: np.ndarray) -> np.ndarray:
    """Log use in at most MAX_POINTS equal stretches."""
    return mean(fold(log_kwh(totals), -(-totals.shape[1] // MAX_POINTS)))


def unit_shape(values: np.ndarray) -> np.ndarray:
    """Each row centred and scaled to length one; a flat row stays near zero."""
    centred = np.nan_to_num(values - mean(values)[:, None])
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 0.05)


def _nearness_sums(
    outlines: np.ndarray, known: np.ndarray, group_sizes: np.ndarray
) -> dict[str, np.ndarray]:
    """For each view and reach, outlines by groups: the Gaussian weights of a group's outlines.

    The `known` outlines lie group after group. An outline is not its own neighbour, nor a copy's.
    """
    groups = [slice(*ends) for ends in pairwise([0, *np.cumsum(group_sizes)])]
    level, known_level = mean(outlines), mean(known)
    views = {"shape": (outlines, known), "steps": (np.diff(outlines), np.diff(known))}
    sums = {}
    for view, sides in views.items():
        asked, shapes = (np.rint(unit_shape(side) * UNIT) for side in sides)
        half_norms, shapes = (shapes**2).sum(axis=1) / 2, np.ascontiguousarray(shapes.T)
        for reach in PRIOR_OF_REACH:
            sums[f"{view}_{reach}"] = np.empty((len(asked), len(groups)), dtype=np.float32)
        for start in range(0, len(asked), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            shape = asked[rows] @ shapes - half_norms - (asked[rows] ** 2).sum(axis=1)[:, None] / 2
            shape *= SHARPNESS / UNIT**2
            wide = shape - LEVEL_WEIGHT * (level[rows, None] - known_level) ** 2
            wide[wide == 0] = -40
            for reach, exponent in {"wide": wide, "close": wide + shape}.items():
                weights = np.exp(np.fmax(exponent, -40))
                for number, group in enumerate(groups):
                    sums[f"{view}_{reach}"][rows, number] = weights[:, group].sum(axis=1)
    return sums


def neighbour_features(counts: dict[str, np.ndarray]) -> Features:
    """From weighted (thefts, honest) counts: the log "odds" of theft among a meter's neighbours,
    and the "crowd", which is the log count of its honest neighbours."""
    features = {}
    for name, pairs in counts.items():
        (thefts, honest), prior = pairs.T, PRIOR_OF_REACH[name.split("_")[1]]
        features[f"neighbours_{name}_odds"] = np.log((thefts + 0.1 * prior) / (honest + prior))
        features[f"neighbours_{name}_crowd"] = np.log(honest + prior)
    return features


def neighbour_tallies(
    outlines: np.ndarray, labels: np.ndarray, parts: np.ndarray
) -> dict[str, Tally]:
    """`Neighbours.counts` for the labelled meters themselves, ready to be cross-fitted."""
    groups = (2 * parts + (labels == 0))[:MAX_METERS]
    known = outlines[np.argsort(groups, kind="stable")]
    sums = _nearness_sums(outlines, known, np.bincount(groups, minlength=2 * PARTS))
    return {
        name: Tally(counts.reshape(-1, PARTS, 2), np.arange(len(parts)), parts)
        for name, counts in sums.items()
    }


@dataclass(frozen=True)
class Neighbours:
    """The labelled meters' outlines, thefts first. Their ids are not kept."""

    outlines: np.ndarray
    thefts: int

    @classmethod
    def fit(cls, outlines: np.ndarray, labels: np.ndarray) -> Self:
        outlines, labels = outlines[:MAX_METERS], labels[:MAX_METERS]
        return cls(outlines[np.argsort(labels == 0, kind="stable")], int(labels.sum()))

    def counts(self, outlines: np.ndarray) -> dict[str, np.ndarray]:
        """For each view and reach, outlines by (thefts, honest), each weighted by its nearness."""
        sizes = np.array([self.thefts, len(self.outlines) - self.thefts])
        return _nearness_sums(outlines, self.outlines, sizes)

    def to_bytes(self) -> bytes:
        return pack_arrays([self.outlines, np.array(self.thefts)])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        outlines, thefts = unpack_arrays(content)
        return cls(outlines, int(thefts))
