"""Meters by time: the array that every later step computes on, and what else is known of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from etd.errors import EtdError
from etd.intervals import DAY, MONTH, Calendar, as_seconds, interval_name, is_well_seen

__all__ = ["DAY", "MONTH", "Meters", "count_and_unit", "is_among"]

TIME_COLUMN_OF_TABLE = {"facts": "date", "events": "timestamp", "inspections": "date"}
"""The long tables of `Meters`, and the column that dates each one's rows."""


def is_among(ids: Collection[str], others: Collection[str]) -> np.ndarray:
    """Which `ids` are among the `others`. With text, pandas's `isin` loops over them in Python."""
    named, known = (pa.array(each).cast(pa.large_string()) for each in (ids, others))
    return np.array(pc.is_in(named, known))


def count_and_unit(interval: np.timedelta64) -> tuple[int, str]:
    """For JSON: the arguments that make the interval again."""
    return int(interval.astype(int)), np.datetime_data(interval.dtype)[0]


def _empty_table(**dtypes: str) -> pd.DataFrame:
    columns = {"meter_id": "str", **dtypes}
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in columns.items()})


def _stack_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)] or tables[:1]
    return pd.concat(filled, ignore_index=True)


@dataclass(frozen=True, eq=False)
class Meters:
    """Energy per interval on one unbroken local-clock calendar, a row for each meter.

    Sub-daily calendars start at midnight and hold whole days. NaN is a gap; zero is a reading.

    `facts`, `events` and `inspections` are long tables: any number of rows for each meter, named
    by `meter_id`. A meter's rows lie together, oldest first. Times are datetime64[s] on the local
    clock, and a column of text may be categorical.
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
    """float32: 1 theft, 0 honest, NaN unknown. Of several inspections, see `with_inspections`."""
    attributes: pd.DataFrame
    """A row for each meter, in order; each column is text or numeric."""
    inspected_on: np.ndarray
    """datetime64[D]: the day that the label was found, or NaT. No later reading informs it."""
    is_estimated: np.ndarray | None = None
    """Where `kwh` holds an estimate rather than a measurement (bool), or None if nowhere."""
    facts: pd.DataFrame = field(default_factory=lambda: _empty_table(date="M8[s]"))
    """`meter_id`, `date`, and the columns that vary between a meter's bills or readings.

    There is a row for each bill, or for each day of finer readings. docs/formats.md lists the
    columns that etd names itself, such as `exported_kwh`.
    """
    events: pd.DataFrame = field(
        default_factory=lambda: _empty_table(timestamp="M8[s]", event="str")
    )
    """`meter_id`, `timestamp` and `event`: the meters' own logs, such as `cover_open`."""
    inspections: pd.DataFrame = field(
        default_factory=lambda: _empty_table(date="M8[s]", label="float32")
    )
    """`meter_id`, `date` and `label` (1 or 0) of every inspection with a date and a result."""
    timezone: str | None = None
    """The zone of the local clock, if it is known. It tells which days are 23 hours long."""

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
        meters = cls(
            ids=np.asarray(ids, dtype=object),
            start=start,
            interval=interval,
            kwh=np.asarray(kwh, dtype=np.float32),
            labels=np.asarray(np.full(count, np.nan) if labels is None else labels, np.float32),
            attributes=pd.DataFrame(index=range(count)) if attributes is None else attributes,
            inspected_on=np.asarray(
                np.full(count, "NaT") if inspected_on is None else inspected_on, "M8[D]"
            ),
        )
        is_sorted = (meters.ids[:-1] <= meters.ids[1:]).all()
        meters = meters.take(slice(None) if is_sorted else np.argsort(meters.ids))
        if inspected_on is None:
            return meters
        visits = {"meter_id": meters.ids, "date": meters.inspected_on, "label": meters.labels}
        return replace(meters, inspections=pd.DataFrame(visits).dropna(ignore_index=True))

    @classmethod
    def concat(cls, chunks: Sequence[Self]) -> Self:
        """Chunks of different meters on one calendar, one below the other."""
        is_estimated = None
        if any(chunk.is_estimated is not None for chunk in chunks):
            is_estimated = np.concatenate([chunk.estimate_mask() for chunk in chunks])
        return replace(
            chunks[0],
            ids=np.concatenate([chunk.ids for chunk in chunks]),
            kwh=np.concatenate([chunk.kwh for chunk in chunks]),
            labels=np.concatenate([chunk.labels for chunk in chunks]),
            attributes=pd.concat([chunk.attributes for chunk in chunks], ignore_index=True),
            inspected_on=np.concatenate([chunk.inspected_on for chunk in chunks]),
            is_estimated=is_estimated,
            **{
                name: _stack_tables([getattr(chunk, name) for chunk in chunks])
                for name in TIME_COLUMN_OF_TABLE
            },
        )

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

    def estimate_mask(self) -> np.ndarray:
        """`is_estimated` as an array, even where nothing is estimated."""
        return np.zeros(self.kwh.shape, bool) if self.is_estimated is None else self.is_estimated

    def measured(self) -> Self:
        """The same meters with a gap in the place of every estimate."""
        if self.is_estimated is None:
            return self
        return replace(self, kwh=np.where(self.is_estimated, np.float32("nan"), self.kwh))

    def rows_of(self, table: pd.DataFrame) -> np.ndarray:
        """For each row of a long table, the position of its meter in `ids`, or -1."""
        codes, named = pd.factorize(table["meter_id"])
        return pd.Index(self.ids).get_indexer(np.asarray(named, object))[codes]

    def take(self, rows: np.ndarray | slice) -> Self:
        """Some of the meters, chosen by mask, slice or positions, with their tables."""
        ids = self.ids[rows]
        return replace(
            self,
            ids=ids,
            kwh=self.kwh[rows],
            labels=self.labels[rows],
            attributes=self.attributes.iloc[rows].reset_index(drop=True),
            inspected_on=self.inspected_on[rows],
            is_estimated=None if self.is_estimated is None else self.is_estimated[rows],
            **{
                name: table[is_among(table["meter_id"], ids)].reset_index(drop=True)
                for name, table in self._filled_tables().items()
            },
        )

    def _filled_tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: getattr(self, name) for name in TIME_COLUMN_OF_TABLE}
        return {name: table for name, table in tables.items() if len(table)}

    def columns_before(self, dates: np.ndarray) -> np.ndarray:
        """For each date, how many intervals had ended when that day began: all of them for NaT."""
        ends = self.start + np.arange(1, self.kwh.shape[1] + 1) * self.interval
        return np.searchsorted(ends.astype("M8[s]"), dates.astype("M8[s]"), "right")

    def _billed_until(self, days: np.ndarray) -> np.ndarray:
        """Each meter's day, or the earlier one to which a bill from that day on reaches back."""
        if "days" not in self.facts or not self.is_monthly:
            return days
        rows, dates = self.rows_of(self.facts), self.facts["date"].to_numpy("M8[D]")
        is_later = (dates >= days[rows]) & self.facts["days"].notna().to_numpy()
        # A bill's date may be its last day, so its first is a day later than its length says.
        lengths = np.ceil(self.facts["days"].to_numpy()[is_later] - 1).astype("m8[D]")
        until = days.copy()
        np.minimum.at(until, rows[is_later], dates[is_later] - lengths)
        return until

    def before(self, dates: np.ndarray | np.datetime64) -> Self:
        """Only what was known when each meter's date began: the one cut at an inspection.

        `dates` is one date for all, or one for each meter; NaT cuts nothing. Readings, facts,
        events and inspections go from that day on, and monthly readings from that month on, with
        the months that a later bill covers. `labels` and `inspected_on` stay, because they are
        the answer to be predicted.
        """
        days = np.broadcast_to(np.asarray(dates, "M8[D]"), len(self))
        if np.isnat(days).all():
            return self
        is_later = (
            np.arange(self.kwh.shape[1]) >= self.columns_before(self._billed_until(days))[:, None]
        )
        tables = {}
        for name, table in self._filled_tables().items():
            is_cut = table[TIME_COLUMN_OF_TABLE[name]].to_numpy() >= days[self.rows_of(table)]
            tables[name] = table[~is_cut].reset_index(drop=True)
        cut = replace(
            self,
            kwh=np.where(is_later, np.float32("nan"), self.kwh),
            is_estimated=None if self.is_estimated is None else self.is_estimated & ~is_later,
            **tables,
        )
        return cut.with_latest_attributes(self.facts)

    def _latest(self, facts: pd.DataFrame, name: str) -> pd.Series:
        """Each meter's last value of a fact, of the type of the attribute with that name."""
        known = facts[["meter_id", name]].dropna().drop_duplicates("meter_id", keep="last")
        latest = pd.Series(known[name].to_numpy(object), self.rows_of(known), object)
        latest = latest.reindex(range(len(self))).set_axis(self.attributes.index)
        is_numeric = pd.api.types.is_numeric_dtype(self.attributes[name])
        return pd.to_numeric(latest, "coerce") if is_numeric else latest.astype("str")

    def with_latest_attributes(self, all_facts: pd.DataFrame) -> Self:
        """Give each attribute that is also a dated fact its meter's latest value in `facts`.

        `all_facts` are the facts before any cut. In this way a tariff that was changed after an
        inspection cannot give its result away.
        """
        attributes = self.attributes
        for name in attributes.columns.intersection(self.facts.columns):
            given, last = attributes[name], self._latest(all_facts, name)
            # A customer table may use the same name for something else.
            if not (given.notna() & last.notna() & (given != last)).any():
                latest = given.where(last.isna(), self._latest(self.facts, name))
                attributes = attributes.assign(**{name: latest})
        return replace(self, attributes=attributes)

    def with_inspections(self, inspections: pd.DataFrame) -> Self:
        """The meters with these inspections in the place of their own, and labelled by them.

        A meter's label is its latest theft, or else its latest clean visit: the readings before a
        clean recheck still hold the theft. A meter with no inspection keeps a label that has no
        date. Rows of other meters, and rows without a date or a result, are left out.
        """
        table = inspections[["meter_id", "date", "label"]].dropna()
        table = table.astype({"meter_id": "str", "date": "M8[s]", "label": "float32"})
        table = table[is_among(table["meter_id"], self.ids)].drop_duplicates()
        deciding = table.sort_values(["label", "date"]).drop_duplicates("meter_id", keep="last")
        labels = np.where(np.isnat(self.inspected_on), self.labels, np.float32("nan"))
        inspected_on = np.full(len(self), "NaT", "M8[D]")
        rows = self.rows_of(deciding)
        labels[rows], inspected_on[rows] = deciding["label"], deciding["date"].to_numpy("M8[D]")
        table = table.sort_values(["meter_id", "date", "label"], ignore_index=True)
        return replace(self, labels=labels, inspected_on=inspected_on, inspections=table)

    def to_interval(self, interval: np.timedelta64 | str) -> Self:
        """The meters at a longer interval, such as "1d": the mean power seen, times the interval.

        An interval that is mostly unseen is a gap, and one that is mostly estimated is an estimate.
        """
        own, coarse = Calendar(as_seconds(self.interval)), Calendar(as_seconds(interval))
        if coarse == own:
            return self
        if not coarse.is_made_of(own):
            raise EtdError(
                f"The meters have a reading every {interval_name(own.interval_s)}, so they cannot "
                f"give one every {interval_name(coarse.interval_s)}."
            )
        starts_s = self.timestamps.view(np.int64)
        index, firsts = np.unique(coarse.index(starts_s), return_index=True)

        def add_up(values: np.ndarray, dtype: type) -> np.ndarray:
            return np.add.reduceat(values, firsts, axis=1, dtype=dtype)

        is_read = ~np.isnan(self.kwh)
        read, length_s = add_up(is_read, np.int32), coarse.length_s(index, self.timezone)
        seen = np.minimum(read * own.interval_s / np.maximum(length_s, 1), 1)
        kwh = add_up(np.where(is_read, self.kwh, 0), np.float64)
        kwh /= np.where(is_well_seen(seen, length_s), seen, np.nan)
        is_estimated = None
        if self.is_estimated is not None:
            is_estimated = 2 * add_up(self.is_estimated, np.int32) > read
        return replace(
            self,
            start=self.start.astype("M8[M]") if coarse.is_monthly else self.start,
            interval=coarse.interval,
            kwh=kwh.astype(np.float32),
            is_estimated=is_estimated,
        )
