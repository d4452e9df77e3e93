"""A quick scan of the first two columns of a logger's file, which has a row every second."""

import re

import numpy as np
import pyarrow as pa

from etd.read.arrays import run_lengths, run_starts, to_arrow

_FIRST_LINE = re.compile(rb'("?)\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\1,')
_STAMP_BYTES, _LONGEST_NUMBER = 19, 24
_EACH_BYTE = 0x0101010101010101


def _fields(data: bytearray, starts: np.ndarray, ends: np.ndarray, kind: pa.DataType) -> np.ndarray:
    """Arrow's reading of some byte ranges, as raw 64-bit values. Nothing is copied."""
    offsets = np.empty(2 * len(starts), np.int32)
    offsets[::2], offsets[1::2] = starts, ends
    # What lies between two fields is a null string.
    every_other = b"\x55" * (len(offsets) // 8 + 1)
    buffers = [pa.py_buffer(part) for part in (every_other, offsets, data)]
    parsed = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers).cast(kind)
    return np.frombuffer(parsed.buffers()[1], np.int64, len(offsets) - 1)[::2]


def _bytes_before_comma(words: np.ndarray) -> np.ndarray:
    """0 to 7, or 8 for a word without a comma."""
    zeroed = words ^ np.uint64(ord(",") * _EACH_BYTE)
    commas = (zeroed - np.uint64(_EACH_BYTE)) & ~zeroed & np.uint64(0x80 * _EACH_BYTE)
    return np.bitwise_count(~commas & (commas - np.uint64(1))) >> 3


def _stamps(data: bytearray, starts: np.ndarray, quote: int) -> np.ndarray:
    """Only the first stamp of each minute is parsed. The others differ from it in two digits."""
    # From the year on: "2018-06-" "01 00:00" and ':00",' with the start of the number.
    windows = np.ndarray(max(0, len(data) - 23), "V24", data, strides=(1,))
    day, minute, rest = windows[starts + quote].view("<u8").reshape(-1, 3).T
    frame = rest & np.uint64(0xFFFFF0F0FF if quote else 0xFFF0F0FF)
    digits = (rest >> np.uint64(8)).astype(np.uint16)
    tens, ones = digits & 15, (digits >> 8) & 15
    if tens.max() > 5 or ones.max() > 9 or (frame != frame[0]).any():
        raise pa.ArrowInvalid("not the first line's kind of stamp")
    seconds, heads = tens * 10 + ones, run_starts(day, minute)
    firsts = starts[heads] + quote
    minutes = _fields(data, firsts, firsts + _STAMP_BYTES, pa.timestamp("s")) - seconds[heads]
    return np.repeat(minutes, run_lengths(heads, len(starts))) + seconds


def _numbers(data: bytearray, starts: np.ndarray) -> np.ndarray:
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    ends = starts.copy()
    for _ in range(_LONGEST_NUMBER // 8):
        ahead = _bytes_before_comma(words[ends])
        ends += ahead
        if ahead.max() < 8 and (ends[:-1] < starts[1:]).all():
            return _fields(data, starts, ends, pa.float64()).view(np.float64)
    raise pa.ArrowInvalid("not a number")


def scan_first_columns(data: bytearray, width: int) -> tuple[pa.Array, pa.Array] | None:
    """Stamps and numbers from lines like `2018-06-01 00:00:00,0.95,...`, or None if any is not.

    A CSV parser visits every byte of every column. This looks at the start of each line.
    """
    if not (first_line := _FIRST_LINE.match(data)) or not data.endswith(b"\n"):
        return None
    raw, quote = np.frombuffer(data, np.uint8), len(first_line[1])
    starts = np.append(0, np.flatnonzero(raw == ord("\n"))[:-1] + 1)
    if np.count_nonzero(raw == ord(",")) != len(starts) * (width - 1):
        return None
    try:
        if quote and (raw[starts] != ord('"')).any():
            return None
        stamps, numbers = _stamps(data, starts, quote), _numbers(data, starts + first_line.end())
    except (pa.ArrowInvalid, IndexError):
        return None
    return to_arrow(stamps.view("M8[s]")), to_arrow(numbers)
