"""One pass over the readings, which leaves a row of scores for every meter."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etd.detector.batch import MeterChunks, Population, score_chunks
from etd.detector.features.panel import Spans, reading_ends, spans_of
from etd.detector.features.totals import totals_kwh
from etd.detector.glitches import without_blackouts
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.triage import set_apart, with_silent_apart
from etd.meters import DAY, MONTH, Meters

MIN_READ_SHARE = 0.02
"""A date counts as read if it has this share of the best-read date's meters."""


@dataclass(frozen=True)
class Survey:
    meters: pd.DataFrame
    """A row for every meter: its scores, its triage, and its last inspection in the exports."""
    dates: np.ndarray
    """Each day, or each month's first day, up to the last one that was really read."""
    is_monthly: bool
    readings_sha256: str

    @property
    def last_day(self) -> np.datetime64:
        """The day that the plan takes for today."""
        if self.is_monthly:
            return (self.dates[-1].astype("M8[M]") + MONTH).astype("M8[D]") - DAY
        return self.dates[-1]


def periods_read(meters_read: np.ndarray, spans: Spans) -> int:
    """The length of the calendar without stray stamps, given how many meters each date has.

    A stamp is stray if hardly any meter shares it, or if it stands nearly alone after a long gap.
    Rests and lapses count back from the last date, so one wrong year would end them all.
    """
    read = np.flatnonzero(meters_read > MIN_READ_SHARE * meters_read.max())
    for gap in np.flatnonzero(np.diff(read) > spans.short + spans.least)[::-1]:
        if len(read) - gap - 1 < min(spans.least, gap + 1):
            read = read[: gap + 1]
    return int(read[-1]) + 1 if len(read) else len(meters_read)


def _last_inspections(chunk: Meters) -> dict[str, np.ndarray]:
    last = chunk.inspections.drop_duplicates("meter_id", keep="last").set_index("meter_id")
    last = last.reindex(chunk.ids)
    outcome = last["label"].map({1: "theft", 0: "clean"})
    return {"inspected_on": last["date"].to_numpy("M8[s]"), "last_outcome": outcome.to_numpy()}


def survey(
    model: Lookout,
    source: MeterChunks,
    population: Population,
    more_columns: Callable[[Meters], dict[str, np.ndarray]] = lambda chunk: {},
) -> Survey:
    """Score every meter. `more_columns` gives whatever else is to be kept of each chunk."""
    tables, meters_read, id_hash, kwh_hash = [], [], hashlib.sha256(), hashlib.sha256()
    for chunk, scores in score_chunks(model, source, population=population):
        scores = scores.set_index("meter_id").loc[chunk.ids].rename_axis("meter_id").reset_index()
        totals = totals_kwh(chunk.by_day)
        table = scores.join(set_apart(without_blackouts(chunk, population.peers), scores)).assign(
            last_read=chunk.dates[reading_ends(totals) - 1],
            **_last_inspections(chunk),
            **more_columns(chunk),
        )
        tables.append(table.drop(columns="rank"))
        meters_read.append(np.isfinite(totals).sum(axis=0))
        id_hash.update("".join(f"{name}\n" for name in chunk.ids).encode())
        kwh_hash.update(np.ascontiguousarray(chunk.kwh).data)
    if not tables:
        raise EtdError("There are no readings to plan from.")
    kwh_hash.update(id_hash.digest() + str(chunk.start).encode())
    meters = pd.concat(tables, ignore_index=True).rename(columns={"score": "probability"})
    return Survey(
        meters=with_silent_apart(meters, chunk.is_monthly),
        dates=chunk.dates[: periods_read(np.sum(meters_read, axis=0), spans_of(chunk))],
        is_monthly=chunk.is_monthly,
        readings_sha256=kwh_hash.hexdigest(),
    )
