"""The last word on a meter: its readings' verdict, after labels, its account and its events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.evidence.record import Record, Sign
from etd.detector.evidence.weights import RULES, find_signs, sign_table, weigh
from etd.detector.features.attributes import AttributeCoder
from etd.detector.features.panel import spans_of
from etd.detector.features.peers import Peers
from etd.detector.labelled import Description, LabelModel
from etd.detector.simulated import Verdict
from etd.meters import Meters

NOTABLE_RISK = np.log(1.5)
MOST_CATEGORIES = 2
ESTIMATES = ("missing_kwh", "missing_kwh_low", "missing_kwh_high")


def _category_sentence(coder: AttributeCoder, name: str, value: str) -> str:
    visits, thefts = coder.categories[name][value]
    group = f"the same {name} ({value})" if value else f"no {name} on file"
    group = f"the same {name}" if name.endswith("of the map") and value else group
    return (
        f" Theft was found at {thefts:,} of {visits:,} inspections with {group}, "
        f"against {coder.theft_rate:.0%} of all."
    )


def _reasons_from_labels(coder: AttributeCoder, description: Description) -> np.ndarray:
    """For each meter, its riskiest categories and what is unusual in its whole record."""
    features, _, attributes, _ = description
    reasons = np.full(len(attributes), "", dtype=object)
    if coder.categories:
        risks = np.column_stack(list(coder.risks(coder.counts(attributes)).values()))
        ranks = np.argsort(np.argsort(-risks, axis=1, kind="stable"), axis=1)
        is_shown = (risks > NOTABLE_RISK) & (ranks < MOST_CATEGORIES)
        for shown, (name, codes) in zip(is_shown.T, coder.codes(attributes).items(), strict=True):
            sentences = [_category_sentence(coder, name, value) for value in coder.categories[name]]
            reasons[shown] += np.array(sentences, dtype=object)[codes[shown]]
    standing = features["standing_mean"]
    for shown, side, share in (
        (standing > 0.85, "above", standing),
        (standing < 0.15, "below", 1 - standing),
    ):
        sentence = f" Over the whole record, use is {side} that of {{:.0%}} of meters."
        reasons[shown] += np.array(list(map(sentence.format, share[shown].clip(0, 0.99))), object)
    return reasons


@dataclass(frozen=True)
class Opinion:
    """Each meter's final log `odds`, and what there is to say of it beyond its readings."""

    odds: np.ndarray
    signs: list[Sign]
    reasons_from_labels: np.ndarray
    are_readings_suspect: np.ndarray
    is_decisive: np.ndarray
    """The meters that can be scored even if the simulated model found too few readings to trust."""

    @classmethod
    def of(
        cls, meters: Meters, peers: Peers, verdict: Verdict, labelled: LabelModel | None
    ) -> Self:
        """Give `own_readings` of the meters, and the simulated model's verdict on those."""
        record, odds = Record(meters, peers), verdict.odds
        signs, reasons = find_signs(record, verdict.change), np.full(len(meters), "", dtype=object)
        is_decisive = np.zeros(len(meters), dtype=bool)
        for sign in signs:
            is_decisive[sign.rows] |= sign.kwh is not None
        if labelled:
            is_decisive |= np.isfinite(record.totals).sum(axis=1) >= spans_of(meters).least
            description = labelled.describer.describe(record, verdict)
            odds = labelled.log_odds(description, odds)
            reasons = _reasons_from_labels(labelled.coder, description)
        learnt = labelled.sign_weights if labelled else {}
        odds = weigh(odds, sign_table(signs, len(meters)), learnt)
        return cls(
            odds, signs, reasons, are_readings_suspect=verdict.odds > 0, is_decisive=is_decisive
        )

    def amend(self, scores: pd.DataFrame) -> pd.DataFrame:
        """The meters' table of scores, in their order, with these reasons added.

        Where a sign shows unbilled energy by itself, it gives the kind, the start and the energy.
        An account that is not in use is missing none.
        """
        first, scores = np.full(len(scores), "", dtype=object), scores.copy()
        for sign in self.signs:
            first[sign.rows] += np.array(sign.sentences, dtype=object) + " "
        for sign in reversed(self.signs):
            if sign.name == "not in use":
                scores.loc[sign.rows, list(ESTIMATES)] *= 0
            elif sign.kwh is not None and sign.since is not None:
                # A small fall of a register must not hide a large loss that the readings show.
                is_smaller = sign.kwh < scores["missing_kwh"].to_numpy()[sign.rows]
                is_minor = is_smaller & self.are_readings_suspect[sign.rows]
                is_told = ~is_minor | (sign.name == "used while disconnected")
                rows, kwh = sign.rows[is_told], sign.kwh[is_told].round(1)
                # What the readings' own sentences say of a start and a loss no longer holds.
                scores.loc[rows, "reasons"] = ""
                scores.loc[rows, "kind"] = RULES[sign.name].kind
                scores.loc[rows, "start_date"] = sign.since[is_told]
                for name in ESTIMATES:
                    scores.loc[rows, name] = kwh.astype(scores[name].dtype)
        parts = zip(first, scores["reasons"], self.reasons_from_labels, strict=True)
        return scores.assign(
            reasons=[f"{signs}{own}".rstrip() + learnt for signs, own, learnt in parts]
        )
