"""Cells to numbers, with either decimal mark."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etd.read.arrays import distinct, to_numpy

GARBLED = np.inf
"""Stands for a cell that is not a number. An empty one is NaN."""
MISSING_WORDS = {"", "null", "nan", "na", "n/a", "#n/a", "none", "nil", "-", "--", "?", "\\n"}
_OTHER = {".": ",", ",": "."}
_LARGEST = 1e15
_EITHER_MARK = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER_WITH = {
    mark: re.compile(
        rf"[+-]?(([0-9]+|[1-9][0-9]{{0,2}}([{group} '][0-9]{{3}})+)([{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(e[+-]?[0-9]+)?"
    )
    for mark, group in _OTHER.items()
}


class AmbiguousNumberError(ValueError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"in '{text}' the mark may be a decimal mark or may separate thousands. "
            "Give the decimal mark with --decimal . or --decimal ,"
        )


def _plain(text: str, unit: str = "") -> str:
    text = unicodedata.normalize("NFKC", text[:80]).lower().replace("\u2212", "-")
    text = text.removesuffix(unit.lower()).strip()
    return f"-{text.strip('()-')}" if re.fullmatch(r"\([^()-]+\)|[^()-]+-", text) else text


def parse_number(text: str, decimal: str, unit: str = "") -> float:
    """One clean cell, which may end in its column's unit."""
    if text.lower() in MISSING_WORDS:
        return np.nan
    text = _plain(text, unit)
    if not _NUMBER_WITH[decimal].fullmatch(text):
        return GARBLED
    return float(re.sub(rf"[^0-9e+\-{decimal}]", "", text).replace(",", "."))


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(_plain(text)) for pattern in _NUMBER_WITH.values())


def evident_decimal(texts: Iterable[str], unit: str = "") -> str | None:
    """The mark that cells such as 0,5 or 1,234.5 prove, if there are any."""
    votes = dict.fromkeys(_NUMBER_WITH, 0)
    for text in texts:
        plain = _plain(text, unit)
        for mark, pattern in _NUMBER_WITH.items():
            votes[mark] += pattern.fullmatch(plain) is not None
        if abs(votes["."] - votes[","]) > 20:
            break
    return None if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def refuse_either_mark(texts: Iterable[str]) -> None:
    """Refuse a cell such as 1.800, where people type and so may group thousands."""
    if unclear := [text for text in texts if _EITHER_MARK.fullmatch(_plain(text))]:
        raise AmbiguousNumberError(unclear[0])


def _unproved_decimal(texts: list[str], delimiter: str, unit: str) -> str:
    """The mark where no cell proves one: a point, unless the file gives reason to doubt it."""
    plain = [_plain(text, unit) for text in texts]
    unclear = [text for text in plain if _EITHER_MARK.fullmatch(text)]
    with_comma = [text for text in unclear if "," in text]
    has_hundreds = any(re.fullmatch("[0-9]{2,3}", text) for text in plain)
    # Semicolons separate the fields where the comma is the decimal mark.
    if with_comma and delimiter == ";" and not has_hundreds:
        return ","
    if with_comma or (unclear and delimiter == ";" and has_hundreds):
        raise AmbiguousNumberError((with_comma or unclear)[0])
    return "."


def _parse_each(texts: list[str], decimal: str, unit: str) -> np.ndarray:
    """A cell such as 0.5 is plain even among decimal commas, but it casts doubt on 1.234."""
    values, other = np.array([parse_number(text, decimal, unit) for text in texts]), _OTHER[decimal]
    unread = np.flatnonzero(values == GARBLED)
    values[unread] = [parse_number(texts[at], other, unit) for at in unread]
    if (values[unread] != GARBLED).any():
        plain = (_plain(text, unit) for text in texts)
        values[[other in text and bool(_EITHER_MARK.fullmatch(text)) for text in plain]] = GARBLED
    return values


def _cast(column: pa.Array) -> np.ndarray | None:
    try:
        # Arrow is slow to fail on every cell, so a few go first.
        column.slice(0, 64).cast(pa.float64(), safe=False)
        return to_numpy(column.cast(pa.float64(), safe=False), np.float64, np.nan)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _cast_plain_cells(column: pa.Array, decimal: str | None, delimiter: str) -> np.ndarray | None:
    if pa.types.is_dictionary(column.type):
        return None
    if not pa.types.is_string(column.type):
        return _cast(column)
    if decimal == ",":
        if pc.any(pc.match_substring(column, ".")).as_py():
            return None
        column = pc.replace_substring(column, ",", ".")
    elif decimal is None and delimiter == ";":
        return None
    values = _cast(column)
    return _cast(pc.ascii_trim_whitespace(column)) if values is None else values


def parse_numbers(
    column: pa.Array, decimal: str | None = None, delimiter: str = ",", unit: str = ""
) -> np.ndarray:
    """float64, with NaN for an empty cell and GARBLED for one that is not a number."""
    values = _cast_plain_cells(column, decimal, delimiter)
    if values is None:
        texts, positions = distinct(column)
        mark = decimal or evident_decimal(texts, unit) or _unproved_decimal(texts, delimiter, unit)
        values = _parse_each(texts, mark, unit)[positions]
    is_absurd = np.abs(values) > _LARGEST
    return np.where(is_absurd, GARBLED, values) if is_absurd.any() else values
