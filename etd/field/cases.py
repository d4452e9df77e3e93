"""The readings behind each visit: the meter, its own past carried forward, and similar meters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from etd.detector.batch import Population
from etd.detector.features.panel import DAY_PARTS, reading_ends, spans_of
from etd.detector.features.totals import IDLE_KWH, log_kwh, totals_kwh
from etd.detector.lookout import Lookout
from etd.meters import Meters
from etd.windows import mean, quantiles

PEER_POOL = 1000
PEERS = 20
MIN_PEERS = 5
MAX_POINTS = 130


@dataclass(frozen=True)
class Case:
    """kWh a day (a month, for monthly data) at each of `dates`; NaN where nothing was read."""

    dates: np.ndarray
    periods_per_point: int
    recorded: np.ndarray
    expected: np.ndarray
    peer_count: int
    peer_low: np.ndarray
    peer_high: np.ndarray
    day_before: np.ndarray | None
    """Mean kW through the day before the likely start; None without readings within the day."""
    day_after: np.ndarray | None


def _nearest_peers(own: np.ndarray, pool: np.ndarray, before: slice) -> np.ndarray:
    """The rows of the pool whose use was most like the meter's before the likely start."""
    distance = mean(np.abs(log_kwh(pool[:, before]) - log_kwh(own[before])))
    nearest = np.argsort(distance, kind="stable")[:PEERS]
    nearest = nearest[np.isfinite(distance[nearest])]
    return pool[nearest if len(nearest) >= MIN_PEERS else []]


def _mean_day(days: np.ndarray) -> np.ndarray | None:
    """Mean kW, by the hour where readings are finer than that."""
    slots = days.shape[1]
    if slots < DAY_PARTS or not np.isfinite(days).any():
        return None
    kw = mean(days, axis=0) * slots / 24
    return mean(kw.reshape(24, -1)) if slots % 24 == 0 else kw


def _case(meter: Meters, expected: np.ndarray, start_date: np.datetime64, pool: np.ndarray) -> Case:
    spans, days, dates = spans_of(meter), meter.by_day[0], meter.dates
    own = totals_kwh(meter.by_day)[0]
    first_read, end = int(np.isfinite(own).argmax()), int(reading_ends(own[None])[0])
    start = min(int(np.searchsorted(dates, start_date)), end - 1)
    first = max(first_read, start - max(3 * spans.usual, end - start))
    step = 1 if end - first <= MAX_POINTS or meter.is_monthly else 7
    step *= -(-(end - first) // (step * MAX_POINTS))
    first += (end - first) % step

    def points(series: np.ndarray) -> np.ndarray:
        return mean(series[..., first:end].reshape(*series.shape[:-1], (end - first) // step, step))

    has_past = start > first_read
    before = slice(max(start - 2 * spans.usual, 0), start) if has_past else slice(start, end)
    peers = points(_nearest_peers(own, pool, before))
    unknown = np.full((end - first) // step, np.nan)
    low, high = quantiles(peers.T, 0.25, 0.75) if len(peers) else (unknown, unknown)
    return Case(
        dates=dates[first:end:step],
        periods_per_point=step,
        recorded=points(own),
        expected=points(expected) if has_past else unknown,
        peer_count=len(peers),
        peer_low=low,
        peer_high=high,
        day_before=_mean_day(days[max(start - spans.usual, 0) : start]),
        day_after=_mean_day(days[start : start + spans.usual]),
    )


def _peer_ids(candidates: pd.DataFrame, visits: pd.DataFrame, seed: int) -> pd.Index:
    is_ordinary = (candidates["probability"] < 0.5) & (candidates["category"] == "")
    ids = candidates["meter_id"][is_ordinary].sort_values()
    ids = ids.sample(min(len(ids), PEER_POOL), random_state=np.random.default_rng(seed))
    return pd.Index(ids[~ids.isin(visits["meter_id"][visits["chosen_by"] == "gain"])])


def _each_meter(chunks: list[Meters]) -> Iterator[Meters]:
    for chunk in chunks:
        for row in range(len(chunk)):
            yield chunk.take(slice(row, row + 1))


def collect_cases(
    model: Lookout, population: Population, meters: pd.DataFrame, visits: pd.DataFrame, seed: int
) -> tuple[list[Case], pd.DataFrame]:
    """Each visit's case and attributes, in the list's order, from one more pass over the source."""
    if visits.empty:
        return [], pd.DataFrame()
    wanted, peer_ids = pd.Index(visits["meter_id"]), _peer_ids(meters, visits, seed)
    kept, expected, totals, pool_ids = [], [], [], []
    for chunk in population.chunks():
        peers = chunk.take(peer_ids.get_indexer(chunk.ids) >= 0)
        totals.append(totals_kwh(peers.by_day))
        pool_ids.append(peers.ids)
        if len(chosen := chunk.take(wanted.get_indexer(chunk.ids) >= 0)):
            kept.append(chosen)
            expected.append(model.expected_kwh(chosen, population.peers))
    pool, others = np.concatenate(totals), np.concatenate(pool_ids)
    is_active = mean(pool) > IDLE_KWH
    starts = dict(zip(wanted, visits["start_date"].to_numpy("M8[D]"), strict=True))
    cases = {}
    for meter, usual in zip(_each_meter(kept), np.concatenate(expected), strict=True):
        (name,) = meter.ids
        cases[name] = _case(meter, usual, starts[name], pool[is_active & (others != name)])
    attributes = pd.concat([chunk.attributes.set_axis(chunk.ids) for chunk in kept])
    return [cases[name] for name in wanted], attributes.loc[wanted].reset_index(drop=True)
