"""A parquet file as a table of cells."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from etd.read.arrays import clean, distinct
from etd.read.files.inputs import InputFile
from etd.read.files.table import SAMPLE_ROWS, Block, CellTable, Result
from etd.workers import map_ahead

BLOCK_CELLS = 1_500_000


def _simple(column: pa.Array) -> pa.Array:
    """Numbers and times as they are, and anything else as plain text."""
    kind = column.type
    if pa.types.is_float32(kind):
        # By way of text, so that 0.1 does not become 0.10000000149.
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.large_string()):
        return column
    if pa.types.is_date(kind):
        return column
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_timestamp(kind):
        return column
    if pa.types.is_nested(kind):
        return pa.nulls(len(column), pa.string())
    return column.cast(pa.string())


class ParquetTable(CellTable):
    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._footer: pq.FileMetaData | None = None
        """Kept, since it grows with the file and is needed again for each row group."""
        with self.open() as parquet:
            self._footer = parquet.metadata
            self.metadata: dict[bytes, bytes] = parquet.metadata.metadata or {}
            self.rows = parquet.metadata.num_rows
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            self.row_group_sizes = [group.num_rows for group in groups]
            self.schema = parquet.schema_arrow
            self.check_width(len(self.schema))
            self.names = [clean(name) for name in self.schema.names]
            rows = max(20, min(SAMPLE_ROWS, 50_000 // max(1, len(self.names))))
            first = next(parquet.iter_batches(rows, use_threads=False), None)
            columns = [] if first is None else [distinct(_simple(c)) for c in first.columns]
        cells = [[texts[at] for at in positions] for texts, positions in columns]
        self.sample = [list(row) for row in zip(*cells, strict=True)]

    @contextmanager
    def open(self, **settings: object) -> Iterator[pq.ParquetFile]:
        with self.file.open() as stream:
            try:
                parquet = pq.ParquetFile(
                    stream, metadata=self._footer, pre_buffer=False, buffer_size=1 << 20, **settings
                )
            except pa.ArrowInvalid:
                raise self.error("not a parquet file, or a truncated one.") from None
            yield parquet

    def _is_text(self, column: int) -> bool:
        return self.schema.types[column] in (pa.string(), pa.large_string())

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
            # Ids and codes repeat, and are quickest to handle as parquet stores them.
            repeating = [
                name
                for column, name in wanted.items()
                if self._is_text(column) and 2 * len(set(self.texts(column))) < len(self.sample)
            ]
            with self.open(read_dictionary=repeating) as parquet:
                for batch in parquet.iter_batches(
                    rows, None, [*wanted.values()], use_threads=False
                ):
                    arrays = {column: _simple(batch[name]) for column, name in wanted.items()}
                    yield Block(arrays, first + np.arange(len(batch)))
                    first += len(batch)

        return map_ahead(work, blocks())
