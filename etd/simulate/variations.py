"""Data augmentation, so that trees do not memorise a small sample of real customers."""

import numpy as np

from etd.windows import mean

VARIED_SHARE = 0.65
GAP_SHARE = 0.02
OUTAGE_SHARE = 0.15


def rounded(kwh: np.ndarray, step: float) -> np.ndarray:
    """The readings at a meter's precision."""
    return np.rint(kwh / step) * step


def varied(kwh: np.ndarray, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Homes that might have been: most are shifted in time, resized or mixed with another.

    `kwh` is homes by days by slots, and `steps` is each home's precision. A few gaps are added.
    """
    count, days, slots = kwh.shape
    series = kwh.reshape(count, -1)
    usual = np.fmax(mean(series), 1e-6)
    homes = series.copy()
    for row in np.flatnonzero(rng.random(count) < VARIED_SHARE):
        home = np.roll(series[row], round(rng.normal(0, slots / 4))).clip(0) / usual[row]
        if rng.random() < 0.3:
            other = rng.integers(count)
            home += np.fmax(series[other], 0) / usual[other] * rng.uniform(0.1, 0.7) * (home > 0)
        if rng.random() < 0.3:
            home *= np.exp(rng.uniform(0, 0.25) * rng.standard_normal(len(home), np.float32))
        home = home ** rng.lognormal(0, 0.22) * usual[row] * rng.lognormal(0, 0.5)
        homes[row] = rounded(home, steps[row])
    for start in rng.integers(0, homes.size, round(GAP_SHARE * count * days)):
        homes.ravel()[start : start + rng.integers(1, slots)] = np.nan
    return homes.reshape(kwh.shape)


def add_outages(kwh: np.ndarray, rng: np.random.Generator) -> None:
    """Give some rows of `kwh`, homes by days by slots, a power cut of up to three days.

    A cut on one street is too small for the peers to reveal. Most are placed near the end of the
    record, where they look most like the start of a theft.
    """
    count, days, slots = kwh.shape
    for series in (
        kwh[row].reshape(-1) for row in np.flatnonzero(rng.random(count) < OUTAGE_SHARE)
    ):
        length = int(np.ceil(min(3 * rng.random() ** 2, days / 8) * slots))
        stop = len(series) - int((len(series) - length) * rng.random() ** 4)
        series[stop - length : stop] *= 0
