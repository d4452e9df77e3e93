"""What the label model sees of a meter, before any label is used."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from etd.detector.evidence.record import Record
from etd.detector.features.attributes import map_squares
from etd.detector.features.facts import FactSummary
from etd.detector.features.neighbours import (
    outline,
    unit_shape,
)
from etd.detector.features.panel import DAY_PARTS, cut, reading_ends, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.series import series_features
from etd.detector.features.totals import totals_kwh
from etd.detector.simulated import Verdict
from etd.meters import DAY, Meters
from etd.windows import Features, prefixed

MAX_PERIODS = 1100
WHOLE_RECORD_SHARE = 0.9
"""This share of the labelled meters is described whole. A few ancient bills add only time."""


class Description(NamedTuple):
    """A row for each meter. Ages count from `today`, the day as of which it is described."""

    features: Features
    outlines: np.ndarray
    attributes: pd.DataFrame
    """The meters' own, and categories made from their coordinates and dated facts."""
    today: np.ndarray


@dataclass(frozen=True)
class Describer:
    """Describes the `length` periods up to a meter's last reading, its facts and its history."""

    length: int
    level_shares: list[float]
    facts: FactSummary
    uses_verdict: bool
    """Whether the simulated model's features are used. Only days with a shape gain by them."""

    @classmethod
    def fit(cls, meters: Meters, peers: Peers) -> Self:
        """No label is used. Give the meters in content order, cut at their inspections."""
        totals = totals_kwh(meters.by_day)
        is_read = np.isfinite(totals)
        spans = np.where(is_read.any(axis=1), reading_ends(totals) - is_read.argmax(axis=1), 0)
        span = np.quantile(spans, WHOLE_RECORD_SHARE, method="higher")
        length = int(np.clip(span, 2 * spans_of(meters).short, MAX_PERIODS))
        has_shape = meters.slots_per_day >= DAY_PARTS
        return cls(length, peers.level_shares.tolist(), FactSummary.fit(meters), has_shape)

    def describe(self, record: Record, verdict: Verdict) -> Description:
        meters, peers, today = record.meters, record.peers, record.today
        standing = peers.standing(record.totals, np.array(self.level_shares))
        rows, ends = np.arange(len(meters)), reading_ends(record.totals)
        trend = np.broadcast_to(peers.trend, record.totals.shape)
        totals, standing, trend = (
            cut(values, rows, ends, self.length) for values in (record.totals, standing, trend)
        )
        features = series_features(totals, standing, trend, spans_of(meters))
        features |= prefixed("change", verdict.features if self.uses_verdict else {})
        features.pop("change_peer_count", None)  # It describes the file, not the meter.
        for name, label in {"theft": 1, "clean": 0}.items():
            past = record.past_inspections[record.past_inspections["label"] == label]
            features[f"earlier_{name}_count"] = np.bincount(past["row"], minlength=len(meters))
            features[f"earlier_{name}_age"] = (
                today - record.latest(past["row"], past["date"])
            ) / DAY
        outlines = outline(totals)
        if not meters.is_monthly:
            points = enumerate(unit_shape(outlines).T)
            features |= {f"outline{point}": values for point, values in points}
        from_facts, categories = self.facts.describe(meters, today)
        attributes = meters.attributes.assign(**map_squares(meters.attributes), **categories)
        return Description(features | from_facts, outlines, attributes, today)
