"""Metrics of a ranking. Rows with one score form a block, so row order never breaks a tie."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

ROUNDING = 1e-12
"""Two rates that differ by less than this are equal."""


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else 0.0


@dataclass(frozen=True, eq=False)
class Ranking:
    """Theft and honest rows counted at each distinct score, highest first."""

    scores: np.ndarray
    theft: np.ndarray
    honest: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, scores: np.ndarray) -> Self:
        negated, block = np.unique(-scores, return_inverse=True)
        return cls(-negated, np.bincount(block, labels), np.bincount(block, 1 - labels))

    @property
    def has_both_classes(self) -> bool:
        return bool(self.theft.any() and self.honest.any())

    @property
    def prevalence(self) -> float:
        return ratio(self.theft.sum(), self.theft.sum() + self.honest.sum())

    def at_prevalence(self, prevalence: float) -> Self:
        """The same ranking, with honest rows weighted so that theft is this share."""
        weight = self.theft.sum() / self.honest.sum() * (1 - prevalence) / prevalence
        return type(self)(self.scores, self.theft, self.honest * weight)

    @cached_property
    def recall(self) -> np.ndarray:
        return self.theft.cumsum() / self.theft.sum()

    @cached_property
    def false_alarms(self) -> np.ndarray:
        return self.honest.cumsum() / self.honest.sum()

    @cached_property
    def precision(self) -> np.ndarray:
        flagged = (self.theft + self.honest).cumsum()
        return self.theft.cumsum() / np.where(flagged > 0, flagged, 1)

    def roc_auc(self) -> float:
        outranking = self.recall - self.theft / self.theft.sum() / 2
        return float(outranking @ self.honest / self.honest.sum())

    def pr_auc(self) -> float:
        """Average precision. Straight lines between PR points would flatter."""
        return float(self.precision @ self.theft / self.theft.sum())

    def threshold_at(self, false_alarm_rate: float) -> float:
        """The lowest score that flags at most this share of honest rows."""
        allowed = np.searchsorted(self.false_alarms, false_alarm_rate + ROUNDING, side="right")
        return float(self.scores[allowed - 1]) if allowed else np.inf

    def detection_at(self, false_alarm_rate: np.ndarray | float) -> np.ndarray:
        """The share of theft that `threshold_at` flags, for each of these rates."""
        allowed = np.searchsorted(self.false_alarms, false_alarm_rate + ROUNDING, side="right")
        return np.append(0, self.recall)[allowed]

    def best_f1_threshold(self) -> float:
        total = self.precision + self.recall
        return float(
            self.scores[(self.precision * self.recall / np.where(total > 0, total, 1)).argmax()]
        )

    def confusion(self, threshold: float) -> dict[str, float]:
        is_flagged = self.scores >= threshold
        return {
            "true_positives": self.theft[is_flagged].sum(),
            "false_positives": self.honest[is_flagged].sum(),
            "false_negatives": self.theft[~is_flagged].sum(),
            "true_negatives": self.honest[~is_flagged].sum(),
        }

    def _top_ranks(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each of the first ranks: its chance of theft, and the precision there if it is."""
        size = self.theft + self.honest
        stop = size.cumsum()
        rank = np.arange(1, min(count, stop[-1]) + 1)
        block = np.searchsorted(stop, rank)
        theft, rows = self.theft[block], size[block]
        ahead_in_block = rank - (stop[block] - rows) - 1
        found = self.theft.cumsum()[block] - theft + 1
        found += ahead_in_block * (theft - 1) / np.maximum(rows - 1, 1)
        return theft / rows, found / rank

    def precision_at(self, count: int) -> float:
        return float(self._top_ranks(count)[0].mean())

    def map_at(self, count: int) -> float:
        """Study B's equation 13: the mean precision at the thefts among the first `count`."""
        chance, precision = self._top_ranks(count)
        return ratio(chance @ precision, chance.sum())
