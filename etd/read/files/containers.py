"""Opening a file as tables: delimited text, parquet, or a workbook's sheets."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import IO
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etd.errors import EtdError
from etd.read.arrays import clean, distinct
from etd.read.files.sources import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, Source
from etd.read.files.table import SAMPLE_ROWS, Block, Result, Table
from etd.read.files.text_table import TextTable
from etd.read.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, unpacked_limit
from etd.workers import map_ahead

BLOCK_CELLS = 1_500_000


def _simple(column: pa.Array) -> pa.Array:
    """Numbers and times as they are, and anything else as plain text."""
    kind = column.type
    if pa.types.is_float32(kind):
        # By way of text, so that 0.1 does not become 0.10000000149.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_timestamp(kind):
        return column
    if pa.types.is_nested(kind):
        return pa.nulls(len(column), pa.string())
    return column.cast(pa.string())


class ParquetTable(Table):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self.open() as file:
            self.metadata: dict[bytes, bytes] = file.metadata.metadata or {}
            self.rows = file.metadata.num_rows
            self.schema = file.schema_arrow
            self.check_width(len(self.schema))
            self.names = [clean(name) for name in self.schema.names]
            rows = max(20, min(SAMPLE_ROWS, 50_000 // max(1, len(self.names))))
            first = next(file.iter_batches(rows, use_threads=False), None)
            columns = [] if first is None else [distinct(_simple(c)) for c in first.columns]
        cells = [[texts[at] for at in positions] for texts, positions in columns]
        self.sample = [list(row) for row in zip(*cells, strict=True)]

    @contextmanager
    def open(self, **settings: object) -> Iterator[pq.ParquetFile]:
        with self.source.open() as stream:
            try:
                file = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20, **settings)
            except pa.ArrowInvalid:
                raise self.error("not a parquet file, or a truncated one.") from None
            yield file

    def timezone(self, column: int) -> str | None:
        zone = getattr(self.schema.types[column], "tz", None)
        return zone if zone and zone != "UTC" and zone in available_timezones() else None

    def map_blocks(
        self, columns: Sequence[int], work: Callable[[Block], Result], is_logger: bool = False
    ) -> Iterator[Result]:
        def blocks() -> Iterator[Block]:
            wanted = {column: self.schema.names[column] for column in columns}
            if len(set(self.schema.names)) < len(self.schema):
                raise self.error("two columns have the same name.")
            rows, first = max(1, BLOCK_CELLS // len(wanted)), 1
            with self.open() as file:
                for batch in file.iter_batches(rows, None, [*wanted.values()], use_threads=False):
                    arrays = {column: _simple(batch[name]) for column, name in wanted.items()}
                    yield Block(arrays, first + np.arange(len(batch)))
                    first += len(batch)

        return map_ahead(work, blocks())


def _cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _check_workbook_size(source: Source, stream: IO[bytes]) -> None:
    if zipfile.is_zipfile(stream):
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        if size > min(MAX_WORKBOOK_BYTES, unpacked_limit(source.path.stat().st_size)):
            raise EtdError(
                f"{source}: the workbook unpacks to more than the limit. Save it as CSV."
            )
    stream.seek(0)


def _sheets(source: Source) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    with source.open() as stream:
        _check_workbook_size(source, stream)
        try:
            workbook = CalamineWorkbook.from_filelike(stream)
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in workbook.sheet_names
            ]
        except CalamineError as error:
            raise EtdError(f"{source}: not a workbook, or a damaged one ({error}).") from None
    for sheet in sheets:
        if sheet.height * sheet.width > MAX_WORKBOOK_CELLS:
            raise EtdError(f"{source}: a sheet has more than {MAX_WORKBOOK_CELLS:,} cells.")
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell_text, row) for row in sheet.to_python(False))
        if text.getvalue().strip(' ,"\r\n'):
            table = TextTable(source, "utf-8", text.getvalue().encode())
            table.sheet = sheet.name
            yield table


def open_tables(source: Source, encoding: str) -> list[Table]:
    """The file's table, or one for each filled sheet."""
    suffix = source.unpacked_name.suffix.lower()
    if not source.path.stat().st_size:
        raise EtdError(f"{source}: the file is empty.")
    if suffix in PARQUET_SUFFIXES:
        return [ParquetTable(source)]
    if suffix not in WORKBOOK_SUFFIXES:
        return [TextTable(source, encoding)]
    if tables := list(_sheets(source)):
        return tables
    raise EtdError(f"{source}: the workbook is empty.")
