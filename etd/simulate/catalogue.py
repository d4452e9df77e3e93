"""Every kind of simulated tampering, and how training draws it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

Attack = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""From true readings, as periods by slots in kWh, to what the meter reports."""
Group = Literal[
    "scaled",
    "creeping",
    "peaks",
    "hours",
    "interrupted",
    "days",
    "stopped",
    "backwards",
    "random",
    "mirrored",
    "distorted",
]
GROUPS = get_args(Group)


@dataclass(frozen=True)
class Draw:
    """How often a kind of tampering is drawn, as weights relative to the other kinds.

    `single_day` is its weight among attacks on single days of interval data. `interval`, `daily`
    and `monthly` are its weights among lasting thefts in each kind of data. Kinds in the same
    `group` look alike, and share one set of trees.
    """

    single_day: float = 0
    interval: float = 0
    daily: float = 0
    monthly: float = 0
    group: Group = "scaled"


CATALOGUE: dict[str, tuple[Attack, Draw]] = {}
"""For each name, the tampering of a run of one meter's periods, and how it is drawn."""
