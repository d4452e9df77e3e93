"""One model fitted on each fold of an experiment, with its validation and test scores."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import Meters
from etd.models.base.contract import Context, Model, Rows
from etd.models.base.registry import create_model
from etd.prepare.balance import MADE_UP
from etd.prepare.examples import reported_meters
from etd.prepare.table import Table

SCORED_COLUMNS = ["meter_id", "twin_group", "date", "attack", "is_dormant", "mean_kwh", "gap_share"]


class PreparedData:
    """An experiment's stored tables, served as each fold's rows."""

    def __init__(
        self, examples: Table, splits: Table, balanced: Table, meters: Callable[[], Meters]
    ) -> None:
        self.examples, self.splits, self.balanced = examples, splits, balanced
        self.meters = cache(meters)

    def members(self, fold: int, part: str) -> pd.DataFrame:
        frame = self.balanced.frame
        return frame[(frame["fold"] == fold) & (frame["part"] == part)]

    def rows(self, fold: int, part: str) -> Rows:
        members = self.members(fold, part)
        return Rows(
            self.balanced.series["values"][members.index],
            members["label"].to_numpy(),
            self.examples.about["first_weekday"],
            partial(self._context, fold, part),
        )

    def _context(self, fold: int, part: str) -> Context:
        """The part's own meters, unbalanced. No other part is in sight, even as peers."""
        splits = self.splits.frame
        examples = self.examples.frame.iloc[
            splits["row"][(splits["fold"] == fold) & (splits["part"] == part)]
        ]
        is_by_day, meters = self.examples.about["unit"] == "day", self.meters()
        if is_by_day and part != "train":
            meters = reported_meters(meters, self.examples)
        return Context(
            meters.take(pd.Index(meters.ids).isin(examples["meter_id"])), examples, is_by_day
        )

    def describe(self, members: pd.DataFrame) -> pd.DataFrame:
        """`members` with the facts of their examples; ADASYN's rows have none."""
        described = members.join(self.examples.frame[SCORED_COLUMNS], on="row")
        described["is_dormant"] = described["is_dormant"].eq(True)
        return described.assign(is_made_up=described["row"] == MADE_UP)


def fit_folds(
    experiment: PreparedData, entry: dict[str, Any], seed: int
) -> tuple[list[Model], Table]:
    """The fits of one entry under `models`, and their scores."""
    models, frames, facts = [], [], []
    for fold in range(experiment.balanced.frame["fold"].max() + 1):
        train, validation = experiment.rows(fold, "train"), experiment.rows(fold, "validation")
        is_judged = ~experiment.describe(experiment.members(fold, "validation"))["is_dormant"]
        judged = validation.take(is_judged.to_numpy())
        if len(np.unique(judged.labels)) < 2:
            raise EtdError(
                f"Fold {fold} has one class to validate on. Add readings or change `split`."
            )
        chosen: dict[str, Any] = {}
        trials: list[dict[str, Any]] = []
        if entry["search"]:
            from etd.evaluate.search import search_settings

            chosen, trials = search_settings(
                entry["kind"],
                entry["settings"],
                entry["search"],
                train,
                judged,
                seed,
                entry["search_rows"],
            )
        model = create_model(entry["kind"], entry["settings"] | chosen, (seed + fold) % 2**31)
        model.fit(train, judged)
        for part, rows in (("validation", validation), ("test", experiment.rows(fold, "test"))):
            scores = np.asarray(model.score(rows), dtype=np.float64)
            if not np.isfinite(scores).all():
                raise EtdError(
                    f"{entry['kind']} gave scores that are not numbers. Check its settings."
                )
            frames.append(experiment.describe(experiment.members(fold, part)).assign(score=scores))
        models.append(model)
        facts.append({"learning_curves": model.learning_curves, "chosen": chosen, "trials": trials})
    about = experiment.balanced.about | {
        "unit": experiment.examples.about["unit"],
        "method": "; ".join(sorted({model.method for model in models})),
        "default_threshold": models[0].default_threshold,
        "folds": facts,
    }
    return models, Table(pd.concat(frames, ignore_index=True), about=about)
