"""Small tables that users keep by hand: labels, outcomes, feeder maps."""

from pathlib import Path

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.read.arrays import distinct, text_array
from etd.read.cells import numbers, stamps
from etd.read.cells.dates import DateOrderError
from etd.read.files.containers import open_tables
from etd.read.files.inputs import find_files
from etd.read.files.table import Block, CellTable


def _rows(table: CellTable, block: Block) -> pd.DataFrame:
    width = len(table.names)
    cells = {column: distinct(array) for column, array in block.columns.items()}
    texts = {column: np.array(values, object)[at] for column, (values, at) in cells.items()}
    for line, row in block.ragged:
        if any(row[width:]):
            raise table.error(f"{table.misfit(row)}.", line)
    short = {line: row + [""] * (width - len(row)) for line, row in block.ragged}
    frames = [pd.DataFrame(texts, block.lines), pd.DataFrame.from_dict(short, orient="index")]
    return pd.concat(frames).sort_index()


def read_table(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    """Every cell as stripped text ('' if empty), without empty rows, indexed by line number.

    Of a workbook's sheets, this reads the one with the most columns. The frame's `attrs` keep
    what `parse_numbers` needs to know of the file.
    """
    tables, _ = open_tables(find_files([path]).data[0], encoding)
    table = max(tables, key=lambda table: len(table.names))
    columns = range(len(table.names))
    blocks = list(table.map_blocks(columns, lambda block: _rows(table, block)))
    frame = (pd.concat(blocks) if blocks else pd.DataFrame(columns=columns)).astype(str)
    is_filled = frame != ""
    kept = [column for column in columns if table.names[column] or is_filled[column].any()]
    names = [table.name(column) for column in kept]
    if twice := [name for name in names if names.count(name) > 1]:
        raise table.error(f"two columns are named '{twice[0]}'.")
    frame = frame.loc[is_filled.any(axis=1), kept].set_axis(names, axis=1).rename_axis("line")
    decimal = numbers.evident_decimal(cell for row in table.sample for cell in row if cell)
    frame.attrs = {"delimiter": table.delimiter, "decimal": decimal}
    return frame


def _refuse_first(is_bad: np.ndarray, column: pd.Series, path: Path, kind: str) -> None:
    if is_bad.any():
        line, text = next(iter(column[is_bad].items()))
        raise EtdError(f"{path}, line {line}: '{text}' under '{column.name}' is not a {kind}.")


def parse_dates(column: pd.Series, path: Path, date_order: str | None = None) -> np.ndarray:
    """A column of `read_table` as datetime64[D], with NaT for empty cells."""
    cells = text_array(column.tolist())
    try:
        seconds = stamps.parse_stamps(cells, date_order or stamps.settle_date_order([cells]))
    except DateOrderError as error:
        raise EtdError(f"{path}: {error} Dates written as 2024-01-31 need no option.") from None
    is_filled = ~column.str.lower().isin(numbers.MISSING_WORDS).to_numpy()
    _refuse_first((seconds == stamps.NO_TIME) & is_filled, column, path, "date")
    return seconds.view("M8[s]").astype("M8[D]")


def parse_numbers(column: pd.Series, path: Path, decimal: str | None = None) -> np.ndarray:
    """A column of `read_table` as float64, with NaN for empty cells.

    Without `decimal`, the mark is the one that this column proves, or else the whole table.
    """
    texts = column.tolist()
    decimal = decimal or numbers.evident_decimal(texts) or column.attrs.get("decimal")
    delimiter = column.attrs.get("delimiter", ",")
    try:
        if decimal is None and delimiter == ";":
            numbers.refuse_either_mark(texts)
        values = numbers.parse_numbers(text_array(texts), decimal, delimiter)
    except numbers.AmbiguousNumberError as error:
        raise EtdError(f"{path}, under '{column.name}': {error}") from None
    _refuse_first(values == numbers.GARBLED, column, path, "number")
    return values
