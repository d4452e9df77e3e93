"""The parquet file that carries one step's result to the next."""

import json
from collections.abc import Iterator, Mapping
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
class StepTable:
    """The result of one step: ordinary columns, arrays of readings, and facts about the whole."""

    frame: pd.DataFrame
    series: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Two-dimensional arrays, each with a row for every row of `frame`."""
    about: dict[str, Any] = field(default_factory=dict)
    """Whatever JSON can hold."""

    def write(self, path: Path, origin: dict[str, str]) -> None:
        """`origin` says whether the data is synthetic, and which protocol was used."""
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
    def read(cls, path: Path) -> Self:
        """The stored table. Its series are large, so each is read only when it is first used."""
        try:
            file = pq.ParquetFile(path)
            schema = file.schema_arrow
            facts = json.loads(schema.metadata[METADATA_KEY])
        except (pa.ArrowInvalid, KeyError, TypeError):
            raise EtdError(f"{path}: not a table of etd's pipeline, or a damaged one.") from None
        refuse_newer(path, facts["format_version"], FORMAT_VERSION)
        stored = [column.name for column in schema if pa.types.is_fixed_size_list(column.type)]
        frame = file.read([name for name in schema.names if name not in stored]).to_pandas()
        return cls(frame, _StoredSeries(file, stored), facts["about"])


class _StoredSeries(Mapping[str, np.ndarray]):
    def __init__(self, file: pq.ParquetFile, names: list[str]) -> None:
        self._file, self._names = file, names
        self._arrays: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            file = self._file
            width = file.schema_arrow.field(name).type.list_size
            groups = (file.read_row_group(index, [name]) for index in range(file.num_row_groups))
            flat = [
                group[name].combine_chunks().flatten().to_numpy(zero_copy_only=False)
                for group in groups
            ]
            self._arrays[name] = np.concatenate(flat).reshape(-1, width)
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
