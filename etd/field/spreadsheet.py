"""CSV files that a spreadsheet opens without running anything, and ids that survive the trip."""

import re
from pathlib import Path
from urllib.parse import quote, unquote

import pandas as pd

from etd.files import atomic_path

# Some locales split cells at semicolons or tabs, so a formula can also start after one.
_CELL_START = r"(^|[;\t\r\n])"
# Apostrophes already there are counted in, so that escaping can be undone exactly.
_FORMULA = r"('* *[=+\-@])"
_KEY_PREFIX = "id:"


def _escape(texts: pd.Series) -> pd.Series:
    return texts.astype("str").str.replace(_CELL_START + _FORMULA, r"\1'\2", regex=True)


def unescape(text: str) -> str:
    """A cell's text as it was before `write_spreadsheet`."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1\2", text)


def escape_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that would run as a formula, and change nothing else."""
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[name] = _escape(frame[name])
    return safe.set_axis(_escape(frame.columns.to_series()).tolist(), axis="columns")


def write_spreadsheet(frame: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    """Write a CSV in which text stays text. Excel needs "utf-8-sig" to show accents."""
    with atomic_path(path) as scratch:
        # The csv module quotes a line break only if it is part of the terminator.
        escape_formulas(frame).replace("\r", "\n", regex=True).to_csv(
            scratch, index=False, encoding=encoding, lineterminator="\n"
        )


def meter_key(meter_id: str) -> str:
    """The id as ASCII that no spreadsheet reads as a number, a date or a formula."""
    return _KEY_PREFIX + quote(meter_id, safe="")


def id_of_key(key: str) -> str | None:
    return unquote(key.removeprefix(_KEY_PREFIX)) if key.startswith(_KEY_PREFIX) else None
