"""An additive model: ridge logistic regression on each feature and on its two tails.

It learns from a few dozen thefts, where trees and networks mostly fit noise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.learners.arrays import pack_arrays, unpack_arrays
from etd.windows import mean, spread

PRIOR_VARIANCE = 0.003
"""Of each weight, in squared log odds for each standard deviation of its term."""
LEAST_SPREAD = 0.15
TAIL_SCALE = 1.5
LIMIT = 4
"""Inputs are cut off at this many standard deviations."""


def _basis(matrix: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Standardised columns, then how far each lies above 1, then how far below -1."""
    values = np.clip((matrix - centre) / scale, -LIMIT, LIMIT)
    values[np.isnan(values)] = 0
    tails = (TAIL_SCALE * np.maximum(side - 1, 0) for side in (values, -values))
    return np.hstack([values, *tails])


@dataclass(frozen=True)
class AdditiveModel:
    centre: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, labels: np.ndarray, emphasis: np.ndarray) -> Self:
        """`matrix` is examples by features, with gaps. `emphasis` widens each feature's prior."""
        from sklearn.linear_model import LogisticRegression  # Scoring starts faster without it.

        sample = matrix[:: len(matrix) // 2000 + 1].T
        centre, scale = np.nan_to_num(mean(sample)), np.nan_to_num(spread(sample)) + 1e-3
        fitted = LogisticRegression(C=PRIOR_VARIANCE, tol=1e-3, max_iter=1000)
        terms = _basis(matrix, centre, scale)
        factors = (np.tile(emphasis, 3) / (terms.std(axis=0) + LEAST_SPREAD)).astype(np.float32)
        fitted.fit(terms * factors, labels)
        return cls(centre, scale, fitted.coef_[0] * factors, fitted.intercept_[0])

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        # BLAS rounds differently for each shape; a plain sum gives a row one value in any block.
        terms = _basis(matrix, self.centre, self.scale) * self.weights
        return terms.sum(axis=1, dtype=float) + self.intercept

    def to_bytes(self) -> bytes:
        return pack_arrays([self.centre, self.scale, self.weights, self.intercept])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(*unpack_arrays(content))
