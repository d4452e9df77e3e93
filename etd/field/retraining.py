"""A model against the crews' findings, never on a finding that it learnt from."""

import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from etd.detector.batch import MeterChunks, Population, train_files
from etd.detector.lookout import SCORED, Lookout
from etd.evaluate.ranking import Ranking
from etd.field.labels import LABEL_OF_OUTCOME, label_meters, labelled_visits
from etd.field.outcomes import read_outcomes
from etd.meters import is_among
from etd.read.load import open_meters
from etd.read.options import ReadOptions

FOLDS = 3


def _scores_before_visits(
    models: Sequence[Lookout], source: MeterChunks, outcomes: pd.DataFrame
) -> pd.DataFrame:
    """A column for each model, and a row for each visited meter as it was before the visit."""
    population, ids, parts = Population(source, models[0].convert), outcomes["meter_id"], []
    for chunk in population.chunks():
        # A meter that the exports themselves label may have been learnt from.
        visited = chunk.take(is_among(chunk.ids, ids) & np.isnan(chunk.labels))
        if len(visited):
            labelled = label_meters(visited, outcomes)
            before = labelled.before(labelled.inspected_on)
            tables = (
                model.score(before, population.peers).set_index("meter_id") for model in models
            )
            scores = [table["score"].where(table["status"] == SCORED) for table in tables]
            parts.append(pd.concat(scores, axis=1, ignore_index=True))
    return pd.concat(parts).dropna() if parts else pd.DataFrame(columns=range(len(models)))


def _metrics(labels: np.ndarray, scores: np.ndarray) -> dict[str, float | None]:
    ranking = Ranking.of(labels, scores)
    return {
        "roc_auc": round(ranking.roc_auc(), 4) if ranking.has_both_classes else None,
        "pr_auc": round(ranking.pr_auc(), 4) if ranking.has_both_classes else None,
        "brier": round(float(np.mean((scores - labels) ** 2)), 4) if len(labels) else None,
    }


def _brier_change(labels: np.ndarray, scores: np.ndarray, base: np.ndarray) -> dict[str, Any]:
    """Below zero, the outcomes helped. The interval is 95%, over the same visits."""
    changes = (scores - labels) ** 2 - (base - labels) ** 2
    if len(changes) < 2:
        return dict.fromkeys(("mean", "low", "high"))
    margin = 1.96 * changes.std(ddof=1) / np.sqrt(len(changes))
    ends = {"mean": 0, "low": -margin, "high": margin}
    return {name: round(float(changes.mean() + offset), 4) for name, offset in ends.items()}


def outcome_metrics(
    model_path: Path, paths: Sequence[Path], options: ReadOptions, outcomes_path: Path
) -> dict[str, Any]:
    """JSON-ready metrics on the visits that found theft or a clean meter.

    The model itself scores meters first visited after its last label. Each other meter is scored
    by a model trained the same way without that meter's third of the outcomes. `without_outcomes`
    is a model that saw none, on the same visits, so that the two can be compared.
    """
    model, outcomes = Lookout.load(model_path), read_outcomes(outcomes_path)
    outcomes = outcomes[outcomes["outcome"].isin(list(LABEL_OF_OUTCOME))]
    learnt = outcomes[outcomes["date"] <= np.datetime64(model.last_inspection or "NaT", "D")]
    fold_of = learnt["meter_id"].map(lambda name: zlib.crc32(name.encode()) % FOLDS)
    models = [model]
    model_of: dict[str, int] = {}
    for fold in sorted(set(fold_of)):
        relabel = partial(label_meters, outcomes=learnt[fold_of != fold])
        model_of |= dict.fromkeys(learnt["meter_id"][fold_of == fold], len(models))
        models.append(train_files(paths, options, model.seed, relabel))
    if len(learnt):
        models.append(train_files(paths, options, model.seed))
    with open_meters(paths, options) as source:
        table = _scores_before_visits(models, source, outcomes)
    labels = labelled_visits(outcomes)["label"].reindex(table.index).to_numpy()
    columns = np.array([model_of.get(name, 0) for name in table.index], dtype=np.intp)
    every_score = table.to_numpy(float)
    scores, base = every_score[np.arange(len(table)), columns], every_score[:, -1]
    return {
        **_metrics(labels, scores),
        "without_outcomes": _metrics(labels, base),
        "brier_change": _brier_change(labels, scores, base),
        "visits": len(labels),
        "thefts": int(labels.sum()),
        "cross_fitted_visits": int((columns > 0).sum()),
    }
