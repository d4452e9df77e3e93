"""Meter ids as people type them, and as spreadsheets change them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

from etd.errors import EtdError
from etd.field.spreadsheet import meter_column, unescape
from etd.read.tables import read_table


def _plain(ids: pd.Index) -> pd.Index:
    return ids.str.casefold().str.lstrip("0")


def match_ids(typed: Iterable[str], known: Iterable[str]) -> dict[str, list[str]]:
    """For each typed id, itself if it is known, or else the known ids that it may stand for.

    Those are the ones that differ from it only in letter case or in leading zeros.
    """
    wanted, ids = pd.Index(list(typed), dtype="str"), pd.Index(list(known), dtype="str")
    ids = ids[_plain(ids).isin(_plain(wanted))].unique()
    alike = ids.groupby(_plain(ids))
    return {
        name: [name] if name in ids else list(alike.get(plain, []))
        for name, plain in zip(wanted, _plain(wanted), strict=True)
    }


def read_id_list(path: Path, encoding: str = "utf-8") -> list[str]:
    """The ids in a table's `meter_id` column, or in a file with one id on each line."""
    try:
        table = read_table(path, encoding)
        cells = table[meter_column(table, path)].tolist()
    except EtdError:
        text = path.read_text(encoding, errors="replace").removeprefix("\ufeff")
        if re.search("[,;\t\0\ufffd]", text):
            raise
        cells = [line.strip(' "') for line in text.splitlines()]
    return [unescape(cell) for cell in cells if cell]


@dataclass(frozen=True)
class KnownMeters:
    """Where the ids that users type are looked up. A table is read only when it is needed."""

    tables: Sequence[Path]
    """Each lists all of a utility's meters."""
    stored: Sequence[str] = ()
    """The meters that the store of outcomes has seen."""

    def match(self, typed: Iterable[str], also: Iterable[str]) -> dict[str, list[str]]:
        """`match_ids` against each table, the store and `also` in turn, until all are found."""
        matches: dict[str, list[str]] = {name: [] for name in typed}
        for ids in chain(map(read_id_list, self.tables), [self.stored, also]):
            matches |= match_ids([name for name, found in matches.items() if not found], ids)
            if all(matches.values()):
                break
        return matches
