"""Writing etd's dataset, and serving its groups of meters where they lie.

etd/read/layouts/dataset.py describes the format, and reads a dataset as one input among others.
"""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etd.files import FileKind
from etd.intervals import Calendar, interval_name
from etd.read.arrays import text_array, to_arrow
from etd.read.collect.intake import Intake
from etd.read.collect.roster import MeterIndex
from etd.read.collection import MeterGroup
from etd.read.energy.grid import Intervals
from etd.read.layouts import dataset
from etd.read.layouts.dataset import CONTENTS_KEY, SCHEMA, VERSION_KEY, GroupPlace
from etd.read.quality.findings import Summary
from etd.read.readings import NO_DAY
from etd.read.tally import Tally


def _is_dataset(path: Path) -> bool:
    try:
        return VERSION_KEY in (pq.read_metadata(path).metadata or {})
    except pa.ArrowException:
        return False


DATASET = FileKind("a dataset", _is_dataset)


def packed_facts(facts: pa.Table, compression: str | None) -> pa.Buffer:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, facts.schema, options=options) as stream:
        stream.write_table(facts)
    return sink.getvalue()


def fact_types(facts: pa.Table) -> dict[str, str]:
    return {field.name: str(field.type) for field in facts.schema}


def _rows(cells: Intervals, ids: list[str], calendar: Calendar) -> pa.RecordBatch:
    first, last = cells.owner[0], cells.owner[-1]
    positions = to_arrow((cells.owner - first).astype(np.int32))
    columns = [
        pa.DictionaryArray.from_arrays(positions, text_array(ids[first : last + 1])),
        to_arrow((calendar.start_s(cells.index) * 1000).view("M8[ms]")),
        *map(to_arrow, (cells.kwh, cells.seen, cells.rows.astype(np.int32))),
        to_arrow(cells.estimated.astype(np.uint8)).cast(pa.bool_()),
    ]
    return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)


def _listed(tally: Tally) -> list[dict[str, Any]]:
    return [asdict(tally.findings[name]) for name in sorted(tally.findings)]


class DatasetWriter:
    """Use it in a `with` block: `write` the groups, and then `write_footer`."""

    def __init__(self, path: Path, index: MeterIndex, summary: Summary) -> None:
        self._index, self._summary = index, summary
        self._places: list[GroupPlace] = []
        self._fact_types: dict[str, str] = {}
        self._sink = pa.OSFile(str(path), "wb")
        # Without Arrow's own schema in the file, readers see the ids as plain text.
        self._parquet = pq.ParquetWriter(
            self._sink,
            SCHEMA,
            compression="zstd",
            use_dictionary=["meter_id", "kwh", "seen"],
            column_encoding=dict.fromkeys(("timestamp", "rows"), "DELTA_BINARY_PACKED"),
            write_statistics=["meter_id"],
            store_schema=False,
            write_page_checksum=True,
        )

    def __enter__(self) -> "DatasetWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self._sink:
            self._parquet.close()

    def write(self, groups: Iterable[MeterGroup]) -> None:
        row_groups = 0
        for group in groups:
            row_group = facts = None
            if group.cells:
                rows = _rows(group.cells, self._index.ids, self._summary.calendar)
                self._parquet.write_batch(rows, row_group_size=len(rows))
                row_group, row_groups = row_groups, row_groups + 1
            if group.facts:
                packed = packed_facts(group.facts, "zstd")
                facts = [self._sink.tell(), len(packed), zlib.crc32(packed)]
                self._sink.write(packed)
                self._fact_types |= fact_types(group.facts)
            self._places.append(GroupPlace(group.first, group.end, row_group, facts))

    def write_footer(self, intake: Intake, joining: dict[str, Any] | None) -> None:
        """`joining` is what a part must tell the join."""
        index, details, summary = self._index, self._index.details, self._summary
        attributes = {name: attribute.texts() for name, attribute in details.attributes.items()}
        has_ends = (details.record_end_days != NO_DAY).any()
        contents = {
            "rows": int(summary.intervals_of_meter.sum()),
            "interval": interval_name(summary.calendar.interval_s),
            "timezone": intake.timezone,
            "ids": index.ids,
            "meter_count": index.meter_count,
            "labels": np.nan_to_num(details.undated_labels, nan=-1).astype(int).tolist(),
            "visit_days": details.visit_days.tolist(),
            "record_end_days": details.record_end_days.tolist() if has_ends else [],
            "inspections": details.inspections.tolist(),
            "events": details.events.tolist(),
            "event_names": list(details.event_names),
            "attributes": {name: [texts, at.tolist()] for name, (texts, at) in attributes.items()},
            "row_counts": dict(sorted(intake.tally.rows_by_category.items())),
            "findings": _listed(intake.tally),
            "used_options": sorted(intake.tally.used_options),
            "files": intake.descriptions,
            "groups": self._places,
            "fact_types": self._fact_types,
            "summary": {
                "intervals_of_meter": summary.intervals_of_meter.tolist(),
                "total_kwh": summary.total_kwh,
                "checksum": summary.checksum,
                "ends": summary.ends,
                "served_ends": summary.served_ends,
                "findings": _listed(summary.tally),
            },
            "joining": joining,
        }
        packed = base64.b64encode(zlib.compress(json.dumps(contents).encode(), 1))
        version = str(dataset.FORMAT_VERSION)
        self._parquet.add_key_value_metadata({VERSION_KEY: version, CONTENTS_KEY: packed})


def stored_summary(stored: dataset.StoredDataset) -> Summary | None:
    """None if the rows do not lie as etd wrote them, or are of the first format version."""
    if not (saved := stored.contents.get("summary")):
        return None
    counts = np.array(saved["intervals_of_meter"], np.int64)
    sizes = [counts[g.first : g.end].sum() for g in stored.groups if g.row_group is not None]
    if sizes != stored.table.row_group_sizes:
        return None
    return Summary(
        stored.calendar,
        counts,
        total_kwh=saved["total_kwh"],
        checksum=saved.get("checksum", 0),
        ends=saved["ends"],
        served_ends=saved["served_ends"],
        tally=Tally(findings=dataset.stored_findings(saved["findings"])),
    )
