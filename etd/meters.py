"""Meters by time: the array that every later step computes on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

DAY = np.timedelta64(1, "D")
MONTH = np.timedelta64(1, "M")


def count_and_unit(interval: np.timedelta64) -> tuple[int, str]:
    """For JSON: the arguments that make the interval again."""
    return int(interval.astype(int)), np.datetime_data(interval.dtype)[0]


@dataclass(frozen=True, eq=False)
class Meters:
    """Energy per interval on one unbroken local-clock calendar, a row for each meter.

    Sub-daily calendars start at midnight and hold whole days. NaN is a gap; zero is a reading.
    """

    ids: np.ndarray
    """Text ids (object dtype), sorted and unique."""
    start: np.datetime64
    """When the first column's interval starts; in months for monthly data."""
    interval: np.timedelta64
    """A divisor of a day, DAY or MONTH."""
    kwh: np.ndarray
    """float32, meters by intervals."""
    labels: np.ndarray
    """float32: 1 theft, 0 honest, NaN unknown."""
    attributes: pd.DataFrame
    """A row for each meter, in order; each column is text or numeric."""
    inspected_on: np.ndarray
    """datetime64[D]: the day that the label was found, or NaT. No later reading informs it."""

    @classmethod
    def from_array(
        cls,
        ids: np.ndarray,
        start: np.datetime64,
        interval: np.timedelta64,
        kwh: np.ndarray,
        labels: np.ndarray | None = None,
        attributes: pd.DataFrame | None = None,
        inspected_on: np.ndarray | None = None,
    ) -> Self:
        """Meters sorted by id, with whatever is not given marked unknown."""
        count = len(ids)
        unsorted = cls(
            np.asarray(ids, dtype=object),
            start,
            interval,
            np.asarray(kwh, dtype=np.float32),
            np.asarray(np.full(count, np.nan) if labels is None else labels, dtype=np.float32),
            pd.DataFrame(index=range(count)) if attributes is None else attributes,
            np.asarray(np.full(count, "NaT") if inspected_on is None else inspected_on, "M8[D]"),
        )
        is_sorted = (unsorted.ids[:-1] <= unsorted.ids[1:]).all()
        return unsorted.take(slice(None) if is_sorted else np.argsort(unsorted.ids))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_monthly(self) -> bool:
        return np.datetime_data(self.interval.dtype)[0] == "M"

    @property
    def slots_per_day(self) -> int:
        """Columns in a day; 1 for daily and monthly data."""
        return 1 if self.is_monthly else int(DAY // self.interval)

    @property
    def timestamps(self) -> np.ndarray:
        return (self.start + np.arange(self.kwh.shape[1]) * self.interval).astype("M8[s]")

    @property
    def dates(self) -> np.ndarray:
        """Each day, or each month's first day."""
        return self.timestamps[:: self.slots_per_day].astype("M8[D]")

    @property
    def by_day(self) -> np.ndarray:
        """`kwh` as meters by dates by slots."""
        return self.kwh.reshape(len(self), len(self.dates), self.slots_per_day)

    def columns_before(self, dates: np.ndarray) -> np.ndarray:
        """For each date, how many intervals had ended when that day began: all of them for NaT."""
        ends = self.start + np.arange(1, self.kwh.shape[1] + 1) * self.interval
        return np.searchsorted(ends.astype("M8[s]"), dates.astype("M8[s]"), "right")

    def before(self, dates: np.ndarray) -> Self:
        """Without each meter's readings from its date, or that date's month, on."""
        is_later = np.arange(self.kwh.shape[1]) >= self.columns_before(dates)[:, None]
        return replace(self, kwh=np.where(is_later, np.float32("nan"), self.kwh))

    def take(self, rows: np.ndarray | slice) -> Self:
        """Some of the meters, chosen by mask, slice or ascending positions."""
        return replace(
            self,
            ids=self.ids[rows],
            kwh=self.kwh[rows],
            labels=self.labels[rows],
            attributes=self.attributes.iloc[rows].reset_index(drop=True),
            inspected_on=self.inspected_on[rows],
        )
