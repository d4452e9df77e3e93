"""Readings that say nothing of a customer's use, and that would hide a thief or accuse a home."""

from dataclasses import replace

import numpy as np

from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.meters import Meters
from etd.windows import quantiles

SPIKE_FACTOR = 3
"""A period is a spike if it is this many times the meter's high periods."""
MAX_WOUND_BACK_PERIODS = 45
"""A register cannot plausibly be wound back by more than this many high periods at once."""


def _high_periods(totals: np.ndarray) -> np.ndarray:
    """Each meter's 95th percentile of size, without its two largest periods."""
    others = np.abs(totals)
    for _ in range(2):
        others[np.arange(len(others)), np.nan_to_num(others, nan=-np.inf).argmax(axis=1)] = np.nan
    return np.maximum(quantiles(others, 0.95)[0], IDLE_KWH)[:, None]


def is_glitch(totals: np.ndarray) -> np.ndarray:
    """Which periods, of meters by periods in kWh, are spikes or belong to one.

    A spike that follows zeros has caught up on them, and one beside a negative period has been
    corrected by it. Those periods are no truer than the spike.
    """
    high = _high_periods(totals)
    is_spike = totals > SPIKE_FACTOR * high
    is_wrong = is_spike | (totals < -MAX_WOUND_BACK_PERIODS * high)
    for row, period in zip(*is_spike.nonzero(), strict=True):
        earlier = totals[row, :period]
        is_unread = np.logical_and.accumulate(~(np.abs(earlier[::-1]) > 0))[::-1]
        is_wrong[row, :period] |= is_unread
        beside = slice(max(period - 1, 0), period + 3)
        is_wrong[row, beside] |= totals[row, beside] < 0
    return is_wrong


def without_blackouts(meters: Meters, peers: Peers) -> Meters:
    """A copy of the meters with gaps for estimates, and for zeros that their peers share."""
    by_day = meters.measured().by_day
    kwh = np.where(peers.is_blackout & (by_day == 0), np.float32("nan"), by_day)
    return replace(meters, kwh=kwh.reshape(meters.kwh.shape))


def without_glitches(meters: Meters, peers: Peers) -> Meters:
    """The meters with gaps for estimates, spikes, catch-up readings and shared blackouts."""
    kwh = without_blackouts(meters, peers).by_day
    kwh[is_glitch(totals_kwh(kwh))] = np.nan
    return replace(meters, kwh=kwh.reshape(meters.kwh.shape))
