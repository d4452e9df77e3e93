"""What each sign is worth: stated here, and learnt again where there are labels.

Most signs add their weight to the log odds. Others settle a case whatever the readings suggest,
so they pull the log odds towards a probability, and their weight is the share of the way.
"""

from typing import NamedTuple

import numpy as np

from etd.detector.blend import FIXED
from etd.detector.evidence.accounts import account_signs, solar_homes
from etd.detector.evidence.events import WORDS_OF_EVENT, event_signs
from etd.detector.evidence.record import Record, Sign
from etd.detector.features.change import Change
from etd.detector.learners.calibration import fit_logistic, logit

GUILTY, INNOCENT = 0.95, 0.01


class Rule(NamedTuple):
    weight: float
    towards: float | None = None
    kind: str = ""
    """The kind of tampering that the sign shows by itself."""


RULES = {
    "used while disconnected": Rule(1.0, GUILTY, "used while disconnected"),
    "register fell repeatedly": Rule(0.9, GUILTY, "wound back"),
    "register fell once": Rule(0.4, GUILTY, "wound back"),
    "not in use": Rule(1.0, INNOCENT),
    "drop from solar panels": Rule(0.9, INNOCENT),
    "drop at an exchange": Rule(0.7, INNOCENT),
    "solar panels": Rule(0.4, INNOCENT),
    **{f"{event} at a drop": Rule(3.0) for event in WORDS_OF_EVENT},
    **{f"{event} alone": Rule(0.7) for event in WORDS_OF_EVENT},
    "used while vacant": Rule(1.5),
    "earlier theft": Rule(1.0),
    "new customer": Rule(0.0),
}
"""Of the signs that pull, only the first that a meter shows counts."""
ADDED_CERTAINTY, PULLED_CERTAINTY = 1.0, 15.0
"""The precision (one over the variance) of a stated weight, which labels must overcome."""


def find_signs(record: Record, change: Change) -> list[Sign]:
    """The signs that some meter shows, in the order of RULES."""
    has_solar, since = solar_homes(record, change)
    signs = [*account_signs(record, change, has_solar, since), *event_signs(record, has_solar)]
    order = list(RULES)
    return sorted((sign for sign in signs if len(sign.rows)), key=lambda s: order.index(s.name))


def sign_table(signs: list[Sign], meter_count: int) -> np.ndarray:
    """Meters by RULES: which signs each meter shows."""
    is_shown = np.zeros((meter_count, len(RULES)), dtype=bool)
    for sign in signs:
        is_shown[sign.rows, list(RULES).index(sign.name)] = True
    return is_shown


def _effects(is_shown: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Meters by RULES: what each sign would add to the log odds at a weight of one."""
    effects, is_pulled = is_shown.astype(float), np.zeros(len(odds), dtype=bool)
    for column, rule in enumerate(RULES.values()):
        if rule.towards:
            direction = 1 if rule.towards == GUILTY else -1
            # A soft maximum of the distance and zero: the pull never points the other way.
            distance = np.logaddexp(0, direction * (logit(rule.towards) - odds))
            effects[:, column] *= direction * distance * ~is_pulled
            is_pulled |= is_shown[:, column]
    return effects


def weigh(odds: np.ndarray, is_shown: np.ndarray, learnt: dict[str, float]) -> np.ndarray:
    """The log odds after the signs. A sign with no `learnt` weight keeps its stated one."""
    weights = np.array([learnt.get(name, rule.weight) for name, rule in RULES.items()])
    return odds + (_effects(is_shown, odds) * weights).sum(axis=1)


def learn_weights(odds: np.ndarray, is_shown: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Weights for the signs that labelled meters show, given those meters' held-out log odds."""
    is_seen = is_shown.any(axis=0)
    if not is_seen.any():
        return {}
    names = [name for name, seen in zip(RULES, is_shown.T, strict=True) if seen.any()]
    rules = [RULES[name] for name in names]
    columns = np.column_stack([odds, _effects(is_shown, odds)[:, is_seen]])
    prior = [1, *(rule.weight for rule in rules)]
    # The odds keep their weight of one, so that the signs mean what they do without labels.
    certainty = [FIXED, *(PULLED_CERTAINTY if r.towards else ADDED_CERTAINTY for r in rules)]
    _, *weights = fit_logistic(columns, labels, np.array(prior), np.array(certainty))
    return {
        name: float(np.clip(weight, 0, 1) if rule.towards else weight)
        for name, rule, weight in zip(names, rules, weights, strict=True)
    }
