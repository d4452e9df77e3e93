"""Small array tools. The Arrow ones work on buffers, as Arrow's own converters import pandas."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Texts = tuple[list[str], np.ndarray]
"""A column of text: its distinct values, and each row's position among them."""

_UNCLEAN = r'[^ -~]|^[ \x27]| $|"$'
_MAY_BE_UNCLEAN = re.compile("[^!#-&(-~]")
# The no-break space, and full-width letters and digits.
_PLAIN = {0xA0: " "} | {0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)}


def to_numpy(array: pa.Array, dtype: type, fill: float = 0) -> np.ndarray:
    """A fixed-width array's values, whose type must be `dtype`, with `fill` for nulls."""
    if array.null_count == len(array):
        return np.full(len(array), fill, dtype)
    validity, data = array.buffers()[:2]
    end = array.offset + len(array)
    values: np.ndarray = np.frombuffer(data, dtype, end)[array.offset :]
    if not array.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
    return np.where(is_valid[array.offset :].view(bool), values, dtype(fill))


def to_arrow(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def text_array(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def clean(text: str) -> str:
    """A cell without padding, and with its accents, spaces and wide letters in one form."""
    text = text.replace("\x1f", " ").strip("\0\ufeff").strip()
    if len(text) > 1 and text[-1] == '"' and text.startswith(('"', '="')):
        text = text[text.index('"') + 1 : -1].strip()
    if text.startswith("'") and text[1:].isalnum():
        # A spreadsheet's mark for a number that must stay text.
        text = text[1:]
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_PLAIN))


def clean_row(cells: list[str]) -> list[str]:
    return [clean(cell) for cell in cells] if _MAY_BE_UNCLEAN.search("".join(cells)) else cells


def distinct(column: pa.Array) -> Texts:
    """A column's values as clean text, and each row's position among them. Null is ''."""
    is_encoded = pa.types.is_dictionary(column.type)
    column = column if is_encoded else pc.dictionary_encode(column)
    values = column.dictionary.cast(pa.string())
    positions = to_numpy(column.indices.cast(pa.int32()), np.int32, len(values))
    if is_encoded:
        # A block of a parquet file also carries the values of the blocks before it.
        is_used = np.zeros(len(values) + 1, bool)
        is_used[positions[run_starts(positions)]] = True
        if not is_used[:-1].all():
            values = values.take(to_arrow(np.flatnonzero(is_used[:-1])))
            positions = (np.cumsum(is_used, dtype=np.int32) - 1).take(positions)
    texts = values.to_pylist()
    if values.null_count or pc.any(pc.match_substring_regex(values, _UNCLEAN)).as_py():
        texts = [clean(text or "") for text in texts]
    return [*texts, ""] if column.null_count else texts, positions


def map_distinct(column: pa.Array, convert: Callable[[str], Any]) -> np.ndarray:
    """`convert` of every cell, computed once for each distinct text."""
    texts, positions = distinct(column)
    return np.array([convert(text) for text in texts])[positions]


def cell_text(column: pa.Array, row: int) -> str:
    """One cell, short and printable enough for a message."""
    return repr(distinct(column.slice(row, 1).cast(pa.string()))[0][0][:40])


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys begins."""
    is_start = np.zeros(len(keys[0]), bool)
    is_start[:1] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_start)


def distinct_rows(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct combination of keys, in sorted order, and each row's own."""
    order = np.lexsort(keys[::-1])
    starts = run_starts(*(key[order] for key in keys))
    combination = np.empty(len(order), np.int32)
    combination[order] = np.repeat(np.arange(len(starts)), run_lengths(starts, len(order)))
    return order[starts], combination


def over_runs(reduce: np.ufunc, values: np.ndarray, key: np.ndarray) -> np.ndarray:
    """For each row, `reduce` over its whole run of equal keys."""
    starts = run_starts(key)
    return np.repeat(reduce.reduceat(values, starts), run_lengths(starts, len(key)))


def run_lengths(starts: np.ndarray, total: int) -> np.ndarray:
    return np.diff(starts, append=total)
