"""Fits one model on each fold of an experiment, and scores its validation and test rows."""

from typing import Any

import numpy as np
import pandas as pd

from etd.evaluate.prepared import PreparedData
from etd.evaluate.search import checked_scores, search_settings
from etd.models.base.contract import Model
from etd.models.base.registry import create_model
from etd.prepare.table import StepTable


def fit_folds(
    prepared: PreparedData, entry: dict[str, Any], seed: int
) -> tuple[list[Model], StepTable]:
    """The fits of one entry under `models`, one for each fold, and the table of their scores."""
    models, frames, facts = [], [], []
    for fold in range(prepared.fold_count):
        train = prepared.rows(fold, "train")
        is_dormant = prepared.describe(fold, "validation")["is_dormant"].to_numpy()
        validation = prepared.rows(fold, "validation").take(~is_dormant)
        search = search_settings(entry, train, validation, seed)
        model = create_model(entry["kind"], search.settings, (seed + fold) % 2**31)
        model.fit(train, validation)
        for part in ("validation", "test"):
            scores = checked_scores(model, prepared.rows(fold, part))
            frames.append(prepared.describe(fold, part).assign(score=scores))
        models.append(model)
        facts.append(
            {
                "device": model.device,
                "chosen": search.chosen,
                "trials": search.trials,
                "learning_curves": {
                    name: np.nan_to_num(curve).tolist()
                    for name, curve in model.learning_curves.items()
                },
            }
        )
    shared = prepared.balanced.about
    about = {name: shared[name] for name in ("split", "hidden_theft", "meters_only_trained_on")}
    about |= {name: prepared.examples.about[name] for name in ("unit", "unseen_attacks")}
    about |= {
        "balance": shared["balance"],
        "used_balancing": models[0].used_balancing,
        "method": "; ".join(sorted({model.method for model in models})),
        "default_threshold": models[0].default_threshold,
        "folds": facts,
    }
    return models, StepTable(pd.concat(frames, ignore_index=True), about=about)
