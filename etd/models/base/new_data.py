"""Scores new meters with a stored model, after preparing them as its training rows were."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import Meters
from etd.models.base.contract import Model
from etd.models.base.rows import UNKNOWN_LABEL, Readings, Rows, without_labels
from etd.prepare.examples import last_readings
from etd.prepare.interpolate import fill_gaps
from etd.prepare.scale import scale_rows
from etd.read.load import read_meters

RECENT_DAYS = 28
"""A model of days scores a meter by the mean of this many of its latest whole days."""
SCORE_COLUMNS = ["meter_id", "rank", "score", "status"]
NewData: TypeAlias = Meters | pd.DataFrame | Path | str


def _read(data: NewData) -> Meters:
    return data if isinstance(data, Meters) else read_meters(data)


@dataclass(frozen=True)
class StoredModel:
    """A fitted model of an experiment, as `load_model` returns it."""

    fit: Model
    preparation: dict[str, Any] | None
    """`unit`, `interval`, `max_gap`, `scale`, `length` and `first_weekday` of its training rows."""

    @property
    def settings(self) -> Any:
        return self.fit.settings

    def score(self, data: NewData | Rows) -> Any:
        """`meter_id`, `rank`, `score` and `status` of every meter, with the best suspect first.

        `data` is `Meters`, or a path or table that `read_meters` can read without options. `Rows`
        are already prepared, and get an array of scores instead.
        """
        if isinstance(data, Rows):
            return self.fit.score(data)
        if hasattr(self.fit, "score_meters"):  # lookout prepares meters itself, and gives reasons
            return self.fit.score_meters(_read(data))
        meters, preparation = self._convert(data)
        if preparation["unit"] == "day":
            recent = self.score_days(meters).groupby("meter_id").tail(RECENT_DAYS)
            scores = recent.groupby("meter_id")["score"].mean()
        else:
            scores = self._score_meters(meters, preparation).set_index("meter_id")["score"]
        return ranked_by_score(scores.reindex(pd.Index(meters.ids, name="meter_id")).reset_index())

    def score_days(self, data: NewData) -> pd.DataFrame:
        """`meter_id`, `date` and `score` of every day that has no open gap."""
        meters, preparation = self._convert(data)
        if preparation["unit"] != "day":
            raise EtdError(
                "This model learnt from labelled meters, so it cannot score single days."
            )
        filled = fill_gaps(meters.kwh, preparation["max_gap"]).reshape(meters.by_day.shape)
        meter, day = cells = np.nonzero(np.isfinite(filled).all(axis=2))
        examples = pd.DataFrame({"meter_id": meters.ids[meter], "date": meters.dates[day]})
        return self._scored(examples, filled[cells], meters.by_day[cells], meters, preparation)

    def _score_meters(self, meters: Meters, preparation: dict[str, Any]) -> pd.DataFrame:
        length, weekday = preparation["length"], preparation["first_weekday"]
        if meters.kwh.shape[1] < length:
            raise EtdError(
                f"This model learnt from {length:,} readings of each meter, but these meters have "
                f"{meters.kwh.shape[1]:,}. Add readings, or fit with `interpolate.max_readings`."
            )
        read, filled = (
            last_readings(meters, kwh, length, weekday)
            for kwh in (meters.kwh, fill_gaps(meters.kwh, preparation["max_gap"]))
        )
        is_read = np.isfinite(read).any(axis=1)
        examples = pd.DataFrame({"meter_id": meters.ids, "date": meters.inspected_on})[is_read]
        return self._scored(examples, filled[is_read], read[is_read], meters, preparation)

    def _convert(self, data: NewData) -> tuple[Meters, dict[str, Any]]:
        if self.preparation is None:
            raise EtdError(
                "This model was stored without its preparation, so it cannot score new data. "
                "Run its experiment again with `etd run`."
            )
        meters = _read(data)
        try:
            interval = np.timedelta64(*self.preparation["interval"])
            return without_labels(meters).to_interval(interval), self.preparation
        except EtdError as error:
            raise EtdError(f"These readings do not fit the model's interval. {error}") from None

    def _scored(
        self,
        examples: pd.DataFrame,
        filled: np.ndarray,
        read: np.ndarray,
        meters: Meters,
        preparation: dict[str, Any],
    ) -> pd.DataFrame:
        if examples.empty:
            return examples.assign(score=np.nan)
        rows = Rows(
            values=scale_rows(filled, preparation["scale"]),
            labels=np.full(len(examples), UNKNOWN_LABEL),
            first_weekday=preparation["first_weekday"],
            examples=examples.assign(
                group=examples["meter_id"], is_made_up=False, nearest_row=range(len(examples))
            ),
            readings=Readings(lambda: read, lambda: meters, preparation["unit"] == "day"),
        )
        return examples.assign(score=np.asarray(self.fit.score(rows), dtype=np.float64))


def ranked_by_score(scores: pd.DataFrame) -> pd.DataFrame:
    """Adds `rank` and `status` to `meter_id` and `score`. Meters without a score come last."""
    scores = scores.sort_values(["score", "meter_id"], ascending=[False, True], ignore_index=True)
    status = np.where(scores["score"].isna(), "too little data", "scored")
    ranked = scores.assign(rank=scores.index + 1, status=status)
    return ranked[SCORE_COLUMNS]
