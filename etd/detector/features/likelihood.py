"""How much better readings would fit a meter's past if an attack on them were undone.

A home's appliances draw the same few power levels for months. A holiday moves time between those
levels; a scaled meter moves the levels themselves, which histograms of log power show.
"""

import numpy as np

from etd.windows import Features, prefixed

BIN_WIDTH = 0.08
BINS = 128
"""Bins wrap around, so that one grid serves a meter of any size. A power of two wraps fastest."""
SHIFTS = np.array([-8, -4, 0, 2, 3, 4, 6, 8, 10, 13, 16, 20, 24, 28])
UNSHIFTED = 2


def histograms(log_kw: np.ndarray, parts: int) -> np.ndarray:
    """Counts of rows by days by slots, summed over days: rows by parts of the day by bins."""
    rows, _, slots = log_kw.shape
    is_seen = np.isfinite(log_kw)
    bins = np.floor(np.where(is_seen, log_kw, 0) / BIN_WIDTH).astype(np.int32) & (BINS - 1)
    part = ((np.arange(slots) + 0.5) * parts / slots).astype(np.intp)
    cells = (np.arange(rows)[:, None, None] * parts + part) * BINS + bins
    counts = np.bincount(cells[is_seen], minlength=rows * parts * BINS)
    return counts.reshape(rows, parts, BINS).astype(np.float32)


def _log_density(counts: np.ndarray, reach: int) -> np.ndarray:
    """Smoothed over about `reach` bins each way, with a floor for levels never seen."""
    wrapped = np.concatenate([counts[..., -reach:], counts, counts[..., :reach]], axis=-1)
    for _ in range(2 * reach):
        wrapped = wrapped[..., 1:] + wrapped[..., :-1]
    return np.log(wrapped / (wrapped.sum(axis=-1, keepdims=True) + 1e-3) + 1e-3)


def _shifted_fits(counts: np.ndarray, density: np.ndarray) -> Features:
    wrapped = np.concatenate([density] * 3, axis=-1)
    fits = np.stack(
        [
            np.einsum("mpb,mpb->m", counts, wrapped[..., BINS + shift : 2 * BINS + shift])
            for shift in SHIFTS
        ],
        axis=1,
    )
    as_read = fits[:, UNSHIFTED]
    return {
        "fit": as_read,
        "best_shift": SHIFTS[fits.argmax(axis=1)] * BIN_WIDTH,
        "gain_if_lowered": fits[:, :UNSHIFTED].max(axis=1) - as_read,
        "gain_if_raised_a_little": fits[:, UNSHIFTED + 2 : UNSHIFTED + 5].max(axis=1) - as_read,
        "gain_if_raised_a_lot": fits[:, UNSHIFTED + 5 :].max(axis=1) - as_read,
    }


def fit_features(counts: np.ndarray, past: np.ndarray) -> Features:
    """Compare two sets of `histograms`: over the whole day, and part by part if they have parts."""
    shares = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
    whole_day = _log_density(past.sum(axis=1, keepdims=True), reach=1)
    features = _shifted_fits(shares.sum(axis=1, keepdims=True), whole_day)
    if counts.shape[1] == 1:
        return features
    by_part = _log_density(past, reach=3)
    features |= prefixed("hourly", _shifted_fits(shares, by_part))
    reversed_fit = np.einsum("mpb,mpb->m", shares[:, ::-1], by_part)
    return features | {"gain_if_reversed": reversed_fit - features["hourly_fit"]}


def daily_fit_features(log_kw: np.ndarray, parts: int, half_life: float, last: int) -> Features:
    """`fit_features` of each of the `last` days against a fading memory of the days before it."""
    rows, days, _ = log_kw.shape
    past = np.zeros((rows, parts, BINS), dtype=np.float32)
    fits = []
    for day in range(days):
        counts = histograms(log_kw[:, day : day + 1], parts)
        if day >= days - last:
            fits.append(fit_features(counts, past))
        is_seen = np.isfinite(log_kw[:, day, :1, None])
        past *= np.where(is_seen, np.float32(0.5 ** (1 / half_life)), 1)
        past += counts
    return {name: np.stack([fit[name] for fit in fits], axis=1) for name in fits[0]}
