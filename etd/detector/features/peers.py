"""What all the meters did on each date, as counts that add up the same in any order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from etd.detector.evidence.outages import power_loss_keys
from etd.detector.features.totals import IDLE_KWH, log_kwh, totals_kwh
from etd.meters import Meters
from etd.windows import RunningMeans, median, ratio
from etd.workers import blocks

MIN_PEERS = 5
AMPLE_PEERS = 30
BLACKOUT_SHARE = 0.3
"""More than the share of thieves that etd is made for, so they cannot pass for a blackout."""
BINS = 200
LEVEL_RANGE = (-2.4, 13.6)
CHANGE_RANGE = (-2.5, 2.5)


def _bin(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """Each value's bin; gaps go in one more, after the last."""
    scaled = np.clip((values - limits[0]) * (BINS / (limits[1] - limits[0])), 0, BINS - 1)
    return np.where(np.isnan(values), BINS, scaled).astype(np.intp)


def _count(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    dates = values.shape[1]
    cells = _bin(values, limits) + np.arange(dates) * (BINS + 1)
    return np.bincount(cells.ravel(), minlength=dates * (BINS + 1)).reshape(dates, -1)[:, :BINS]


@dataclass(frozen=True)
class Peers:
    """The meters that are scored together.

    `levels` and `changes` are histograms, dates by bins, of log use and of its change from each
    meter's own past. `readings` and `zeros` count the meters in each slot, as dates by slots.
    """

    levels: np.ndarray
    changes: np.ndarray
    readings: np.ndarray
    zeros: np.ndarray
    meter_count: int
    memory: int
    power_losses: np.ndarray
    """Where and when the meters lost power, as the sorted keys that `is_outage` takes."""

    @classmethod
    def of(cls, chunks: Iterable[Meters]) -> Self:
        """Count chunks that share one calendar."""
        levels = changes = np.zeros((1, BINS), dtype=int)
        power_losses, meter_count = [], 0
        readings = zeros = np.zeros((1, 1), dtype=int)
        for meters in chunks:
            power_losses.append(power_loss_keys(meters))
            meter_count += len(meters)
            memory = 12 if meters.is_monthly else 182
            for rows in blocks(len(meters), meters.kwh.shape[1]):
                kwh = meters.by_day[rows]
                readings = readings + np.isfinite(kwh).sum(axis=0)
                zeros = zeros + (kwh == 0).sum(axis=0)
                totals = totals_kwh(kwh)
                level = log_kwh(totals)
                active = np.where(totals > IDLE_KWH, level, np.nan)
                usual, _ = RunningMeans(active).between(-memory, 0)
                levels = levels + _count(level, LEVEL_RANGE)
                changes = changes + _count(active - usual, CHANGE_RANGE)
        return cls(
            levels=levels,
            changes=changes,
            readings=readings,
            zeros=zeros,
            meter_count=meter_count,
            memory=memory,
            power_losses=np.sort(np.concatenate(power_losses)),
        )

    @cached_property
    def is_blackout(self) -> np.ndarray:
        """Dates by slots: where far more meters read zero than usually do at that time of day."""
        share = ratio(self.zeros, self.readings)
        return (self.zeros >= MIN_PEERS) & (share - median(share.T) > BLACKOUT_SHARE)

    @cached_property
    def count(self) -> np.ndarray:
        """How many meters stand behind each date's `trend`, up to AMPLE_PEERS."""
        count = np.minimum(self.changes.sum(axis=1), AMPLE_PEERS)
        return np.where(count < MIN_PEERS, 0, count).astype(np.float32)

    @cached_property
    def trend(self) -> np.ndarray:
        """The log use that meters share (weather, holidays); level where too few were seen.

        It rests on the middle half of the changes, so neither thieves nor newcomers move it much.
        """
        share = self.changes.cumsum(axis=1) / np.maximum(self.changes.sum(axis=1), 1)[:, None]
        weights = 2 * np.diff(share.clip(0.25, 0.75), prepend=0.25)
        edges = np.linspace(*CHANGE_RANGE, BINS + 1)
        change = (weights * (edges[1:] + edges[:-1]) / 2).sum(axis=1)
        trend = np.zeros(len(change), dtype=np.float32)
        for date in range(1, len(trend)):
            usual = trend[max(date - self.memory, 0) : date].mean()
            trend[date] = usual + change[date] if self.count[date] else trend[date - 1]
        return trend

    @property
    def level_shares(self) -> np.ndarray:
        """The distribution of use over all dates."""
        return self.levels.sum(axis=0) / max(self.levels.sum(), 1)

    def standing(self, totals: np.ndarray, usual_shares: np.ndarray) -> np.ndarray:
        """The share of peers that used less on each date. `usual_shares` steadies a small group."""
        counts = np.pad(self.levels + AMPLE_PEERS * usual_shares, [(0, 0), (0, 1)])
        below = ratio(counts.cumsum(axis=1) - counts / 2, counts.sum(axis=1, keepdims=True))
        below[:, BINS] = np.nan
        bins = _bin(log_kwh(totals), LEVEL_RANGE)
        return below.astype(np.float32)[np.arange(totals.shape[1]), bins]
