"""One fold's metrics, with theft as the positive class."""

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.evaluate.ranking import Ranking, ratio
from etd.evaluate.settings import EvaluateSettings
from etd.prepare.settings import Protocol


class Fold:
    """A fold's test scores, ready to be measured again under any weighting of the units.

    A unit is what the bootstrap draws: a meter with its twins or, in the paper's protocol, a row.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        settings: EvaluateSettings,
        protocol: Protocol,
        fixed_threshold: float | None,
    ) -> None:
        """`rows` are validation and test. Without a fixed threshold, validation chooses it."""
        self.settings = settings
        judged = rows[~rows["is_dormant"]]
        test, validation = (judged[judged["part"] == part] for part in ("test", "validation"))
        self.labels, self.units = test["label"].to_numpy(), test["unit"].to_numpy()
        self.attacks = test["attack"].to_numpy()
        negated, self.block = np.unique(-test["score"].to_numpy(), return_inverse=True)
        self.scores = -negated
        self.ranking = self._ranking(np.ones(len(test)))
        if not self.ranking.has_both_classes:
            raise EtdError("A test fold holds only one class. Add readings or change `split`.")
        is_attacked_majority = self.ranking.prevalence > 0.5 and test["attack"].str.len().any()
        self.is_reweighted = bool(is_attacked_majority and protocol == "honest")
        self.threshold = (
            self._choose_threshold(validation) if fixed_threshold is None else fixed_threshold
        )
        self.dormant_scores = rows["score"][
            rows["is_dormant"] & (rows["part"] == "test")
        ].to_numpy()

    def _choose_threshold(self, validation: pd.DataFrame) -> float:
        ranking = Ranking.of(validation["label"].to_numpy(), validation["score"].to_numpy())
        if self.settings.threshold == "f1":
            return self.weighted(ranking).best_f1_threshold()
        return ranking.threshold_at(self.settings.false_alarm_rate)

    def _ranking(self, weights: np.ndarray) -> Ranking:
        theft, honest = (
            np.bincount(self.block, weights * share) for share in (self.labels, 1 - self.labels)
        )
        return Ranking(self.scores, theft, honest)

    def weighted(self, ranking: Ranking) -> Ranking:
        return ranking.at_prevalence(self.settings.prevalence) if self.is_reweighted else ranking

    def measure(self, unit_weights: np.ndarray) -> dict[str, float]:
        """Every rate; empty if the weights leave one class."""
        ranking = self._ranking(unit_weights[self.units])
        if not ranking.has_both_classes:
            return {}
        weighted = self.weighted(ranking)
        hits, false_alarms, misses, cleared = weighted.confusion(self.threshold).values()
        return {
            "roc_auc": ranking.roc_auc(),
            "pr_auc": weighted.pr_auc(),
            "detection_rate": float(ranking.detection_at(self.settings.false_alarm_rate)),
            "precision": ratio(hits, hits + false_alarms),
            "recall": ratio(hits, hits + misses),
            "specificity": ratio(cleared, cleared + false_alarms),
            "fpr": ratio(false_alarms, cleared + false_alarms),
            "f1": ratio(2 * hits, 2 * hits + false_alarms + misses),
            "accuracy": ratio(hits + cleared, hits + false_alarms + misses + cleared),
            f"precision_at_{self.settings.top}": ranking.precision_at(self.settings.top),
            "map_at_100": ranking.map_at(100),
            "map_at_200": ranking.map_at(200),
        }

    def caught_attacks(self) -> pd.DataFrame:
        """Each attacked row's `attack`, and whether it `is_caught` at the allowed false alarms."""
        strict = self.ranking.threshold_at(self.settings.false_alarm_rate)
        rows = pd.DataFrame(
            {"attack": self.attacks, "is_caught": self.scores[self.block] >= strict}
        )
        return rows[(self.labels == 1) & (self.attacks != "")]
