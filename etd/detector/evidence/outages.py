"""Telling a power cut, which neighbours share, from a loss of power at one meter alone."""

import numpy as np
import pandas as pd

from etd.detector.features.attributes import as_text
from etd.meters import Meters

AREA_COLUMNS = ("transformer", "feeder", "area", "zone")
"""The first of these attributes says who a meter's neighbours are. Without one, everybody is."""
TOGETHER_SECONDS = 600
MIN_SHARING = 3
TIME_BITS = 36


def _keys(meters: Meters, losses: pd.DataFrame) -> np.ndarray:
    """A number for each loss, with its area in the high bits and its second in the low ones."""
    names = [name for name in AREA_COLUMNS if name in meters.attributes]
    areas = as_text(meters.attributes[names[0]]) if names else pd.Series([""] * len(meters))
    hashes = pd.util.hash_array(areas.to_numpy(object)[meters.rows_of(losses)])
    seconds = losses["timestamp"].to_numpy("M8[s]").astype(np.int64)
    return ((hashes >> np.uint64(TIME_BITS + 2)).astype(np.int64) << TIME_BITS) + seconds


def power_loss_keys(meters: Meters) -> np.ndarray:
    """Where and when these meters lost power. Join and sort the chunks' keys for `is_outage`."""
    losses = meters.events[meters.events["event"] == "power_loss"]
    if losses.empty:
        return np.zeros(0, dtype=np.int64)
    # One meter that flickers must not pass for several.
    pause = losses.groupby("meter_id", observed=True)["timestamp"].diff().dt.total_seconds()
    return _keys(meters, losses[~(pause <= 2 * TOGETHER_SECONDS)])


def is_outage(meters: Meters, every_loss: np.ndarray) -> np.ndarray:
    """For each of the meters' events: is it an outage, or a loss of power that others shared?"""
    events, keys = meters.events, _keys(meters, meters.events)
    sharing = np.searchsorted(every_loss, keys + TOGETHER_SECONDS, "right") - np.searchsorted(
        every_loss, keys - TOGETHER_SECONDS
    )
    is_shared = (events["event"] == "power_loss") & (sharing >= MIN_SHARING)
    return (is_shared | (events["event"] == "outage")).to_numpy()
