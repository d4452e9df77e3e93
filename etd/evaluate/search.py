"""A grid search for a model's settings, which sees only training and validation rows."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from etd.errors import EtdError
from etd.evaluate.ranking import Ranking
from etd.models.base.contract import Model
from etd.models.base.registry import create_model
from etd.models.base.rows import Rows
from etd.settings import with_setting

MAX_FULL_GRID = 24
Point = tuple[int, ...]
"""For each setting of the grid, the position of one of its choices."""


class SearchResult(NamedTuple):
    settings: dict[str, Any]
    """All of the model's settings, with the chosen ones in place."""
    chosen: dict[str, Any]
    trials: list[dict[str, Any]]
    """Each combination that was tried, with its `roc_auc` on the validation rows."""


def checked_scores(model: Model, rows: Rows) -> np.ndarray:
    """A finite score for each row, from a model that is not shown their labels."""
    scores = np.asarray(model.score(rows.unlabelled()), dtype=np.float64)
    if scores.shape != (len(rows),):
        raise EtdError(f"The model gave scores of the shape {scores.shape} for {len(rows)} rows.")
    if not np.isfinite(scores).all():
        raise EtdError("The model gave scores that are not numbers. Check its settings.")
    return scores


def search_settings(
    entry: dict[str, Any], train: Rows, validation: Rows, seed: int
) -> SearchResult:
    """The choice from the entry's `search` that has the best ROC-AUC on the validation rows.

    A grid of more than MAX_FULL_GRID points is searched one setting at a time.
    """
    grid = entry["search"]
    if not grid:
        return SearchResult(entry["settings"], {}, [])
    sample = train.take(np.random.default_rng(seed).permutation(len(train))[: entry["search_rows"]])
    roc_auc: dict[Point, float] = {}

    def chosen_at(point: Point) -> dict[str, Any]:
        return {key: grid[key][position] for key, position in zip(grid, point, strict=True)}

    def settings_at(point: Point) -> dict[str, Any]:
        settings = entry["settings"]
        for key, value in chosen_at(point).items():
            settings = with_setting(settings, key, value)
        return settings

    def judge(point: Point) -> float:
        if point not in roc_auc:
            model = create_model(entry["kind"], settings_at(point), seed)
            model.fit(sample, validation)
            scores = checked_scores(model, validation)
            roc_auc[point] = Ranking.of(validation.labels, scores).roc_auc()
        return roc_auc[point]

    axes = [range(len(choices)) for choices in grid.values()]
    if math.prod(map(len, axes)) <= MAX_FULL_GRID:
        best = max(itertools.product(*axes), key=judge)
    else:
        best = (0,) * len(axes)
        # Last first: a grid usually opens with its costly setting, such as the number of trees.
        for axis in reversed(range(len(axes))):
            best = max(((*best[:axis], each, *best[axis + 1 :]) for each in axes[axis]), key=judge)
    trials = [chosen_at(point) | {"roc_auc": value} for point, value in roc_auc.items()]
    return SearchResult(settings_at(best), chosen_at(best), trials)
