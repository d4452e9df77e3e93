"""Each meter's interval, measured from its stamps."""

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S
from etd.read.arrays import run_lengths, run_starts
from etd.read.readings import Readings, compact, constant

LOGGER_STEP_S = 300
"""Anything finer is a logger's samples rather than a meter's intervals."""
_SECONDS = np.arange(1, DAY_S + 1)
_STEPS_S = np.array(
    [
        *_SECONDS[DAY_S % _SECONDS == 0],
        7 * DAY_S,
        14 * DAY_S,
        *(MONTH_S * np.array([1, 2, 3, 6, 12])),
    ]
)
_EDGES_S = np.sqrt(_STEPS_S[:-1] * _STEPS_S[1:].astype(float))
# Readings two to five days apart are a daily meter with gaps.
_EDGES_S[_STEPS_S[:-1] == DAY_S] = 5.5 * DAY_S
# So many equal steps in a row show that a meter was set to another interval.
_REGIME_READINGS = 48


def nearest_step(apart_s: np.ndarray) -> np.ndarray:
    return _STEPS_S[np.searchsorted(_EDGES_S, apart_s)]


def natural_interval(step_s: int, is_dataset: bool) -> int:
    """The interval that readings keep when none is asked for."""
    if step_s > DAY_S:
        return MONTH_S
    return 1800 if step_s < LOGGER_STEP_S and not is_dataset else step_s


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
