"""A text file as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa

from etd.read.limits import MAX_LINE_BYTES

BLOCK_BYTES = 8 << 20
# How many lines a quoted cell may span and still be kept in one block.
_LONGEST_CELL_LINES = 100


class LinesError(ValueError):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def not_text(line: int | None) -> LinesError:
    advice = "Save it as CSV UTF-8, or name its encoding, such as --encoding cp1252 or utf-16."
    return LinesError(f"not text in the expected encoding. {advice}", line)


def count_byte(data: bytearray, byte: bytes) -> int:
    # Several times as fast as bytes.count.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


def count_lines(data: bytearray) -> int:
    return count_byte(data, b"\n") or count_byte(data, b"\r")


@dataclass(frozen=True)
class Lines:
    data: bytearray
    first: int
    """The first line's number in the file."""

    def decode(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise not_text(self.first + count_lines(self.data[: error.start])) from None

    def check_quotes(self, rows: int) -> None:
        """Refuse an open quote, which would swallow the rows below it."""
        if count_byte(self.data, b'"') % 2 and rows < count_lines(self.data):
            quotes = np.cumsum([line.count(b'"') for line in self.data.splitlines()])
            opened = np.flatnonzero(np.append(0, quotes) % 2 == 0)[-1]
            raise LinesError("a quotation mark is never closed.", self.first + int(opened))


def _end_of_last_row(data: bytearray) -> int:
    """Just after the last line end that is outside quotes."""
    newline = b"\n" if b"\n" in data else b"\r"
    end = last = data.rfind(newline) + 1
    quotes = count_byte(data, b'"') - data.count(b'"', last)
    for _ in range(_LONGEST_CELL_LINES):
        if quotes % 2 == 0:
            return end or last
        previous = data.rfind(newline, 0, max(0, end - 1)) + 1
        quotes, end = quotes - data.count(b'"', previous, end), previous
    return last


def read_lines(stream: Any, encoding: str, max_bytes: int) -> Iterator[Lines]:
    """The first block is the same on every reading."""
    if encoding != "utf-8":
        stream = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8")
    rest, line, block_bytes = bytearray(), 1, min(BLOCK_BYTES, max_bytes + 1)
    for number in count():
        data = bytearray(len(rest) + block_bytes)
        data[: len(rest)] = rest
        try:
            size = stream.readinto(memoryview(data)[len(rest) :])
        except UnicodeError:
            raise not_text(None) from None
        if (max_bytes := max_bytes - size) < 0:
            raise LinesError("unpacks to more than the limit, or grew while it was read.")
        del data[len(rest) + size :]
        if number == 0 and data.startswith(codecs.BOM_UTF8):
            del data[: len(codecs.BOM_UTF8)]
        is_last = size < block_bytes
        if len(data) > MAX_LINE_BYTES and not re.compile(b"[\r\n]").search(data, 0, MAX_LINE_BYTES):
            raise LinesError(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB.", line)
        end = len(data) if is_last else _end_of_last_row(data)
        rest = data[end:]
        del data[end:]
        if data:
            yield Lines(data, line)
            line += count_lines(data)
        if is_last:
            return
