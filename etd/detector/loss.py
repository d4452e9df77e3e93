"""How much energy a meter has failed to record, supposing that it is tampered with."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from etd.detector.features.change import Change
from etd.detector.learners.calibration import sigmoid
from etd.detector.learners.committee import Committee, Recipe
from etd.windows import Features

RECIPE = Recipe(trees=50, depth=4, learning_rate=0.2, column_share=0.5)
RANGE_QUANTILES = (0.05, 0.95)
MIN_EXAMPLES = 100
BANDS = 5


def stake_kwh(change: Change) -> np.ndarray:
    """Recorded plus expected energy since the onset: a size that the loss rarely exceeds."""
    recorded = change.sum_since(np.abs(change.panel.totals))
    return recorded + np.fmax(change.expected_kwh, recorded)


@dataclass(frozen=True)
class LossModel:
    """Learns the loss's share of `stake_kwh` from simulated theft.

    `bands` holds estimated shares, and for each how far below and above it the truth has lain.
    """

    committee: Committee
    bands: list[list[float]]

    @classmethod
    def fit(
        cls,
        features: Features,
        shares: np.ndarray,
        folds: np.ndarray,
        is_noticed: np.ndarray,
        seed: int,
    ) -> Self:
        """Ranges come from the thefts that were noticed, since those are the ones visited."""
        committee, odds = Committee.fit(features, shares.clip(0, 1), folds, RECIPE, seed)
        rows = np.flatnonzero(is_noticed | (is_noticed.sum() < MIN_EXAMPLES))
        estimates = sigmoid(odds)
        ordered = rows[np.argsort(estimates[rows], kind="stable")]
        bands = [
            [estimates[band].mean(), *np.quantile(shares[band] - estimates[band], RANGE_QUANTILES)]
            for band in np.array_split(ordered, min(BANDS, len(rows) // MIN_EXAMPLES + 1))
        ]
        return cls(committee, np.transpose(bands).tolist())

    def missing_kwh(self, change: Change, features: Features) -> Features:
        share = sigmoid(self.committee.log_odds(features))
        centres, below, above = self.bands
        shares = {
            "missing_kwh": share,
            "missing_kwh_low": (share + np.interp(share, centres, below)).clip(0, share),
            "missing_kwh_high": share + np.interp(share, centres, above).clip(0),
        }
        stake = stake_kwh(change)
        return {name: (part * stake).round(1) for name, part in shares.items()}

    def to_files(self) -> dict[str, bytes]:
        return self.committee.to_files("loss") | {"bands.json": json.dumps(self.bands).encode()}

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        return cls(Committee.from_files(files, "loss"), json.loads(files["bands.json"]))
