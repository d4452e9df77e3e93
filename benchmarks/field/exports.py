"""A utility's own export: real homes on one calendar, some stealing and some changing honestly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.field.hidden_frauds import FRAUDS, HONEST_CHANGES
from etd.detector.features.panel import DAILY_SPANS
from etd.meters import Meters

THEFT_SHARE = 50 / 525
CHANGED_SHARE = 0.03
MIN_KWH_PER_DAY = 1


@dataclass(frozen=True)
class InMemory:
    """Meters in the place of an open file."""

    meters: Meters

    def __len__(self) -> int:
        return len(self.meters)

    def chunks(self, shard: tuple[int, int] = (0, 1)) -> Iterator[Meters]:
        assert shard == (0, 1)
        yield self.meters


def stretches_as_homes(homes: Meters, days: int, is_one_season: bool = False) -> Meters:
    """Each home's stretches as separate meters, all on the last stretch's dates.

    `days` is a whole number of weeks, so that weekdays stay in place. Back-to-back stretches
    differ in season, so the peers say nothing of the weather, which makes the test harder.
    In one season they lie a year apart, and are fewer.
    A stretch is kept if 95% of it was read and its first half shows a house that is lived in.
    """
    ends = range(len(homes.dates), days - 1, -(DAILY_SPANS.year if is_one_season else days))
    stretches, count = [homes.by_day[:, end - days : end] for end in ends[::-1]], len(ends)
    kwh = np.stack(stretches, axis=1).reshape(len(homes) * count, days, -1)
    ids = np.array([f"{name}-{number:02}" for name in homes.ids for number in range(count)])
    is_kept = np.isfinite(kwh).mean(axis=(1, 2)) > 0.95
    is_kept &= np.nansum(kwh[:, : days // 2], axis=(1, 2)) > MIN_KWH_PER_DAY * days / 2
    series = kwh[is_kept].reshape(is_kept.sum(), -1)
    return Meters.from_array(ids[is_kept], homes.dates[-days], homes.interval, series)


def with_thieves(
    homes: Meters, seed: int, theft_share: float = THEFT_SHARE
) -> tuple[Meters, pd.DataFrame]:
    """The export, and each meter's `story`, `is_theft`, `stolen_kwh` and `true_start`.

    A story starts after the first third of the record, and at least two weeks before its end.
    """
    rng, days, length = np.random.default_rng(seed), homes.by_day.copy(), len(homes.dates)
    weekday = pd.DatetimeIndex(homes.dates).day_of_week.to_numpy()
    stories = [
        *np.resize(rng.permutation(list(FRAUDS)), round(theft_share * len(homes))),
        *np.resize(rng.permutation(list(HONEST_CHANGES)), round(CHANGED_SHARE * len(homes))),
    ]
    stories = rng.permutation(stories + [""] * (len(homes) - len(stories)))
    starts = rng.integers(length // 3, length - 13, len(homes))
    for row in np.flatnonzero(stories):
        since = days[row, starts[row] :]
        shown = (FRAUDS | HONEST_CHANGES)[stories[row]](since, weekday[starts[row] :], rng)
        since[:] = np.where(np.isnan(since), np.nan, shown.round(3))
    is_theft = np.isin(stories, list(FRAUDS))
    truth = {
        "meter_id": homes.ids,
        "home": [name.split("-")[0] for name in homes.ids],
        "story": stories,
        "is_theft": is_theft,
        "stolen_kwh": is_theft * np.nansum(homes.by_day - days, axis=(1, 2), dtype=float),
        "true_start": homes.dates[starts],
    }
    return replace(homes, kwh=days.reshape(len(homes), -1)), pd.DataFrame(truth)
