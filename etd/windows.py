"""Statistics that skip gaps. Time is axis 1; other statistics run along the last axis."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Features = dict[str, np.ndarray]


def as_columns(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """A column for each feature, and a row for each cell of their common shape."""
    return np.array([values.ravel() for values in features.values()], dtype=np.float32).T


def as_matrix(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """`as_columns`, laid out row by row, for learners that pick rows."""
    return np.ascontiguousarray(as_columns(features))


def joined(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def select(features: Mapping[str, np.ndarray], cells: np.ndarray) -> Features:
    return {name: values[cells] for name, values in features.items()}


def prefixed(prefix: str, features: Mapping[str, np.ndarray]) -> Features:
    return {f"{prefix}_{name}": values for name, values in features.items()}


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """`above / below`, and NaN where that is undefined."""
    return above / np.where(below == 0, np.float32("nan"), below.astype(np.float32))


def summed(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The sum, or the count of what is true, as floats. Over short rows, `np.sum` is far slower."""
    values = values.astype(np.result_type(values, np.float32), copy=False)
    return np.einsum("...i->...", np.moveaxis(values, axis, -1))


def plain_mean(values: np.ndarray) -> np.ndarray:
    """The mean, which any gap makes a gap."""
    return summed(values) / values.shape[-1]


def mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    is_seen = np.isfinite(values)
    return ratio(summed(np.where(is_seen, values, 0), axis), summed(is_seen, axis))


def spread(values: np.ndarray) -> np.ndarray:
    return np.sqrt(mean((values - mean(values)[..., None]) ** 2))


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's, shrunk to zero where either side is flat."""
    first, second = first - mean(first)[..., None], second - mean(second)[..., None]
    return mean(first * second) / (np.sqrt(mean(first**2) * mean(second**2)) + 1e-4)


def quantiles(values: np.ndarray, *shares: float) -> list[np.ndarray]:
    """The nearest reading to each quantile. Many times faster than `np.nanquantile`."""
    ordered = np.array(values, order="C")
    ordered.sort()
    size = ordered.shape[-1]
    last = np.maximum(size - 1 - summed(np.isnan(ordered)).astype(int), 0)
    first = np.arange(0, ordered.size, size).reshape(last.shape)
    return [ordered.ravel()[first + (share * last + 0.5).astype(int)] for share in shares]


def median(values: np.ndarray) -> np.ndarray:
    return quantiles(values, 0.5)[0]


def earlier(values: np.ndarray, length: int, last: int) -> np.ndarray:
    """For each of the `last` periods, the `length` before it on a new last axis, oldest first."""
    past = tail(values, last + length)[:, :-1]
    return sliding_window_view(past, length, axis=1)


def tail(values: np.ndarray, length: int) -> np.ndarray:
    """The last `length` periods, with gaps in front where there are fewer."""
    padding = [(0, 0)] * values.ndim
    padding[1] = (max(length - values.shape[1], 0), 0)
    return np.pad(values[:, -length:], padding, constant_values=np.nan)


def fold(values: np.ndarray, width: int) -> np.ndarray:
    """Rows by stretches by `width`, counted back from the last period."""
    stretches = -(-values.shape[1] // width)
    return tail(values, stretches * width).reshape(len(values), stretches, width)


def lagged(values: np.ndarray, lag: int) -> np.ndarray:
    return tail(values, values.shape[1] + lag)[:, :-lag]


class RunningMeans:
    """Means over any stretch of periods around each period, in constant time for each."""

    def __init__(self, values: np.ndarray) -> None:
        is_seen = np.isfinite(values)
        self._sums = np.cumsum(np.where(is_seen, values, 0), axis=1, dtype=np.float32)
        self._counts = np.cumsum(is_seen, axis=1, dtype=np.float32)

    def between(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the count of periods `t + start` up to `t + stop`, for every t."""
        counts = _before(self._counts, stop) - _before(self._counts, start)
        return ratio(_before(self._sums, stop) - _before(self._sums, start), counts), counts


def _before(cumulative: np.ndarray, offset: int) -> np.ndarray:
    """The sum of everything before period `t + offset`."""
    size = cumulative.shape[1]
    shift = int(np.clip(offset - 1, -size, size))
    result = np.zeros_like(cumulative)
    if shift < 0:
        result[:, -shift:] = cumulative[:, : size + shift]
    else:
        result[:, : size - shift] = cumulative[:, shift:]
        result[:, size - shift :] = cumulative[:, -1:]
    return result


def longest_run(is_true: np.ndarray) -> np.ndarray:
    position = np.arange(1, is_true.shape[-1] + 1, dtype=np.int16)
    return (position - np.maximum.accumulate(position * ~is_true, axis=-1)).max(axis=-1)
