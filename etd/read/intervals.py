"""Coarsening meters that are already in memory."""

from dataclasses import replace

import numpy as np

from etd.errors import EtdError
from etd.meters import DAY, MONTH, Meters
from etd.read.arrays import run_starts
from etd.read.energy.grid import Calendar, is_well_seen
from etd.read.options import DAY_S, MONTH_S, interval_name, interval_seconds


def as_timedelta(seconds: int) -> np.timedelta64:
    return (
        MONTH if seconds == MONTH_S else DAY if seconds == DAY_S else np.timedelta64(seconds, "s")
    )


def as_seconds(interval: np.timedelta64 | str) -> int:
    if isinstance(interval, str):
        return interval_seconds(interval)
    return int(interval.astype("m8[s]").astype(np.int64))


def to_interval(meters: Meters, interval: np.timedelta64 | str) -> Meters:
    """Mean power times the interval. One that is mostly unseen is a gap."""
    own_s, calendar = as_seconds(meters.interval), Calendar(as_seconds(interval))
    if calendar.interval_s == own_s:
        return meters
    if calendar.interval_s < own_s or (not calendar.is_monthly and calendar.interval_s % own_s):
        raise EtdError(
            f"The meters have a reading every {interval_name(own_s)}, so they cannot give one "
            f"every {interval_name(calendar.interval_s)}."
        )
    index = calendar.index(meters.timestamps.view(np.int64))
    starts, is_read = run_starts(index), ~np.isnan(meters.kwh)
    length_s = calendar.length_s(index[starts])
    seen = np.add.reduceat(is_read, starts, axis=1, dtype=np.int32) * own_s / length_s
    kwh = np.add.reduceat(np.where(is_read, meters.kwh, 0), starts, axis=1, dtype=np.float64)
    kwh /= np.where(is_well_seen(seen, length_s), seen, np.nan)
    start = meters.start.astype("M8[M]") if calendar.is_monthly else meters.start
    coarser = as_timedelta(calendar.interval_s)
    return replace(meters, start=start, interval=coarser, kwh=kwh.astype(np.float32))
