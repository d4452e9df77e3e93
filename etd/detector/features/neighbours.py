"""How common theft was among the labelled meters whose days rose and fell most like this one's.

Neighbours share weather, holidays and reading failures, so this finds the streets and trades
where theft was found even when the data does not name them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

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


def outline(totals: np.ndarray) -> np.ndarray:
    """Log use in at most MAX_POINTS equal stretches."""
    return mean(fold(log_kwh(totals), -(-totals.shape[1] // MAX_POINTS)))


def unit_shape(values: np.ndarray) -> np.ndarray:
    """Each row centred and scaled to length one; a flat row stays near zero."""
    centred = np.nan_to_num(values - mean(values)[:, None])
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 0.05)


@dataclass(frozen=True)
class Neighbours:
    """The labelled meters' outlines, thefts first. Their ids are not kept."""

    outlines: np.ndarray
    thefts: int

    @classmethod
    def fit(cls, outlines: np.ndarray, labels: np.ndarray) -> Self:
        outlines, labels = outlines[:MAX_METERS], labels[:MAX_METERS]
        return cls(outlines[np.argsort(labels == 0, kind="stable")], int(labels.sum()))

    def features(self, outlines: np.ndarray) -> Features:
        """A meter is not its own neighbour, nor is a copy of it."""
        levels = mean(outlines), mean(self.outlines)
        views = {
            "shape": (outlines, self.outlines),
            "steps": (np.diff(outlines), np.diff(self.outlines)),
        }
        features = {}
        for view, (asked, known) in views.items():
            asked, known = (np.rint(unit_shape(side) * UNIT) for side in (asked, known))
            sums = self._kernel_sums(asked, known, *levels)
            for reach, prior, (thefts, honest) in zip(
                ("wide", "close"), (0.25, 0.02), sums, strict=True
            ):
                features[f"{view}_{reach}_odds"] = np.log((thefts + 0.1 * prior) / (honest + prior))
                features[f"{view}_{reach}_crowd"] = np.log(honest + prior)
        return features

    def _kernel_sums(
        self, asked: np.ndarray, known: np.ndarray, asked_level: np.ndarray, known_level: np.ndarray
    ) -> np.ndarray:
        """Gaussian weights summed: wide and close, by theft and honest, by meter."""
        sums = np.empty((2, 2, len(asked)), dtype=np.float32)
        half_norms, known = (known**2).sum(axis=1) / 2, np.ascontiguousarray(known.T)
        for start in range(0, len(asked), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            shape = asked[rows] @ known - half_norms - (asked[rows] ** 2).sum(axis=1)[:, None] / 2
            shape *= SHARPNESS / UNIT**2
            wide = shape - LEVEL_WEIGHT * (asked_level[rows, None] - known_level) ** 2
            wide[wide == 0] = -40
            for reach, exponent in enumerate((wide, wide + shape)):
                weights = np.exp(np.fmax(exponent, -40))
                sums[reach, 0, rows] = weights[:, : self.thefts].sum(axis=1)
                sums[reach, 1, rows] = weights[:, self.thefts :].sum(axis=1)
        return sums

    def to_bytes(self) -> bytes:
        return pack_arrays([self.outlines, np.array(self.thefts)])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        outlines, thefts = unpack_arrays(content)
        return cls(outlines, int(thefts))
