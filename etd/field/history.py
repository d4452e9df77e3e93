"""Every record and correction in the store, as a CSV."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from etd.errors import EtdError
from etd.field.outcomes import read_history, visit_table
from etd.field.spreadsheet import escape_formulas, write_spreadsheet
from etd.files import FileKind

FINDINGS = ["meter_id", "date", "outcome", "recovered_kwh", "note"]


def _table(store: Path) -> pd.DataFrame:
    return visit_table(read_history(store)).rename_axis("record").reset_index()


def write_history(store: Path, path: Path) -> None:
    write_spreadsheet(_table(store), path, "utf-8-sig")


def history_kind(store: Path) -> FileKind:
    """An earlier history of this store, with no column or finding that the store lacks."""

    def matches(path: Path) -> bool:
        with suppress(EtdError, KeyError, ValueError):
            written, table = pd.read_csv(path, dtype=str, keep_default_na=False), _table(store)
            stored = escape_formulas(table[FINDINGS]).astype("str").fillna("")[: len(written)]
            is_same = written[FINDINGS].to_numpy().tolist() == stored.to_numpy().tolist()
            return is_same and "record" in written and set(written) <= set(table)
        return False

    return FileKind("a history of this store", matches)
