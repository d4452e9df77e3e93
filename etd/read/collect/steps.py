"""Each meter's interval, measured from its stamps."""

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S, nearest_step
from etd.read.arrays import run_lengths, run_starts
from etd.read.readings import Readings, compact, constant

LOGGER_STEP_S = 300
"""Anything finer is a logger's samples rather than a meter's intervals."""
MAX_COARSE_SHARE = 1 / 3
# So many equal steps in a row show that a meter was set to another interval.
_REGIME_READINGS = 48


def natural_interval(step_s: np.ndarray, is_dataset: np.ndarray | bool) -> np.ndarray:
    """The interval that readings keep when none is asked for, or 0 for an unknown step."""
    is_logger = (step_s > 0) & (step_s < LOGGER_STEP_S) & ~np.asarray(is_dataset)
    return np.where(step_s > DAY_S, MONTH_S, np.where(is_logger, 1800, step_s))


def common_interval(intervals_s: np.ndarray) -> int:
    """The coarsest of the meters' intervals, unless only a few are daily or monthly.

    Those few would cost all the others the shape of their days, or the days themselves.
    """
    for limit_s in (DAY_S, MONTH_S):
        if np.mean(intervals_s >= limit_s) <= MAX_COARSE_SHARE:
            return int(intervals_s[intervals_s < limit_s].max())
    return MONTH_S


def _elect(owners: np.ndarray, steps_s: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each owner, its finest step that is not rare, that step's votes and all its votes.

    Gaps make longer steps and stray stamps make shorter ones, but gaps are far more common.
    """
    pairs, pair_of = np.unique(owners.astype(np.int64) << 32 | steps_s, return_inverse=True)
    votes, owners = np.bincount(pair_of, votes), pairs >> 32
    starts = run_starts(owners)
    most = np.repeat(np.maximum.reduceat(votes, starts), run_lengths(starts, len(votes)))
    common = np.flatnonzero(4 * votes > most)
    won = common[run_starts(owners[common])]
    return owners[won], pairs[won] & 0xFFFFFFFF, votes[won], np.add.reduceat(votes, starts)


def _with_regimes(
    step_of_row: np.ndarray,
    series: np.ndarray,
    rows: np.ndarray,
    steps_s: np.ndarray,
    votes: np.ndarray,
) -> np.ndarray:
    """Follow a meter that changes its interval, say from 30 minutes to 5."""
    starts = run_starts(series[rows], steps_s)
    lasts = (np.add.reduceat(votes, starts) >= _REGIME_READINGS) & (steps_s[starts] <= 3600)
    rows, steps_s = rows[starts[lasts]], steps_s[starts[lasts]]
    if (step_of_row[rows] == steps_s).all():
        return step_of_row
    latest = np.searchsorted(rows, np.arange(len(series)), "right") - 1
    has_none_yet = (latest < 0) | (series[rows[latest]] != series)
    latest = np.minimum(latest + has_none_yet, len(rows) - 1)
    return np.where(series[rows[latest]] == series, steps_s[latest], step_of_row)


class StepGauge:
    def __init__(self) -> None:
        self._usual_s: dict[int, int] = {}

    def measure(self, readings: Readings) -> np.ndarray:
        """The step of each of these sorted readings: 0 where nothing shows it."""
        stated = compact(readings.step_s)
        if stated.all():
            return readings.step_s
        series, apart_s = readings.series, np.diff(readings.stamp_s, append=readings.stamp_s[-1])
        firsts = run_starts(series)
        apart_s[firsts[1:] - 1] = 0
        rows = run_starts(apart_s)
        votes, is_step = run_lengths(rows, len(apart_s)), apart_s[rows] > 0
        rows, votes = rows[is_step], votes[is_step]
        steps_s = nearest_step(apart_s[rows])
        if len(rows):
            for meaning, step_s, *_ in zip(
                *_elect(readings.meaning[rows], steps_s, votes), strict=True
            ):
                self._usual_s.setdefault(int(meaning), int(step_s))
        meanings, meaning_of = np.unique(readings.meaning[firsts], return_inverse=True)
        step_of_series = np.array([self._usual_s.get(m, 0) for m in meanings], np.int32)[meaning_of]
        if len(rows):
            owners, own_s, own_votes, all_votes = _elect(series[rows], steps_s, votes)
            at = np.searchsorted(series[firsts], owners)
            # A meter with a few scattered readings has the interval of the others in its file.
            is_shown = (own_votes >= 3) & (
                (own_s < step_of_series[at]) | (own_votes >= 0.4 * all_votes)
            )
            is_shown |= (own_votes >= 2) & (own_votes == all_votes)
            step_of_series[at[is_shown]] = own_s[is_shown]
        if (step_of_series == step_of_series[0]).all():
            measured = constant(step_of_series[0], len(series))
        else:
            measured = np.repeat(step_of_series, run_lengths(firsts, len(series)))
        if len(rows):
            measured = _with_regimes(measured, series, rows, steps_s, votes)
        return np.where(stated > 0, stated, measured) if stated.any() else measured
