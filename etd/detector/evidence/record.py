"""The readings that speak of today's customer, and what they did at a given date."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from etd.detector.evidence.outages import is_outage
from etd.detector.features.attributes import as_dates, as_text
from etd.detector.features.panel import reading_ends, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.detector.glitches import is_glitch
from etd.meters import DAY, MONTH, Meters
from etd.windows import RunningMeans, ratio

DROP_SHARE = 0.8
"""Use that stays under this share of what it was has dropped."""
MIN_OUTAGE_SHARE = 0.1
"""An outage that is shorter than this share of a day, or of a month, hardly lowers its total."""
WELL_READ_SHARE = 0.1
"""An export ends where this share of its meters were last read, whatever stray stamps follow."""
MEMORY = 365 * DAY
"""Events and changes of account that are older than this are not reported."""
LONG_MEMORY = 3 * MEMORY
"""The same for what registers did, since bills may come only once or twice a year."""


class Sign(NamedTuple):
    """A finding about some meters: their `rows`, and a sentence for each. A row appears once."""

    name: str
    rows: np.ndarray
    sentences: list[str]
    since: np.ndarray | None = None
    """For a sign that shows unbilled energy by itself: when that began, and `kwh`, how much."""
    kwh: np.ndarray | None = None


def attribute(meters: Meters, name: str) -> pd.Series:
    """An attribute as lower-case text, which is empty where it is not known."""
    if name not in meters.attributes:
        return pd.Series("", range(len(meters)), "str")
    return as_text(meters.attributes[name]).str.lower()


def date_attribute(meters: Meters, name: str) -> np.ndarray:
    if name not in meters.attributes:
        return np.full(len(meters), "NaT", "M8[D]")
    return as_dates(meters.attributes[name])


def period_edges(meters: Meters) -> np.ndarray:
    """The first day of each day or month of the calendar, and of the one after the last."""
    step = MONTH if meters.is_monthly else DAY
    start = meters.start.astype("M8[M]" if meters.is_monthly else "M8[D]")
    return (start + np.arange(len(meters.dates) + 1) * step).astype("M8[D]")


def _outage_periods(meters: Meters, peers: Peers) -> np.ndarray:
    """Meters by periods: where a power cut lowered the total. It ends when power is restored."""
    is_out = np.zeros((len(meters), len(meters.dates) + 1), dtype=int)
    is_power = meters.events["event"].isin(["power_loss", "outage", "power_restored"]).to_numpy()
    events = meters.events[is_power]
    following = events.groupby("meter_id", observed=True)[["event", "timestamp"]].shift(-1)
    starts, edges = events["timestamp"].to_numpy("M8[s]"), period_edges(meters).astype("M8[s]")
    is_restored = (following["event"] == "power_restored").to_numpy()
    ends = np.where(is_restored, following["timestamp"].to_numpy("M8[s]"), starts + DAY)
    is_long = (ends - starts) / (edges[1] - edges[0]) >= MIN_OUTAGE_SHARE
    is_long &= is_outage(meters, peers.power_losses)[is_power]
    rows, last = meters.rows_of(events)[is_long], len(meters.dates)
    np.add.at(is_out, (rows, np.searchsorted(edges[1:], starts[is_long], "right")), 1)
    np.add.at(is_out, (rows, np.searchsorted(edges, ends[is_long]).clip(0, last)), -1)
    return is_out.cumsum(axis=1)[:, :-1] > 0


def own_readings(meters: Meters, peers: Peers) -> Meters:
    """The meters with gaps before today's customer moved in, and during power cuts.

    A move-in after a meter's last reading hides nothing: those readings are one customer's.
    """
    move_in = date_attribute(meters, "move_in")
    if np.isnat(move_in).all() and meters.events.empty:
        return meters
    edges = period_edges(meters)
    has_moved_in = move_in < edges[reading_ends(totals_kwh(meters.by_day))]
    is_hidden = (edges[:-1] < move_in[:, None]) & has_moved_in[:, None]
    is_hidden |= _outage_periods(meters, peers)
    kwh = np.where(is_hidden[..., None], np.float32("nan"), meters.by_day)
    return replace(meters, kwh=kwh.reshape(meters.kwh.shape))


@dataclass(frozen=True, eq=False)
class Record:
    """A block of meters by periods, which are days or months. Estimates and blackouts are gaps."""

    meters: Meters
    peers: Peers

    @cached_property
    def edges(self) -> np.ndarray:
        return period_edges(self.meters)

    @cached_property
    def totals(self) -> np.ndarray:
        kwh = self.meters.measured().by_day
        return totals_kwh(np.where(self.peers.is_blackout & (kwh == 0), np.float32("nan"), kwh))

    def daily_kwh(self, rows: np.ndarray) -> np.ndarray:
        """Some meters' kWh a day in each period, without spikes."""
        totals = self.totals[rows]
        return np.where(is_glitch(totals), np.float32("nan"), totals) / (
            np.diff(self.edges) / DAY
        ).astype(np.float32)

    @cached_property
    def read_until(self) -> np.ndarray:
        """For each meter, the day after its last reading."""
        return self.edges[reading_ends(totals_kwh(self.meters.by_day))]

    @cached_property
    def today(self) -> np.ndarray:
        """The day as of which each meter is judged. What is dated from then on is not yet known.

        It is the meter's inspection, or else the end of the export; but never before `read_until`.
        """
        meters_read, inspected_on = self.peers.levels.sum(axis=1), self.meters.inspected_on
        end = self.edges[1:][meters_read >= WELL_READ_SHARE * meters_read.max()][-1]
        return np.maximum(self.read_until, np.where(np.isnat(inspected_on), end, inspected_on))

    def share_kept(self, rows: np.ndarray, dates: np.ndarray) -> np.ndarray:
        """Use after each date as a share of use before it, allowing for the peers; or NaN.

        Use after it is the higher of the means soon after and ever since.
        """
        if not len(rows):
            return np.zeros(0)
        spans, (meters, positions) = spans_of(self.meters), np.unique(rows, return_inverse=True)
        cells = positions, np.searchsorted(self.edges[1:-1], dates, "right")
        means = RunningMeans(self.daily_kwh(meters) * np.exp(-self.peers.trend))
        before, before_count = means.between(-spans.usual, 0)
        soon, _ = means.between(1, 1 + spans.medium)
        since, since_count = means.between(1, len(self.edges))
        is_known = (before_count >= spans.least) & (since_count >= spans.short // 2)
        before = np.where(is_known & (before > IDLE_KWH), before, np.nan)
        return ratio(np.fmax(soon, since)[cells], before[cells]).clip(0)

    @cached_property
    def past_inspections(self) -> pd.DataFrame:
        """The inspections that have readings after them, with each meter's `row`."""
        table = self.meters.inspections.assign(row=self.meters.rows_of(self.meters.inspections))
        return table[table["date"].to_numpy("M8[D]") < self.read_until[table["row"]]]

    def latest(self, rows: np.ndarray, dates: np.ndarray) -> np.ndarray:
        """For each meter, the latest of the dates that `rows` gives it, or NaT."""
        found = np.full(len(self.meters), "NaT", "M8[D]")
        np.fmax.at(found, np.asarray(rows), np.asarray(dates, "M8[D]"))
        return found

    def facts(self, name: str) -> pd.DataFrame:
        """The `row`, `date` and `value` of the dated facts in one column that are above zero."""
        facts = self.meters.facts.reindex(columns=["meter_id", "date", name])
        facts = facts[facts[name] > 0]
        columns = {"row": self.meters.rows_of(facts), "date": facts["date"], "value": facts[name]}
        return pd.DataFrame(columns)
