"""A search for settings that sees training and validation rows only."""

import itertools
import math
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from etd.models.base.contract import Rows
from etd.models.base.registry import create_model

MAX_FULL_GRID = 24


def search_settings(
    kind: str,
    settings: dict[str, Any],
    grid: dict[str, list[Any]],
    train: Rows,
    validation: Rows,
    seed: int,
    max_rows: int,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The grid's choice with the best validation ROC-AUC, and every trial.

    A grid of over MAX_FULL_GRID points is searched one setting at a time.
    """
    sample = train.take(np.random.default_rng(seed).permutation(len(train.labels))[:max_rows])
    roc_auc: dict[tuple, float] = {}

    def judge(point: tuple) -> float:
        if point not in roc_auc:
            model = create_model(kind, settings | dict(zip(grid, point, strict=True)), seed)
            model.fit(sample, validation)
            roc_auc[point] = float(roc_auc_score(validation.labels, model.score(validation)))
        return roc_auc[point]

    if math.prod(map(len, grid.values())) <= MAX_FULL_GRID:
        best = max(itertools.product(*grid.values()), key=judge)
    else:
        best = tuple(choices[0] for choices in grid.values())
        # Last first: a grid usually opens with its costly setting, such as the number of trees.
        for axis, choices in reversed(list(enumerate(grid.values()))):
            best = max(((*best[:axis], choice, *best[axis + 1 :]) for choice in choices), key=judge)
    trials = [
        dict(zip(grid, point, strict=True), roc_auc=value) for point, value in roc_auc.items()
    ]
    return dict(zip(grid, best, strict=True)), trials
