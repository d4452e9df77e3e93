"""Arrays as bytes for a model file: NumPy's own format, one after another, never pickled."""

import io
from collections.abc import Iterable

import numpy as np


def pack_arrays(arrays: Iterable[np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    for array in arrays:
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def unpack_arrays(content: bytes) -> list[np.ndarray]:
    buffer, arrays = io.BytesIO(content), []
    while buffer.tell() < len(content):
        arrays.append(np.load(buffer, allow_pickle=False))
    return arrays
