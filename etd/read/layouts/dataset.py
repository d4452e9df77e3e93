"""etd's own parquet: a row for each meter and interval, and in its footer what rows cannot hold."""

import base64
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etd.errors import refuse_newer
from etd.intervals import Calendar, interval_name, interval_seconds
from etd.read.arrays import text_array, to_arrow, to_numpy
from etd.read.cells.times import check_years
from etd.read.collect.roster import Census
from etd.read.energy.grid import Intervals
from etd.read.files.containers import BLOCK_CELLS, ParquetTable
from etd.read.files.sources import Source
from etd.read.files.table import Table
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.quality.account import Finding, Tally
from etd.read.readings import Batch, FactRows, Meaning, Readings, Understood, compact, constant

ORDER = 10
FORMAT_VERSION = 1
VERSION_KEY, CONTENTS_KEY = b"etd.format_version", b"etd.contents"
MAX_CONTENTS_BYTES = 2 << 30
SCHEMA = pa.schema(
    {
        "meter_id": pa.dictionary(pa.int32(), pa.string()),
        "timestamp": pa.timestamp("ms"),
        "kwh": pa.float64(),
        "seen": pa.float64(),
        "rows": pa.int32(),
    }
)
_MEANING = Meaning("kwh", is_dataset=True)


class DatasetWriter:
    def __init__(self, path: Path, census: Census, calendar: Calendar) -> None:
        self._census, self._calendar, self._rows = census, calendar, 0
        # Without Arrow's own schema in the file, readers see the ids as plain text.
        self.file = pq.ParquetWriter(
            path,
            SCHEMA,
            compression="zstd",
            use_dictionary=["meter_id"],
            column_encoding=dict.fromkeys(("timestamp", "rows"), "DELTA_BINARY_PACKED"),
            write_statistics=["meter_id"],
            store_schema=False,
            write_page_checksum=True,
        )

    def write(self, groups: Iterable[Intervals]) -> None:
        for cells in groups:
            first, last = cells.owner[0], cells.owner[-1]
            ids = text_array(self._census.ids[first : last + 1])
            columns = [
                pa.DictionaryArray.from_arrays(
                    to_arrow((cells.owner - first).astype(np.int32)), ids
                ),
                to_arrow((self._calendar.start_s(cells.index) * 1000).view("M8[ms]")),
                *map(to_arrow, (cells.kwh, cells.seen, cells.rows.astype(np.int32))),
            ]
            self.file.write_batch(pa.RecordBatch.from_arrays(columns, schema=SCHEMA))
            self._rows += len(cells)

    def write_footer(self, timezone: str | None, tally: Tally, files: list[dict[str, Any]]) -> None:
        facts = self._census.facts
        attributes = {name: attribute.texts() for name, attribute in facts.attributes.items()}
        contents = {
            "rows": self._rows,
            "interval": interval_name(self._calendar.interval_s),
            "timezone": timezone,
            "ids": self._census.ids,
            "meter_count": self._census.meter_count,
            "labels": np.nan_to_num(facts.labels, nan=-1).astype(int).tolist(),
            "inspection_days": facts.inspection_days.tolist(),
            "attributes": {name: [texts, at.tolist()] for name, (texts, at) in attributes.items()},
            "fates": dict(sorted(tally.fates.items())),
            "findings": [asdict(tally.findings[name]) for name in sorted(tally.findings)],
            "files": files,
        }
        packed = base64.b64encode(zlib.compress(json.dumps(contents).encode(), 1))
        self.file.add_key_value_metadata({VERSION_KEY: str(FORMAT_VERSION), CONTENTS_KEY: packed})


def _fact_batches(contents: dict[str, Any]) -> list[Batch]:
    ids, meters = contents["ids"], contents["meter_count"]
    attributes = {
        name: (texts, np.array(at, int)) for name, (texts, at) in contents["attributes"].items()
    }
    labels, days = np.array(contents["labels"]), np.array(contents["inspection_days"], int)
    findings = {found["name"]: Finding(**found) for found in contents["findings"]}
    facts = FactRows(np.arange(len(ids)), labels, days, attributes)
    tally = Tally(Counter(contents["fates"]), findings)
    return [Batch(ids[:meters], tally), Batch(ids, facts=facts, are_meters=False)]


def _uniform(column: np.ndarray) -> np.ndarray:
    return constant(column[0], len(column)) if (column == column[0]).all() else column


def _reading_batches(table: ParquetTable, calendar: Calendar) -> Iterator[Batch]:
    with table.open(read_dictionary=["meter_id"], page_checksum_verification=True) as file:
        for rows in file.iter_batches(BLOCK_CELLS // 2, use_threads=False):
            ids, stamps, kwh, seen_column, raw_rows = rows.columns
            stamp_s, value = to_numpy(stamps, np.int64) // 1000, to_numpy(kwh, np.float64)
            check_years(table, None, stamp_s)
            seen = compact(_uniform(to_numpy(seen_column, np.float64)))
            length_s = np.maximum(np.rint(seen * calendar.length_s(calendar.index(stamp_s))), 1)
            if not calendar.is_monthly:
                value = value * (length_s / calendar.interval_s)
            series, counts = to_numpy(ids.indices, np.int32), _uniform(to_numpy(raw_rows, np.int32))
            readings = Readings.of(series, stamp_s, value, length_s, counts, calendar.interval_s)
            yield Batch(ids.dictionary.to_pylist(), readings=[(_MEANING, readings)])


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    if not isinstance(table, ParquetTable) or VERSION_KEY not in table.metadata:
        return None
    try:
        refuse_newer(table.source, int(table.metadata[VERSION_KEY]), FORMAT_VERSION)
        packed = base64.b64decode(table.metadata[CONTENTS_KEY])
        contents = json.loads(zlib.decompressobj().decompress(packed, MAX_CONTENTS_BYTES))
        calendar, facts = Calendar(interval_seconds(contents["interval"])), _fact_batches(contents)
        is_whole = table.schema.names == SCHEMA.names and table.rows == contents["rows"]
    except (KeyError, TypeError, ValueError, zlib.error):
        is_whole = False
    if not is_whole:
        raise table.error("this etd dataset is damaged, or was changed. Ingest it again.")
    batches = (batch for some in (facts, _reading_batches(table, calendar)) for batch in some)
    return Understood(
        contents["files"], batches, bool(contents["meter_count"]), contents["timezone"], True
    )


def meter_ids(path: Path) -> list[str]:
    """From the footer alone."""
    understood = recognise(ParquetTable(Source(path)), DEFAULTS)
    return next(understood.batches).keys if understood else []
