"""One pass over the readings, which leaves a row of scores for every meter."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etd.detector.batch import EVERY_METER, Population, Shard
from etd.detector.features.panel import DAILY_SPANS, MONTHLY_SPANS, Spans, reading_ends
from etd.detector.features.peers import Peers
from etd.detector.features.totals import totals_kwh
from etd.detector.glitches import without_blackouts
from etd.detector.lookout import COLUMNS, Lookout, ranked
from etd.errors import EtdError
from etd.field.triage import set_apart, with_silent_apart
from etd.meters import DAY, MONTH, Meters

MIN_READ_SHARE = 0.02
"""A date counts as read if it has this share of the best-read date's meters."""


@dataclass(frozen=True)
class SurveyPart:
    """What one shard adds to a survey. Both tables have a row for each of its meters."""

    meters: pd.DataFrame
    attributes: pd.DataFrame
    dates: np.ndarray
    is_monthly: bool


@dataclass(frozen=True)
class Survey:
    meters: pd.DataFrame
    """A row for every meter: its scores, its triage, and its last inspection in the exports."""
    attributes: pd.DataFrame
    """The same meters' attributes, indexed by meter id."""
    peers: Peers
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


def _last_inspections(chunk: Meters) -> dict[str, Any]:
    last = chunk.inspections.drop_duplicates("meter_id", keep="last").set_index("meter_id")
    last = last.reindex(chunk.ids)
    outcome = last["label"].map({1: "theft", 0: "clean"})
    return {
        "inspected_on": last["date"].to_numpy("M8[s]"),
        "last_outcome": outcome.astype("str").array,
    }


def survey_part(model: Lookout, population: Population, shard: Shard = EVERY_METER) -> SurveyPart:
    """Score the shard's meters, and note what else a plan needs of their readings."""
    tables, attributes, dates, is_monthly = [], [], np.zeros(0, "M8[D]"), False
    for chunk in population.chunks(shard):
        scores = model.score(chunk, population.peers)
        scores = scores.set_index("meter_id").loc[chunk.ids].rename_axis("meter_id").reset_index()
        table = scores.join(set_apart(without_blackouts(chunk, population.peers), scores)).assign(
            last_read=chunk.dates[reading_ends(totals_kwh(chunk.by_day)) - 1],
            **_last_inspections(chunk),
            sha256=[hashlib.sha256(row).hexdigest() for row in np.ascontiguousarray(chunk.kwh)],
        )
        tables.append(table.drop(columns="rank"))
        attributes.append(chunk.attributes)
        dates, is_monthly = chunk.dates, chunk.is_monthly
    return SurveyPart(_stacked(tables), _stacked(attributes), dates, is_monthly)


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def ranked_scores(parts: Sequence[SurveyPart]) -> pd.DataFrame:
    """The table that `etd score` writes."""
    tables = [part.meters for part in parts if len(part.meters)]
    return ranked(pd.concat(tables)) if tables else pd.DataFrame(columns=COLUMNS)


def join_parts(parts: Sequence[SurveyPart], peers: Peers) -> Survey:
    """The survey of all the meters, from every shard's part in order."""
    if not (parts := [part for part in parts if len(part.meters)]):
        raise EtdError("There are no readings to plan from.")
    meters = _stacked([part.meters for part in parts]).rename(columns={"score": "probability"})
    dates, is_monthly = parts[0].dates, parts[0].is_monthly
    digests = meters["meter_id"] + meters.pop("sha256")
    spans = MONTHLY_SPANS if is_monthly else DAILY_SPANS
    return Survey(
        meters=with_silent_apart(meters, is_monthly),
        attributes=_stacked([part.attributes for part in parts]).set_axis(meters["meter_id"].array),
        peers=peers,
        dates=dates[: periods_read(peers.levels.sum(axis=1), spans)],
        is_monthly=is_monthly,
        readings_sha256=hashlib.sha256("\n".join([str(dates[0]), *digests]).encode()).hexdigest(),
    )


def survey(model: Lookout, population: Population) -> Survey:
    return join_parts([survey_part(model, population)], population.peers)
