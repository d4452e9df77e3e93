"""The readings behind a case sheet: the meter's own, what was expected, and similar meters'."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from etd.detector.batch import Population
from etd.detector.evidence.outages import is_outage
from etd.detector.features.panel import DAY_PARTS, reading_ends, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, log_kwh, totals_kwh
from etd.detector.lookout import Lookout
from etd.field.standing import LISTED
from etd.meters import Meters, is_among
from etd.windows import mean, quantiles

PEER_POOL = 1000
PEERS = 20
MIN_PEERS = 5
MAX_POINTS = 130
DATED_ATTRIBUTES = {
    "move_in": "move in",
    "status_date": "change of status",
    "meter_exchange": "meter exchange",
    "solar": "solar panels",
}
"""The attributes that may hold a date, and what a chart calls that day."""


@dataclass(frozen=True)
class Case:
    """kWh a day (a month, for monthly data) at each of `dates`; NaN where nothing was read."""

    dates: np.ndarray
    periods_per_point: int
    recorded: np.ndarray
    is_estimated: np.ndarray
    """Whether each point of `recorded` holds an estimated reading."""
    expected: np.ndarray
    recorded_kwh: float
    """The sum since the likely start, over the periods that have both figures."""
    expected_kwh: float
    peer_count: int
    peer_low: np.ndarray
    peer_high: np.ndarray
    day_before: np.ndarray | None
    """Mean kW through the day before the likely start; None without readings within the day."""
    day_after: np.ndarray | None
    events: dict[str, list[str]]
    """The days, from the first of `dates` on, of each kind of thing that happened at the meter."""


@dataclass(frozen=True)
class Readings:
    """A few meters' readings, and a sample of unsuspected meters to compare them with."""

    meters: Meters
    pool_ids: np.ndarray
    pool_kwh: np.ndarray
    """The sample's measured energy, meters by dates."""

    @cached_property
    def pool_log_kwh(self) -> np.ndarray:
        return log_kwh(self.pool_kwh)


def _pool_ids(meters: pd.DataFrame, seed: int) -> pd.Series:
    is_ordinary = (meters["probability"] < 0.5) & (meters["category"] == "")
    is_ordinary &= (meters["standing"] != LISTED) & (meters["last_outcome"] != "theft")
    ids = meters["meter_id"][is_ordinary].sort_values()
    return ids.sample(min(len(ids), PEER_POOL), random_state=np.random.default_rng(seed))


def collect_readings(
    population: Population, meters: pd.DataFrame, wanted: Iterable[str], seed: int
) -> Readings:
    """One more pass over the source, for the `wanted` meters."""
    kept, pool_ids, pool_kwh = [], [], []
    wanted, sample = list(wanted), _pool_ids(meters, seed)
    for chunk in population.chunks():
        kept.append(chunk.take(is_among(chunk.ids, wanted)))
        peers = chunk.take(is_among(chunk.ids, sample)).measured()
        totals = totals_kwh(peers.by_day)
        is_active = mean(totals) > IDLE_KWH
        pool_ids.append(peers.ids[is_active])
        pool_kwh.append(totals[is_active])
    return Readings(
        meters=Meters.concat(kept),
        pool_ids=np.concatenate(pool_ids),
        pool_kwh=np.concatenate(pool_kwh),
    )


def _nearest_peers(readings: Readings, row: int, own: np.ndarray, before: slice) -> np.ndarray:
    """The energy of the pool's meters that were most like this one in the periods `before`."""
    distance = mean(np.abs(readings.pool_log_kwh[:, before] - log_kwh(own[before])))
    distance[readings.pool_ids == readings.meters.ids[row]] = np.nan
    nearest = np.argsort(distance, kind="stable")[:PEERS]
    nearest = nearest[np.isfinite(distance[nearest])]
    return readings.pool_kwh[nearest if len(nearest) >= MIN_PEERS else []]


def _mean_day(days: np.ndarray) -> np.ndarray | None:
    """Mean kW, by the hour where readings are finer than that."""
    slots = days.shape[1]
    if slots < DAY_PARTS or not np.isfinite(days).any():
        return None
    kw = mean(days, axis=0) * slots / 24
    return mean(kw.reshape(24, -1)) if slots % 24 == 0 else kw


def _events_by_meter(
    meters: Meters, scores: pd.DataFrame, peers: Peers
) -> dict[str, dict[str, list[str]]]:
    """The meters' own logs, the dates in their accounts, and their last inspections."""
    dates = meters.attributes.reindex(columns=list(DATED_ATTRIBUTES))
    dates = dates.rename(columns=DATED_ATTRIBUTES).astype("str")
    dates = dates.apply(pd.to_datetime, format="%Y-%m-%d", errors="coerce")
    dates = dates.assign(meter_id=meters.ids, inspection=scores["inspected_on"].to_numpy())
    dated = dates.melt("meter_id", var_name="event", value_name="timestamp").dropna()
    logged = meters.events["event"].astype("str")
    logged = logged.mask(is_outage(meters, peers.power_losses), "outage")
    events = pd.concat([meters.events.assign(event=logged), dated])
    events["timestamp"] = events["timestamp"].to_numpy("M8[D]").astype(str)
    found: dict[str, dict[str, list[str]]] = {name: {} for name in meters.ids}
    rows = events[["meter_id", "timestamp", "event"]].astype("str").drop_duplicates()
    for name, day, event in sorted(rows.itertuples(index=False)):
        found[name].setdefault(event.replace("_", " "), []).append(day)
    return found


def _with_hidden_energy(own: np.ndarray, start: int, hidden_kwh: float) -> np.ndarray:
    """What a transformer's balance says was used: a loss that follows the meter's readings."""
    weights = own[start:].clip(0) + 1e-6
    return np.concatenate([own[:start], own[start:] + hidden_kwh * weights / np.nansum(weights)])


def _case(
    readings: Readings,
    row: int,
    own: np.ndarray,
    expected: np.ndarray,
    start: int,
    events: dict[str, list[str]],
) -> Case:
    meters, spans = readings.meters, spans_of(readings.meters)
    first_read, end = int(np.isfinite(own).argmax()), int(reading_ends(own[None])[0])
    start = min(start, end - 1)
    first = max(first_read, start - max(3 * spans.usual, end - start))
    step = 1 if end - first <= MAX_POINTS or meters.is_monthly else 7
    step *= -(-(end - first) // (step * MAX_POINTS))
    first += (end - first) % step

    def points(series: np.ndarray) -> np.ndarray:
        return mean(series[..., first:end].reshape(*series.shape[:-1], (end - first) // step, step))

    before = slice(max(start - 2 * spans.usual, 0), start if start > first_read else end)
    peers = points(_nearest_peers(readings, row, own, before))
    unknown = np.full((end - first) // step, np.nan)
    low, high = quantiles(peers.T, 0.25, 0.75) if len(peers) else (unknown, unknown)
    days, dates = meters.kwh[row].reshape(-1, meters.slots_per_day), meters.dates[first:end:step]
    is_estimated = meters.estimate_mask()[row].reshape(days.shape).any(axis=1)
    is_compared = np.isfinite(own + expected) & (np.arange(len(own)) >= start)
    shown = {name: [day for day in on if day >= str(dates[0])] for name, on in events.items()}
    return Case(
        dates=dates,
        periods_per_point=step,
        recorded=points(own),
        is_estimated=points(is_estimated) > 0,
        expected=points(expected),
        recorded_kwh=float(own[is_compared].sum()),
        expected_kwh=float(expected[is_compared].sum()),
        peer_count=len(peers),
        peer_low=low,
        peer_high=high,
        day_before=_mean_day(days[max(start - spans.usual, 0) : start]),
        day_after=_mean_day(days[start : start + spans.usual]),
        events={name: on for name, on in shown.items() if on},
    )


def make_cases(
    model: Lookout, population: Population, readings: Readings, scores: pd.DataFrame
) -> dict[str, Case]:
    """The case of each meter in `readings`, by id. `scores` has a row for each of them."""
    meters, cases = readings.meters, {}
    if not len(meters):
        return {}
    scores = scores.set_index("meter_id").loc[meters.ids]
    recorded = totals_kwh(meters.by_day)
    expected = model.expected_kwh(meters, population.peers, suspects=meters.ids)
    starts = np.searchsorted(meters.dates, scores["start_date"].to_numpy("M8[D]")).tolist()
    hidden_kwh = (scores["missing_kwh"] + scores["settled_kwh"]).to_numpy()
    for row in np.flatnonzero(scores["is_from_balance"]).tolist():
        expected[row] = _with_hidden_energy(recorded[row], starts[row], hidden_kwh[row])
    for row, (name, events) in enumerate(
        _events_by_meter(meters, scores, population.peers).items()
    ):
        cases[name] = _case(readings, row, recorded[row], expected[row], starts[row], events)
    return cases
