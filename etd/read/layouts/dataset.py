"""etd's own parquet: a row for each meter and interval, and in its footer what rows cannot hold.

Each row group is a group of whole meters. A group's dated facts are an Arrow stream that lies
between the row groups, where other parquet readers pass over it, and the footer gives its place.
"""

import base64
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from etd.clock import DAY_S, LAST_YEAR
from etd.errors import EtdError, refuse_newer
from etd.intervals import Calendar, interval_seconds
from etd.read.arrays import distinct, to_numpy
from etd.read.files.parquet_table import BLOCK_CELLS, ParquetTable
from etd.read.files.table import CellTable
from etd.read.layouts.meter_rows import MONTHS_BEFORE_LAYOUT
from etd.read.layouts.streams import SELF_DESCRIBING_OPTIONS
from etd.read.options import ReadOptions
from etd.read.readings import (
    Batch,
    DetailRows,
    FactRows,
    Meaning,
    ParsedTable,
    Readings,
    compact,
    constant,
)
from etd.read.tally import Finding, Tally

FORMAT_VERSION = 2
VERSION_KEY, CONTENTS_KEY = b"etd.format_version", b"etd.contents"
MAX_CONTENTS_BYTES = 2 << 30
SCHEMA = pa.schema(
    {
        "meter_id": pa.dictionary(pa.int32(), pa.string()),
        "timestamp": pa.timestamp("ms"),
        "kwh": pa.float64(),
        "seen": pa.float64(),
        "rows": pa.int32(),
        "is_estimated": pa.bool_(),
    }
)
_LAST_STAMP_S = (LAST_YEAR - 1969) * 366 * DAY_S
_MEANING = Meaning("kwh", is_dataset=True)
_COLUMN_OPTIONS = [f"--{role}-column" for role in ("id", "time", "value", "label")]


class GroupPlace(NamedTuple):
    """Where a group of meters lies in the file."""

    first: int
    end: int
    row_group: int | None
    facts: list[int] | None
    """The offset, size and CRC-32 of its dated facts."""


def stored_findings(listed: list[dict[str, Any]]) -> dict[str, Finding]:
    return {found["name"]: Finding(**found) for found in listed}


def _from_version_1(contents: dict[str, Any]) -> dict[str, Any]:
    """It had one label and one date for each meter, and did not record the options."""
    days = contents["inspection_days"]
    ends_record = any(file.get("layout") == MONTHS_BEFORE_LAYOUT for file in contents["files"])
    return contents | {
        "row_counts": contents["fates"],
        "used_options": [*_COLUMN_OPTIONS, "--unit", "--readings", "--stamps"],
        "visit_days": days,
        "record_end_days": days if ends_record else [],
        "inspections": [],
        "events": [],
        "event_names": [],
        "groups": [],
    }


def _uniform(column: np.ndarray) -> np.ndarray:
    return constant(column[0], len(column)) if (column == column[0]).all() else column


def to_flags(column: pa.Array) -> np.ndarray:
    return to_numpy(column.cast(pa.uint8()), np.uint8).view(bool)


@dataclass(frozen=True)
class StoredDataset:
    table: ParquetTable
    contents: dict[str, Any]

    @property
    def calendar(self) -> Calendar:
        return Calendar(interval_seconds(self.contents["interval"]))

    @property
    def groups(self) -> list[GroupPlace]:
        return [GroupPlace(*place) for place in self.contents["groups"]]

    def damaged(self) -> EtdError:
        return self.table.error("this etd dataset is damaged, or was changed. Ingest it again.")

    def stamps_s(self, timestamps: pa.Array) -> np.ndarray:
        stamp_s = to_numpy(timestamps, np.int64) // 1000
        if stamp_s.min() < 0 or stamp_s.max() > _LAST_STAMP_S:
            raise self.damaged()
        return stamp_s

    def facts(self, group: GroupPlace) -> pa.Table | None:
        if group.facts is None:
            return None
        offset, size, checksum = group.facts
        with self.table.file.open() as stream:
            stream.seek(offset)
            data = stream.read(size)
        if zlib.crc32(data) != checksum:
            raise self.damaged()
        return pa.ipc.open_stream(data).read_all()

    def detail_batches(self) -> list[Batch]:
        """The meters, and all that the footer says about them."""
        contents = self.contents
        ids, everyone = contents["ids"], np.arange(len(contents["ids"]))
        attributes = {
            name: (t, np.array(at, int)) for name, (t, at) in contents["attributes"].items()
        }
        inspections, events = (
            np.array(contents[k], int).reshape(-1, 3).T for k in ("inspections", "events")
        )
        end_days = np.array(contents["record_end_days"], int)
        details = [
            DetailRows(everyone, np.array(contents["labels"]), attributes=attributes),
            DetailRows(everyone, inspection_days=np.array(contents["visit_days"], int)),
            DetailRows(everyone[: len(end_days)], inspection_days=end_days, ends_record=True),
            DetailRows(inspections[0], labels=inspections[2], inspection_days=inspections[1]),
            DetailRows(events[0], event_s=events[1], events=(contents["event_names"], events[2])),
        ]
        are_meters = everyone < contents["meter_count"]
        return [
            Batch(ids, details=rows, are_meters=are_meters) for rows in details if len(rows.keys)
        ]

    def batches(self) -> Iterator[Batch]:
        """The rows as readings, to be joined with others or coarsened, and the dated facts."""
        calendar, timezone = self.calendar, self.contents["timezone"]
        with self.table.open(read_dictionary=["meter_id"], page_checksum_verification=True) as file:
            for rows in file.iter_batches(BLOCK_CELLS // 2, use_threads=False):
                stamp_s = self.stamps_s(rows["timestamp"])
                kwh = to_numpy(rows["kwh"], np.float64)
                seen = compact(_uniform(to_numpy(rows["seen"], np.float64)))
                whole_s = calendar.length_s(calendar.index(stamp_s), timezone)
                length_s = np.maximum(np.rint(seen * whole_s), 1)
                if not calendar.is_monthly:
                    kwh = kwh * (length_s / np.maximum(whole_s, 1))
                is_estimated = (
                    to_flags(rows["is_estimated"])
                    if "is_estimated" in rows.schema.names
                    else [False]
                )
                ids, series = distinct(rows["meter_id"])
                readings = Readings.of(
                    series,
                    stamp_s,
                    kwh,
                    length_s=length_s,
                    rows=compact(_uniform(to_numpy(rows["rows"], np.int32))),
                    step_s=calendar.interval_s,
                    read_type=compact(_uniform(np.asarray(is_estimated))),
                )
                yield Batch(ids, readings=[(_MEANING, readings)])
        for group in self.groups:
            if facts := self.facts(group):
                yield Batch(
                    self.contents["ids"][group.first : group.end],
                    facts=_fact_rows(facts, group),
                    are_meters=False,
                )


def _fact_rows(facts: pa.Table, group: GroupPlace) -> FactRows:
    arrays = {name: facts[name].combine_chunks() for name in facts.column_names}
    keys = to_numpy(arrays.pop("meter"), np.int32) - group.first
    days = to_numpy(arrays.pop("date"), np.int64) // DAY_S
    columns = {
        name: distinct(array) if pa.types.is_string(array.type) else to_numpy(array, np.float64)
        for name, array in arrays.items()
    }
    return FactRows(keys, days, columns)


def recognise(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    if not isinstance(table, ParquetTable) or VERSION_KEY not in table.metadata:
        return None
    try:
        version = int(table.metadata[VERSION_KEY])
        refuse_newer(table.file, version, FORMAT_VERSION)
        packed = base64.b64decode(table.metadata[CONTENTS_KEY])
        contents = json.loads(zlib.decompressobj().decompress(packed, MAX_CONTENTS_BYTES))
        stored = StoredDataset(table, _from_version_1(contents) if version == 1 else contents)
        contents, details = stored.contents, stored.detail_batches()
        tally = Tally(
            Counter(contents["row_counts"]),
            stored_findings(contents["findings"]),
            {*contents["used_options"], *SELF_DESCRIBING_OPTIONS},
        )
        columns = SCHEMA.names[:-1] if version == 1 else SCHEMA.names
        is_whole = (
            table.schema.names == columns and table.rows == contents["rows"] and stored.calendar
        )
    except (KeyError, TypeError, ValueError, zlib.error):
        is_whole = False
    if not is_whole:
        raise StoredDataset(table, {}).damaged()
    return ParsedTable(
        table.place(file=str(table.file)),
        contents["files"],
        iter(details),
        tally,
        has_readings=tally.rows_by_category.total() > 0,
        timezone=contents["timezone"],
        is_dataset=True,
        stored=stored,
    )
