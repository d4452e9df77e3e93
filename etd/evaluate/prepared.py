"""Serves an experiment's stored tables as the `Rows` of each fold and part."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import Meters, is_among
from etd.models.base.rows import Readings, Rows, without_labels
from etd.prepare.balance import MADE_UP
from etd.prepare.examples import locate
from etd.prepare.interpolate import known_before_inspection
from etd.prepare.split import ROWS_AT_RANDOM
from etd.prepare.table import StepTable

SCORED_COLUMNS = ["meter_id", "group", "date", "attack", "is_dormant", "mean_kwh", "gap_share"]


def _select(table: StepTable, fold: int, part: str) -> pd.DataFrame:
    return table.frame[(table.frame["fold"] == fold) & (table.frame["part"] == part)]


class PreparedData:
    """`datasets` reads the experiment's datasets. It is called only if a model needs history."""

    def __init__(
        self,
        examples: StepTable,
        splits: StepTable,
        balanced: StepTable,
        datasets: Callable[[], Sequence[Meters]],
    ) -> None:
        self.examples, self.splits, self.balanced = examples, splits, balanced
        self.fold_count = int(balanced.frame["fold"].max()) + 1
        self.is_by_day = examples.about["unit"] == "day"
        self._datasets = cache(lambda: known_before_inspection(datasets()))

    def rows(self, fold: int, part: str) -> Rows:
        """One part of one fold. Training rows are balanced as the experiment says."""
        chosen = _select(self.balanced, fold, part)
        readings = Readings(
            kwh=lambda: self.examples.series["kwh"],
            meters=cache(partial(self._history, fold, part)),
            is_by_day=self.is_by_day,
            unseen_attacks=self.examples.about["unseen_attacks"],
        )
        rows = self._as_rows(chosen, self.balanced.series["values"][chosen.index], readings)
        if part != "train":
            return rows
        if self.balanced.about["has_weights"]:
            rows = replace(rows, weights=(len(rows) / 2 / np.bincount(rows.labels))[rows.labels])
        if self.balanced.about["is_balanced_first"]:
            return rows
        return replace(rows, before_balancing=partial(self._unbalanced, fold, readings))

    def describe(self, fold: int, part: str) -> pd.DataFrame:
        """The facts of each of those rows, as the table of scores holds them."""
        chosen = _select(self.balanced, fold, part)[["fold", "part", "row", "label"]]
        described = chosen.join(self.examples.frame[SCORED_COLUMNS], on="row")
        return described.assign(
            is_dormant=described["is_dormant"].eq(True), is_made_up=described["row"] == MADE_UP
        )

    def _unbalanced(self, fold: int, readings: Readings) -> Rows:
        chosen = _select(self.splits, fold, "train")
        values = self.examples.series["values"][chosen["row"]]
        return self._as_rows(chosen.assign(nearest_row=chosen["row"]), values, readings)

    def _as_rows(self, chosen: pd.DataFrame, values: np.ndarray, readings: Readings) -> Rows:
        nearest_row = chosen["nearest_row"].to_numpy()
        examples = self.examples.frame[["meter_id", "date", "group"]].iloc[nearest_row]
        is_made_up = (chosen["row"] == MADE_UP).to_numpy()
        return Rows(
            values=values,
            labels=chosen["label"].to_numpy(),
            first_weekday=self.examples.about["first_weekday"],
            examples=examples.assign(nearest_row=nearest_row, is_made_up=is_made_up),
            readings=readings,
        )

    def _history(self, fold: int, part: str) -> Meters:
        """The part's own meters. No other part is in sight, not even as their peers."""
        if self.balanced.about["split"] == ROWS_AT_RANDOM:
            raise EtdError(
                "History and attributes need `protocol: honest`, which keeps meters whole."
            )
        chosen = _select(self.splits, fold, part)
        examples = self.examples.frame.iloc[chosen["row"]].assign(label=chosen["label"].to_numpy())
        meters = self._datasets()[int(examples["is_of_test_dataset"].any())]
        meters = meters.take(is_among(meters.ids, examples["meter_id"]))
        if self.is_by_day:
            return self._as_reported(meters, examples, part)
        if part == "test":
            return without_labels(meters)
        # The cut removed each meter's deciding inspection, and some theft may be hidden.
        labels = np.empty_like(meters.labels)
        labels[meters.rows_of(examples)] = examples["label"]
        inspections = pd.concat([meters.inspections, examples[["meter_id", "date", "label"]]])
        return replace(meters, labels=labels).with_inspections(inspections)

    def _as_reported(self, meters: Meters, examples: pd.DataFrame, part: str) -> Meters:
        """The meters as the utility would have seen them, up to the part's last day.

        The attacked copies among the training rows were never reported, unless they are hidden.
        """
        is_reported = (examples["attack"] != "") & ((examples["label"] == 0) | (part != "train"))
        attacked, by_day = examples[is_reported], meters.by_day.copy()
        by_day[locate(meters, attacked)] = self.examples.series["kwh"][attacked.index]
        reported = replace(
            meters,
            kwh=by_day.reshape(meters.kwh.shape),
            labels=np.full_like(meters.labels, np.nan),
            inspected_on=np.full_like(meters.inspected_on, "NaT"),
            inspections=meters.inspections[:0],
        )
        return reported.before(examples["date"].to_numpy("M8[D]").max() + 1)
