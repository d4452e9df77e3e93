"""The parquet file that carries one step's result to the next."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from etd.errors import EtdError, refuse_newer
from etd.files import atomic_path

METADATA_KEY = b"etd.table"
FORMAT_VERSION = 1
CELLS_PER_ROW_GROUP = 4_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """Plain columns, series that have a row for each row, and JSON facts about the whole."""

    frame: pd.DataFrame
    series: dict[str, np.ndarray] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)

    def write(self, path: Path, origin: dict[str, str]) -> None:
        """`origin` say whether the data is synthetic, and under which protocol."""
        table = pa.Table.from_pandas(self.frame, preserve_index=False)
        for name, array in self.series.items():
            lists = pa.FixedSizeListArray.from_arrays(array.ravel(), array.shape[1])
            table = table.append_column(name, lists)
        facts = json.dumps({"format_version": FORMAT_VERSION, **origin, "about": self.about})
        width = max((array.shape[1] for array in self.series.values()), default=1)
        with atomic_path(path) as scratch:
            pq.write_table(
                table.replace_schema_metadata({METADATA_KEY: facts}),
                scratch,
                row_group_size=max(1, CELLS_PER_ROW_GROUP // width),
                use_dictionary=list(self.frame.columns),
            )

    @classmethod
    def read(cls, path: Path, series: tuple[str, ...] | None = None) -> Self:
        """The table, with all of its series or only those named."""
        try:
            file = pq.ParquetFile(path)
            schema = file.schema_arrow
            facts = json.loads(schema.metadata[METADATA_KEY])
        except (pa.ArrowInvalid, KeyError, TypeError):
            raise EtdError(f"{path}: not a table of etd's pipeline, or a damaged one.") from None
        refuse_newer(path, facts["format_version"], FORMAT_VERSION)
        stored = [column.name for column in schema if pa.types.is_fixed_size_list(column.type)]
        frame = file.read([name for name in schema.names if name not in stored]).to_pandas()
        arrays = {name: _read_series(file, name) for name in (stored if series is None else series)}
        return cls(frame, arrays, facts["about"])


def _read_series(file: pq.ParquetFile, name: str) -> np.ndarray:
    width = file.schema_arrow.field(name).type.list_size
    groups = (file.read_row_group(index, [name])[name] for index in range(file.num_row_groups))
    flat = [group.combine_chunks().flatten().to_numpy(zero_copy_only=False) for group in groups]
    return np.concatenate(flat).reshape(-1, width)
