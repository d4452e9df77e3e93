"""Dead, stuck and spiking meters, defined once for the reader's findings and the visit plan.

Gaps are passed over, so a run of equal readings continues across one.
"""

from dataclasses import dataclass

import numpy as np

from etd.clock import DAY_S

SPIKE_RATIO, SPIKE_OTHER_READINGS = 30, 5
STUCK_READINGS, STUCK_S = 7, DAY_S
DEAD_READINGS, DEAD_S = 3, 7 * DAY_S


@dataclass(frozen=True)
class Fault:
    """The meters that show one fault. Each array has an item for each of those meters."""

    meters: np.ndarray
    """The meter's number."""
    starts: np.ndarray
    """The number of the interval in which the fault begins."""
    sizes: np.ndarray
    """For a spike, its kWh. For the other faults, the number of equal readings."""


@dataclass(frozen=True)
class Faults:
    dead: Fault
    """The meter reads only zero, or ends in zeros for a week and at least 3 readings."""
    stuck: Fault
    """It repeats one value above zero for a day and at least 7 readings; the latest such run."""
    spiking: Fault
    """Its peak is over 30 times the mean of its other readings above zero."""


def find_faults(kwh: np.ndarray, interval_s: int) -> Faults:
    """The faults in an array of meters by intervals, in kWh, where NaN is a gap."""
    meters, intervals = np.nonzero(~np.isnan(kwh))
    return find_faults_in_rows(meters, intervals, kwh[meters, intervals], interval_s)


def find_faults_in_rows(
    meters: np.ndarray, intervals: np.ndarray, kwh: np.ndarray, interval_s: int
) -> Faults:
    """The same for a row for each reading, sorted by meter and interval, without gaps."""
    if not len(kwh):
        none = Fault(meters, intervals, kwh)
        return Faults(dead=none, stuck=none, spiking=none)
    is_first = np.append(True, meters[1:] != meters[:-1])
    firsts = np.flatnonzero(is_first)
    ends = np.append(firsts[1:], len(kwh))
    runs = np.flatnonzero(is_first | np.append(True, kwh[1:] != kwh[:-1]))
    lengths = np.diff(runs, append=len(kwh))

    def fault(rows: np.ndarray, sizes: np.ndarray) -> Fault:
        return Fault(meters[rows], intervals[rows], sizes)

    last = np.searchsorted(runs, ends) - 1
    is_lasting = (lengths[last] >= max(DEAD_READINGS, DEAD_S / interval_s)) | (runs[last] == firsts)
    dead = last[is_lasting & (kwh[runs[last]] == 0)]

    flat = np.flatnonzero(lengths >= max(STUCK_READINGS, STUCK_S / interval_s))
    flat = flat[kwh[runs[flat]] > 0]
    stuck = flat[np.diff(meters[runs[flat]], append=-1) != 0]

    peak = np.maximum.reduceat(kwh, firsts)
    others = np.add.reduceat(kwh > 0, firsts, dtype=int) - 1
    rest_kwh = np.add.reduceat(np.maximum(kwh, 0), firsts) - peak
    spiky = (others >= SPIKE_OTHER_READINGS) & (peak * others > SPIKE_RATIO * rest_kwh)
    spans = zip(firsts[spiky], ends[spiky], strict=True)
    peaks = np.array([first + kwh[first:end].argmax() for first, end in spans], int)
    return Faults(
        dead=fault(runs[dead], lengths[dead]),
        stuck=fault(runs[stuck], lengths[stuck]),
        spiking=fault(peaks, peak[spiky]),
    )
