"""How much energy a meter has failed to record, supposing that it is tampered with."""

import json
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from etd.detector.features.change import Change
from etd.detector.learners.calibration import sigmoid
from etd.detector.learners.committee import Committee, Recipe
from etd.detector.meter_examples import MeterExamples
from etd.windows import Features

RECIPE = Recipe(trees=80, depth=4, learning_rate=0.15, column_share=0.3)
AGE_RECIPE = Recipe(trees=40, depth=3, learning_rate=0.25, column_share=0.3)
RANGE_QUANTILES = (0.025, 0.975)
MIN_EXAMPLES = 100
BANDS = 5
MOST_SHARE = 1.5
"""The largest loss that can be estimated, as a share of the change's `stake_kwh`."""
LEAST_OLDER_SHARE = 0.15
"""At least this share of real thefts is taken to have begun before the record."""
LEAST_OLDER_LOSS = 0.3
"""Such a theft is taken to hide at least this share of what like customers use."""
OLDER_RANGE = (0.3, 3)
"""The low and the high estimate of such a theft, as multiples of the middle one."""


class Loss(NamedTuple):
    """For each meter: the period that the loss is counted from, and its size and range in kWh.

    Where `is_older`, the theft would be older than the record, and like customers give the size.
    """

    start: np.ndarray
    is_older: np.ndarray
    kwh: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class LossModel:
    """Learns from simulated thefts what share of `stake_kwh` is lost, up to `most_share`.

    `bands` holds estimated shares, and for each how far below and above it the truth has lain.
    `older` gives the log odds that a theft began before the record.
    """

    committee: Committee
    bands: list[list[float]]
    most_share: float
    older: Committee | None

    @classmethod
    def fit(cls, examples: MeterExamples, is_noticed: np.ndarray, seed: int) -> Self:
        """Ranges come from the thefts that were noticed, since those are the ones visited."""
        thefts = examples.take(examples.is_theft | ~examples.is_theft.any())
        is_older = thefts.is_older
        older, _ = Committee.fit(thefts.features, is_older, thefts.folds, AGE_RECIPE, seed)
        is_dated = examples.is_theft & ~examples.is_older
        is_dated |= not is_dated.any()
        dated, is_noticed = examples.take(is_dated), is_noticed[is_dated]
        shares = dated.lost_share.clip(0, 2)
        targets = (shares / MOST_SHARE).clip(0, 1)
        committee, odds = Committee.fit(dated.features, targets, dated.folds, RECIPE, seed)
        estimates = MOST_SHARE * sigmoid(odds)
        rows = np.flatnonzero(is_noticed | (is_noticed.sum() < MIN_EXAMPLES))
        ordered = rows[np.argsort(estimates[rows], kind="stable")]
        bands = [
            [estimates[band].mean(), *np.quantile(shares[band] - estimates[band], RANGE_QUANTILES)]
            for band in np.array_split(ordered, min(BANDS, len(rows) // MIN_EXAMPLES + 1))
        ]
        older = older.at_prevalence(np.clip(is_older.mean(), LEAST_OLDER_SHARE, 0.5), is_older)
        return cls(committee, np.transpose(bands).tolist(), MOST_SHARE, older)

    def estimate(self, change: Change, features: Features, like_kwh: np.ndarray) -> Loss:
        """`like_kwh` is what each meter's like customers use in a period."""
        own = self._from_own_past(change, features)
        if not self.older:
            return own
        is_older = self.older.log_odds(features) > 0
        pairs = zip(_from_like_customers(change, like_kwh), own, strict=True)
        return Loss(*(np.where(is_older, older, dated) for older, dated in pairs))

    def _from_own_past(self, change: Change, features: Features) -> Loss:
        share = self.most_share * sigmoid(self.committee.log_odds(features))
        (centres, below, above), stake = self.bands, change.stake_kwh
        return Loss(
            start=change.onset,
            is_older=np.zeros(len(share), dtype=bool),
            kwh=stake * share,
            low=stake * (share + np.interp(share, centres, below)).clip(0, share),
            high=stake * (share + np.interp(share, centres, above).clip(0)),
        )

    def to_files(self) -> dict[str, bytes]:
        files = self.committee.to_files("loss") | {"bands.json": json.dumps(self.bands).encode()}
        files["most_share.json"] = json.dumps(self.most_share).encode()
        return files | (self.older.to_files("older") if self.older else {})

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Self:
        """The first format has shares up to 1, and takes no theft to be older than the record."""
        return cls(
            committee=Committee.from_files(files, "loss"),
            bands=json.loads(files["bands.json"]),
            most_share=json.loads(files.get("most_share.json", b"1")),
            older=Committee.from_files(files, "older") if "older.json" in files else None,
        )


def _from_like_customers(change: Change, like_kwh: np.ndarray) -> Loss:
    """The shortfall against like customers, over the last year of the record at most."""
    panel = change.panel
    year_ago = panel.totals.shape[1] - panel.spans.year
    lately = Change(panel, np.maximum(panel.is_seen.argmax(axis=1), year_ago))
    usual = like_kwh * lately.is_since.sum(axis=1)
    kwh = np.maximum(usual - lately.sum_since(panel.totals), LEAST_OLDER_LOSS * usual)
    low, high = OLDER_RANGE
    return Loss(lately.onset, np.ones(len(kwh), dtype=bool), kwh, low * kwh, high * kwh)
