"""Which meters hang on which transformer, and what the transformers delivered."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from etd.errors import EtdError
from etd.field.spreadsheet import TRANSFORMER_COLUMN, meter_column, unescape
from etd.meters import Meters
from etd.read.cells import names
from etd.read.load import read_meters
from etd.read.options import ReadOptions
from etd.read.tables import read_table

CUSTOMER_OPTIONS = {"labels", "label_column", "attributes", "events", "code"}
"""The reading options that describe the customers' meters, and not the transformers."""


def read_feeder_map(path: Path, encoding: str = "utf-8") -> pd.Series:
    """Each meter's transformer, by meter id."""
    table = read_table(path, encoding)
    meter = meter_column(table, path)
    others = [name for name in table if name != meter]
    named = [name for name in others if names.has(TRANSFORMER_COLUMN, name)]
    found = [name for name in named if "transform" in name.lower()] or named or others
    if len(found) != 1:
        raise EtdError(f"{path}: needs one column of transformers. Name it `transformer`.")
    pairs = table.loc[(table[[meter, *found]] != "").all(axis=1), [meter, *found]]
    pairs = pairs.map(unescape).drop_duplicates()
    if (is_twice := pairs[meter].duplicated()).any():
        line = is_twice.idxmax()
        raise EtdError(f"{path}, line {line}: meter {pairs[meter][line]} has two transformers.")
    return pairs.set_index(meter)[found[0]].rename("transformer").rename_axis("meter_id")


@dataclass(frozen=True)
class FeederNetwork:
    transformer_of: pd.Series
    transformers: Meters

    @classmethod
    def read(cls, feeder_map: Path, paths: Sequence[Path], options: ReadOptions) -> Self:
        options = ReadOptions(**options.model_dump(exclude=CUSTOMER_OPTIONS))
        network = cls(read_feeder_map(feeder_map, options.encoding), read_meters(paths, options))
        if not network.transformer_of.isin(network.transformers.ids).any():
            raise EtdError(
                f"{feeder_map}: none of its transformers has readings. "
                f"The readings are of {', '.join(network.transformers.ids[:3])}."
            )
        return network
