"""Meters by time, a bounded number of cells at once."""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from etd.clock import DAY_S
from etd.intervals import MIN_SEEN, Calendar
from etd.meters import Meters
from etd.read.arrays import to_numpy
from etd.read.collect.roster import MeterIndex
from etd.read.collect.scratch import ScratchFile
from etd.read.collection import MeterGroup
from etd.read.dataset_file import fact_types, packed_facts
from etd.read.layouts.dataset import GroupPlace, StoredDataset, to_flags
from etd.read.quality.account import Quality
from etd.read.quality.findings import Summary
from etd.read.readings import NO_DAY, Columns, compact, constant
from etd.workers import in_parallel

CHUNK_CELLS = 20_000_000


@dataclass(frozen=True)
class _Cells(Columns):
    """A group's intervals, sorted by meter."""

    index: np.ndarray
    kwh: np.ndarray
    is_estimated: np.ndarray


@dataclass(frozen=True)
class SavedGroup:
    """The meters from `first` to just before `end`, and how to fetch their intervals and facts."""

    first: int
    end: int
    cells: Callable[[], _Cells] | None
    facts: Callable[[], pa.Table | None]
    fact_types: dict[str, str]
    facts_checksum: int


def _served_kwh(kwh: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A month's metered energy, scaled up to the whole month; or a gap if it is mostly unseen."""
    return np.where(seen >= MIN_SEEN, kwh / seen, np.nan)


def save_group(group: MeterGroup, calendar: Calendar, scratch: ScratchFile) -> SavedGroup:
    load_cells, packed = None, packed_facts(group.facts, None) if group.facts else None
    if cells := group.cells:
        kwh = _served_kwh(cells.kwh, cells.seen) if calendar.is_monthly else cells.kwh
        stored = scratch.put(
            _Cells(cells.index.astype(np.uint32), kwh.astype(np.float32), cells.estimated)
        )
        load_cells = partial(scratch.get, stored)
    offset, size = (scratch.write(packed), len(packed)) if packed else (0, 0)

    def load_facts() -> pa.Table | None:
        return pa.ipc.open_stream(scratch.read(offset, size)).read_all() if size else None

    types = fact_types(group.facts) if group.facts else {}
    return SavedGroup(
        group.first, group.end, load_cells, load_facts, types, zlib.crc32(packed or b"")
    )


def dataset_groups(stored: StoredDataset, summary: Summary) -> list[SavedGroup]:
    """The groups of a dataset, each of which is read only when it is asked for."""
    calendar, has_estimates = stored.calendar, "estimates" in summary.tally.findings
    columns = ["timestamp", "kwh", "seen"] if calendar.is_monthly else ["timestamp", "kwh"]

    def load_cells(place: GroupPlace) -> _Cells:
        wanted = [*columns, "is_estimated"] if has_estimates else columns
        with stored.table.open(page_checksum_verification=True) as file:
            table = file.read_row_group(place.row_group, wanted, use_threads=False)
        rows = {name: table[name].combine_chunks() for name in wanted}
        kwh = to_numpy(rows["kwh"], np.float64)
        if calendar.is_monthly:
            kwh = _served_kwh(kwh, to_numpy(rows["seen"], np.float64))
        is_estimated = (
            to_flags(rows["is_estimated"]) if has_estimates else constant(False, len(kwh))
        )
        return _Cells(calendar.index(stored.stamps_s(rows["timestamp"])), kwh, is_estimated)

    return [
        SavedGroup(
            place.first,
            place.end,
            cells=None if place.row_group is None else partial(load_cells, place),
            facts=partial(stored.facts, place),
            fact_types=stored.contents["fact_types"],
            facts_checksum=place.facts[2] if place.facts else 0,
        )
        for place in stored.groups
    ]


def _dates(days: np.ndarray) -> np.ndarray:
    return np.where(days == NO_DAY, np.datetime64("NaT", "D"), days.astype("M8[D]"))


class MeterSource:
    """All the meters of some files, in id order and on one calendar, served a few at a time."""

    def __init__(
        self, groups: list[SavedGroup], index: MeterIndex, summary: Summary, quality: Quality
    ) -> None:
        self.quality, self.interval = quality, summary.calendar.interval
        calendar, details = summary.calendar, index.details
        first, last = summary.served_ends or summary.ends
        per_day = max(1, DAY_S // calendar.interval_s)
        self._first = first // per_day * per_day
        self.columns = (last // per_day + 1) * per_day - self._first
        self._has_more = summary.ends != [first, last]
        """Whether some intervals lie outside the calendar."""
        start = np.datetime64(int(calendar.start_s(np.array(self._first))), "s")
        self.start = start.astype("M8[M]" if calendar.is_monthly else "M8[D]")
        self._groups, self._counts, self._summary = groups, summary.intervals_of_meter, summary
        # Two neighbouring chunks may share a group.
        self._load = lru_cache(maxsize=1)(lambda load: load())
        types = {name: kind for group in groups for name, kind in group.fact_types.items()}
        self._fact_types = {
            name: types[name] for name in sorted(types) if name not in ("meter", "date")
        }
        self._ids = np.array(index.ids[: index.meter_count], object)
        self._labels, self._record_ends = details.undated_labels, _dates(details.record_end_days)
        self._inspections, self._events = details.inspections, details.events
        self._event_names = np.array(list(details.event_names), object)
        attributes = {name: found.column() for name, found in details.attributes.items()}
        self._attributes = pd.DataFrame(attributes, index=range(len(index.ids)))

    def __len__(self) -> int:
        return len(self._ids)

    def fingerprint(self) -> str:
        """Tells these meters from others, and from corrected ones, without reading them."""
        summary, estimates = self._summary, self._summary.tally.findings.get("estimates")
        facts = [group.facts_checksum for group in self._groups if group.facts_checksum]
        calendar = str(self.start), str(self.interval), self.columns, self.quality.timezone
        readings = summary.checksum, round(summary.total_kwh, 3), estimates and int(estimates.count)
        digest = hashlib.sha256(str([calendar, readings, facts, [*self._event_names]]).encode())
        digest.update("\n".join([*self._ids, *self._attributes.columns]).encode())
        numbers = self._counts, self._labels, self._record_ends, self._inspections, self._events
        for array in (*numbers, pd.util.hash_pandas_object(self._attributes).to_numpy()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _readings(self, first: int, end: int) -> tuple[np.ndarray, np.ndarray | None]:
        kwh = np.full((end - first, self.columns), np.nan, np.float32)

        def fill(group: SavedGroup) -> np.ndarray:
            """Returns the places of the estimates."""
            low, high = max(first, group.first), min(end, group.end)
            skipped, counts = self._counts[group.first : low].sum(), self._counts[low:high]
            cells = self._load(group.cells).take(slice(skipped, skipped + counts.sum()))
            row_starts = np.arange(low - first, high - first) * self.columns - self._first
            places = np.repeat(row_starts, counts) + cells.index
            if self._has_more:
                is_inside = (cells.index >= self._first) & (
                    cells.index < self._first + self.columns
                )
                cells, places = cells.take(is_inside), places[is_inside]
            kwh.reshape(-1)[places] = cells.kwh
            if not compact(cells.is_estimated).any():
                return places[:0].copy()
            return places[cells.is_estimated & ~np.isnan(cells.kwh)]

        groups = [g for g in self._groups if g.cells and g.first < end and first < g.end]
        if not any(map(len, estimates := in_parallel(fill, groups))):
            return kwh, None
        is_estimated = np.zeros(kwh.shape, bool)
        is_estimated.reshape(-1)[np.concatenate(estimates)] = True
        return kwh, is_estimated

    def _facts(self, first: int, end: int) -> pd.DataFrame:
        columns = {"meter": "int32", "date": "timestamp[s]"} | self._fact_types
        tables = [pa.schema(columns.items()).empty_table()]
        for group in self._groups:
            if group.first < end and first < group.end and (table := group.facts()):
                low, high = np.searchsorted(table["meter"].to_numpy(), [first, end])
                tables.append(table.slice(low, high - low))
        joined = pa.concat_tables(tables, promote_options="default")
        facts = joined.to_pandas(strings_to_categorical=True, split_blocks=True)
        meter_ids = pd.Categorical.from_codes(facts.pop("meter") - first, self._ids[first:end])
        facts.insert(0, "meter_id", meter_ids)
        return facts

    def take(self, first: int, end: int) -> Meters:
        """The meters at these positions. Nothing is read of the groups that lie outside them."""
        end = min(end, len(self))
        kwh, is_estimated = self._readings(first, end)
        meters = Meters(
            ids=self._ids[first:end],
            start=self.start,
            interval=self.interval,
            kwh=kwh,
            labels=self._labels[first:end],
            attributes=self._attributes.iloc[first:end].reset_index(drop=True),
            inspected_on=np.full(end - first, "NaT", "M8[D]"),
            is_estimated=is_estimated,
            timezone=self.quality.timezone,
        )

        def own(rows: np.ndarray) -> np.ndarray:
            return rows[slice(*np.searchsorted(rows[:, 0], [first, end]))].T

        if (inspections := own(self._inspections)).size:
            owners, days, labels = inspections
            table = {"meter_id": self._ids[owners], "date": _dates(days), "label": labels}
            meters = meters.with_inspections(pd.DataFrame(table))
        if (events := own(self._events)).size:
            owners, seconds, codes = events
            table = {"meter_id": self._ids[owners], "timestamp": seconds.astype("M8[s]")}
            meters = replace(
                meters, events=pd.DataFrame(table | {"event": self._event_names[codes]})
            )
        if self._fact_types:
            facts = self._facts(first, end)
            meters = replace(meters, facts=facts).with_latest_attributes(facts)
        dates = np.where(np.isnan(meters.labels), self._record_ends[first:end], meters.inspected_on)
        return replace(meters, inspected_on=dates)

    def chunks(
        self, max_cells: int = CHUNK_CELLS, shard: tuple[int, int] = (0, 1)
    ) -> Iterator[Meters]:
        """Every meter once, in id order. A chunk has at least one meter.

        `shard` is a number from 0 and a count. It picks one of that many equal runs of meters.
        """
        size, (number, count) = max(1, max_cells // self.columns), shard
        end = len(self) * (number + 1) // count
        for first in range(len(self) * number // count, end, size):
            yield self.take(first, min(first + size, end))
