"""Examples from labelled meters: one row for each meter, which ends at its inspection."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import Meters

WEEK = 7


class Examples(NamedTuple):
    """One dataset's examples. Both arrays are float32 kWh, examples by readings."""

    frame: pd.DataFrame
    filled: np.ndarray
    """With the short gaps filled."""
    read: np.ndarray
    """With NaN wherever nothing was read."""


def twin_groups(kwh: np.ndarray) -> np.ndarray:
    """A number for each row, which it shares only with its twins: the rows that are identical."""
    # Gaps and zeros each have several bit patterns.
    digests = (hashlib.sha256(np.where(np.isnan(row), np.nan, row + 0).data) for row in kwh)
    return np.frombuffer(b"".join(digest.digest()[:8] for digest in digests), "<i8")


def longest_history(meters: Meters) -> int:
    """The most intervals that any meter has between its first reading and its inspection."""
    if np.isnat(meters.inspected_on).all():
        return meters.kwh.shape[1]
    is_read = np.isfinite(meters.kwh)
    lengths = meters.columns_before(meters.inspected_on) - is_read.argmax(axis=1)
    return int(lengths[is_read.any(axis=1)].max(initial=0))


def weekday_of_first_column(meters: Meters, length: int) -> int | None:
    """For daily readings, the weekday on which the last `length` begin. Monday is 0."""
    if meters.is_monthly or meters.slots_per_day > 1:
        return None
    return meters.dates[-length].tolist().weekday()


def last_readings(
    meters: Meters, kwh: np.ndarray, length: int, first_weekday: int | None
) -> np.ndarray:
    """Of `kwh`, which is shaped as the meters' own, the `length` columns before each inspection.

    The row of a meter without a dated inspection ends with the calendar. Where the calendar is
    long enough, it ends up to six days sooner, so that it begins on `first_weekday`.
    """
    ends = meters.columns_before(meters.inspected_on)
    own_weekday = weekday_of_first_column(meters, length)
    if first_weekday is not None and own_weekday is not None:
        days_late = (own_weekday - first_weekday) % WEEK
        if length + days_late <= kwh.shape[1]:
            ends = ends - days_late * np.isnat(meters.inspected_on)
    padded = np.pad(kwh, ((0, 0), (length, 0)), constant_values=np.nan)
    windows = np.lib.stride_tricks.sliding_window_view(padded, length, axis=1)
    return windows[np.arange(len(kwh)), ends]


def with_labels(meters: Meters, filled: np.ndarray) -> tuple[Meters, np.ndarray]:
    """Only the meters that have a label, and their rows of `filled`."""
    is_labelled = ~np.isnan(meters.labels)
    if not is_labelled.any():
        raise EtdError("No meter has a label. Name the labels, or give the experiment `attacks`.")
    return meters.take(is_labelled), filled[is_labelled]


def meter_examples(
    meters: Meters, filled: np.ndarray, length: int, first_weekday: int | None
) -> Examples:
    """An example of `length` readings for each of these labelled meters."""
    read = last_readings(meters, meters.kwh, length, first_weekday)
    frame = pd.DataFrame(
        {
            "meter_id": meters.ids,
            "twin_group": twin_groups(read),
            "date": meters.inspected_on,
            "label": meters.labels.astype(np.int8),
            "attack": "",
            "repeat": 0,
            "is_for_train": True,
            "is_for_validation": True,
            "is_for_test": True,
            "is_dormant": False,
        }
    )
    return Examples(frame, last_readings(meters, filled, length, first_weekday), read)


def locate(meters: Meters, examples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The meter and the date of each example of a day, as positions in `meters.by_day`."""
    days = np.searchsorted(meters.dates, examples["date"].to_numpy("M8[D]"))
    return meters.rows_of(examples), days
