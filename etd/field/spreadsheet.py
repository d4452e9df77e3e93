"""CSV files that a spreadsheet opens without running anything."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from etd.errors import EtdError
from etd.files import atomic_path, write_bytes
from etd.read.cells import names

TRANSFORMER_COLUMN = re.compile("transform|feeder|substation|trafo")
# Some locales split cells at semicolons or tabs, so a formula can also start after one.
_CELL_START = r"(^|[;\t\n])"
# Apostrophes already there are counted in, so that escaping can be undone exactly.
_FORMULA = r"('* *[=+\-@])"


def _escape(texts: pd.Series) -> pd.Series:
    # The csv module would leave a lone carriage return unquoted, which starts a new row.
    texts = texts.astype("str").str.replace("\r", "\n")
    return texts.str.replace(_CELL_START + _FORMULA, r"\1'\2", regex=True)


def unescape(text: str) -> str:
    """A cell's text as it was before `write_spreadsheet`."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1\2", text)


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that would run as a formula. Other ids are unchanged."""
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[name] = _escape(frame[name])
    return safe.set_axis(_escape(frame.columns.to_series()).tolist(), axis="columns")


def spreadsheet_bytes(frame: pd.DataFrame, encoding: str = "utf-8") -> bytes:
    """A CSV in which text stays text. Excel needs "utf-8-sig" to show accents."""
    return escape_formulas(frame).to_csv(index=False, lineterminator="\n").encode(encoding)


def write_spreadsheet(frame: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    write_bytes(path, spreadsheet_bytes(frame, encoding))


def write_in_parts(parts: Iterable[pd.DataFrame], columns: Sequence[str], path: Path) -> int:
    """`write_spreadsheet` for a table too long to hold, whose text is categorical. Counts rows."""
    rows = 0
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(f"{','.join(columns)}\n".encode())
        for part in parts:
            cells, quoting = dict(part.items()), "none"
            for name, column in part.select_dtypes("category").items():
                texts = _escape(column.cat.categories.to_series())
                cells[name] = pa.array(texts).take(column.cat.codes.to_numpy())
                # Arrow quotes all text or none.
                quoting = "needed" if texts.str.contains('[",\n]').any() else quoting
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
            pyarrow.csv.write_csv(pa.table(cells), file, options)
            rows += len(part)
    return rows


def meter_column(table: pd.DataFrame, path: Path) -> str:
    """The name of the column that holds meter ids in a table kept by hand."""
    columns = [name for name in table if not names.has(TRANSFORMER_COLUMN, name)]
    for pattern in names.IDS:
        if found := [name for name in columns if names.has(pattern, name)]:
            return found[0]
    raise EtdError(f"{path}: has no `meter_id` column. Its columns: {', '.join(table.columns)}.")
