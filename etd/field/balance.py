"""One transformer's energy balance, and the meters whose readings explain its loss.

A meter that records a fixed part of what flows leaves a loss that rises and falls with its own
readings. That holds for theft older than the data, which no change in the readings can show.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit

from etd.windows import mean

MIN_PERIODS = 3
MIN_PERIODS_TO_EXPLAIN = 21
MAX_FILLED_SHARE = 0.1
SEARCHED_METERS = range(3, 1001)
"""Fewer cannot be told from technical loss, and more would need too much memory."""
STARTS = 8
MAX_CULPRITS = 12
MIN_HIDDEN_RATIO = 0.1
"""Hidden over recorded energy. Under this, a meter may only be at the end of a long line."""
EFFECTIVE_PERIODS = 400
"""Neighbours share habits, so a long record proves no more than this many independent periods."""
PRIOR = 0.02
MAX_PROBABILITY = 0.95
"""A wrong multiplier on a meter's record leaves the same trace as theft."""


class Culprit(NamedTuple):
    row: int
    probability: float
    first_period: int
    hidden_kwh: float
    error_kwh: float
    correlation: float


@dataclass(frozen=True)
class Balance:
    """Energy over the periods in which the transformer and nearly all its meters were read."""

    coverage: float = 0.0
    supplied_kwh: float = np.nan
    metered_kwh: float = np.nan
    technical_kwh: float = np.nan
    unexplained_kwh: float = np.nan
    culprits: list[Culprit] = field(default_factory=list)

    def estimates_kwh(self, culprit: Culprit) -> np.ndarray:
        """Hidden energy and its range. Uneven theft is fitted low, so any loss left may be its."""
        left_over = self.unexplained_kwh / self.coverage - _explained_kwh(self.culprits)
        offsets = np.array([0, -culprit.error_kwh, culprit.error_kwh + max(left_over, 0)])
        return (culprit.hidden_kwh + offsets).clip(0)


def _explained_kwh(culprits: list[Culprit]) -> float:
    return sum(culprit.probability * culprit.hidden_kwh for culprit in culprits)


def _fill_gaps(kwh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gaps filled with each meter's share of the others' load, and the share filled each period."""
    level, is_read = np.nan_to_num(np.abs(mean(kwh)))[:, None] + 1e-9, np.isfinite(kwh)
    level_read = (level * is_read).sum(axis=0)
    common = np.nansum(kwh, axis=0) / np.maximum(level_read, 1e-9)
    return np.where(is_read, kwh, level * common), 1 - level_read / level.sum()


def _traces(kwh: np.ndarray, has_hours: bool) -> tuple[np.ndarray, np.ndarray]:
    """Meters by traces by periods: the shapes of loss that tampering leaves, and when each starts.

    A slowed meter's loss follows its readings; a bypassed meter's appears when it reads zero.
    """
    firsts = np.arange(STARTS) * kwh.shape[1] // STARTS
    slowed = kwh[:, None] * (np.arange(kwh.shape[1]) >= firsts[:, None])
    bypassed = (kwh == 0) * has_hours * kwh.mean(axis=1, keepdims=True)
    return np.concatenate([slowed, bypassed[:, None]], axis=1), np.append(firsts, 0)


def _innovations(series: np.ndarray, load: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Each row's steps, less what the time of day and technical losses would give any of them.

    The first row is the loss. Where it is calm, steps count for more: no other theft drowns them.
    """
    steps = np.diff(series)
    size = np.abs(steps[0])
    weight = 1 / (uniform_filter1d(size, 5) + 0.3 * size.mean() + 1e-6)
    shared = np.vstack([np.diff(load), np.diff(load**2), slot[1:] == np.unique(slot[1:])[:, None]])
    basis, _ = np.linalg.qr((shared * weight).T)
    steps *= weight
    return steps - (steps @ basis) @ basis.T


def _select(candidates: np.ndarray, loss: np.ndarray, meter_of: np.ndarray) -> list[int]:
    """Greedily, the candidates that each explain most of the loss still left; one for a meter."""
    chosen: list[int] = []
    basis = np.empty((0, len(loss)))
    whole = np.einsum("ij,ij->i", candidates, candidates)
    left, is_open = whole.copy(), whole > 1e-12
    while len(chosen) < min(MAX_CULPRITS, len(loss) // 8):
        is_open &= left > 1e-6 * whole
        fit = np.where(is_open, candidates @ loss / np.sqrt(np.maximum(left, 1e-12)), 0)
        best = int(fit.argmax())
        if fit[best] <= 0 or fit[best] ** 2 * min(len(loss), EFFECTIVE_PERIODS) < 4 * (loss @ loss):
            break
        direction = candidates[best] - (basis @ candidates[best]) @ basis
        direction /= np.linalg.norm(direction)
        basis, loss = np.vstack([basis, direction]), loss - (loss @ direction) * direction
        left -= (candidates @ direction) ** 2
        is_open &= meter_of != meter_of[best]
        chosen.append(best)
    return chosen


def _weigh(design: np.ndarray, loss: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's coefficient, its correlation with the loss given the others, and its t squared."""
    inverse = np.linalg.pinv(design @ design.T)
    ratios = inverse @ design @ loss
    own_part = inverse @ design / np.diag(inverse)[:, None]
    own_loss = loss - ratios @ design + ratios[:, None] * own_part
    products = own_part * own_loss
    squared = products.sum(axis=1) ** 2
    explained = squared / ((own_part**2).sum(axis=1) * (own_loss**2).sum(axis=1) + 1e-12)
    independent = min(len(loss) / 2, EFFECTIVE_PERIODS)
    # White's form is small where a few hot days make the whole correlation.
    robust = squared / ((products**2).sum(axis=1) + 1e-12)
    likelihood = -independent * np.log1p(-np.minimum(explained, 1 - 1e-9))
    return ratios, np.sqrt(explained), np.minimum(robust, likelihood)


def _fit_start(
    kwh: np.ndarray, first: int, rest: np.ndarray, is_usable: np.ndarray, slots_per_day: int
) -> int:
    """The day near period `first` from which a slowed meter best explains the `rest` of the loss.

    The search tried only a few starts. The loss steps up on the true one.
    """
    periods, reach = np.arange(len(kwh)), len(kwh) // STARTS
    starts = periods[max(first - reach, 0) : first + reach]
    starts = starts[(starts % slots_per_day == 0) | (starts == first)]
    near = is_usable & (np.abs(periods - first) <= 2 * reach)
    traces = kwh[near] * (periods[near] >= starts[:, None])
    traces -= traces.mean(axis=1, keepdims=True)
    fits = traces @ rest[near] / np.sqrt((traces**2).sum(axis=1) + 1e-12)
    return int(starts[fits.argmax()])


def find_culprits(
    kwh: np.ndarray, loss: np.ndarray, is_usable: np.ndarray, slots_per_day: int
) -> list[Culprit]:
    """The meters whose readings, from some period on, move with the loss."""
    if is_usable.sum() < MIN_PERIODS_TO_EXPLAIN + slots_per_day or len(kwh) not in SEARCHED_METERS:
        return []
    traces, firsts = _traces(kwh, slots_per_day > 1)
    traces = traces.reshape(-1, len(loss))
    row_of, trace_of = np.divmod(np.arange(len(traces)), len(firsts))
    series, slot = np.vstack([loss, traces])[:, is_usable], np.arange(len(loss)) % slots_per_day
    steps = _innovations(series, kwh.sum(axis=0)[is_usable], slot[is_usable])
    chosen = _select(steps[1:], steps[0], row_of)
    if not chosen:
        return []
    ratios, correlation, t_squared = _weigh(steps[1:][chosen], steps[0])
    # Schwarz's approximation to the Bayes factor, shared between the traces that were tried.
    evidence = (t_squared - np.log(min(is_usable.sum(), EFFECTIVE_PERIODS))) / 2
    probability = MAX_PROBABILITY * expit(evidence - np.log(len(firsts)) + logit(PRIOR))
    rows, starts, traces = row_of[chosen], firsts[trace_of[chosen]], traces[chosen]
    for at in np.flatnonzero(starts):
        rest = loss - ratios @ traces + ratios[at] * traces[at]
        starts[at] = _fit_start(kwh[rows[at]], starts[at], rest, is_usable, slots_per_day)
        traces[at] = kwh[rows[at]] * (np.arange(len(loss)) >= starts[at])
    hidden = np.minimum(ratios * traces.sum(axis=1), loss[is_usable].mean() * len(loss))
    error = hidden * (0.1 + 2 / np.sqrt(t_squared + 1))
    found = (rows, probability, starts, hidden, error, correlation)
    is_telling = (ratios >= MIN_HIDDEN_RATIO) & (probability > PRIOR) & (hidden > 0)
    return [Culprit(*values) for values in zip(*(each[is_telling] for each in found), strict=True)]


def balance(
    meter_kwh: np.ndarray, supplied_kwh: np.ndarray, slots_per_day: int, technical_loss: float
) -> Balance:
    """Split the loss. What no meter explains is technical, up to `technical_loss` of the supply."""
    kwh, filled_share = _fill_gaps(meter_kwh.astype(float))
    # A transformer that shows exactly zero has lost its own meter.
    is_usable = np.isfinite(supplied_kwh) & (supplied_kwh != 0) & (filled_share <= MAX_FILLED_SHARE)
    if is_usable.sum() < MIN_PERIODS:
        return Balance()
    loss = supplied_kwh - kwh.sum(axis=0)
    supplied, lost = float(supplied_kwh[is_usable].sum(dtype=float)), loss[is_usable].sum()
    coverage = float(is_usable.mean())
    culprits = find_culprits(kwh, loss, is_usable, slots_per_day) if lost > 0 else []
    explained = coverage * _explained_kwh(culprits)
    technical = float(np.clip(lost - explained, 0, technical_loss * max(supplied, 0)))
    return Balance(coverage, supplied, supplied - lost, technical, lost - technical, culprits)
