"""A shortcut for files with a row every second, which does not change the result."""

from dataclasses import replace

import numpy as np

from etd.clock import is_repeated
from etd.intervals import interval_seconds
from etd.read.arrays import run_lengths
from etd.read.options import ReadOptions
from etd.read.readings import Meaning, Readings, compact, constant


def fold_minutes(readings: Readings, meaning: Meaning, options: ReadOptions) -> Readings:
    """Replace each whole minute of per-second power by its mean: a sixtieth of the work to come."""
    is_plain = options.downsample == "mean" and options.repeats is None and meaning.stamps != "end"
    fits = interval_seconds(options.interval or "1min") % 60 == 0
    if (
        not (meaning.is_power and is_plain and fits)
        or readings.length_s[:1].any()
        or meaning.is_export
    ):
        return readings
    stamp_s = readings.stamp_s
    is_start = np.ones(len(readings), bool)
    np.not_equal(stamp_s[1:] - stamp_s[:-1], 1, out=is_start[1:])
    is_start |= stamp_s // 60 * 60 == stamp_s
    if len(series := compact(readings.series)) > 1:
        is_start[1:] |= series[1:] != series[:-1]
    starts = np.flatnonzero(is_start)
    sizes = run_lengths(starts, len(readings))
    is_whole = sizes == 60
    if options.timezone:
        # Each pass through a repeated hour must meet the other second by second.
        is_whole &= ~is_repeated(stamp_s[starts], options.timezone, np.zeros(1, bool))
    if 60 * np.count_nonzero(is_whole) <= len(readings) / 2:
        return readings
    rows = np.flatnonzero(is_start | np.repeat(~is_whole, sizes))
    seconds = run_lengths(rows, len(readings)).astype(np.int32)
    return replace(
        readings.take(rows),
        value=np.add.reduceat(readings.value, rows) / seconds,
        length_s=seconds,
        rows=seconds,
        step_s=constant(np.int32(1), len(rows)),
    )
