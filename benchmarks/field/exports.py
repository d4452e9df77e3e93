"""A utility's own export: real homes on one calendar, some stealing and some changing honestly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.field.hidden_frauds import FRAUDS, HONEST_CHANGES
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

    def chunks(self) -> Iterator[Meters]:
        yield self.meters


def stretches_as_homes(homes: Meters, days: int) -> Meters:
    """Each home's back-to-back stretches as separate meters, all on the first stretch's dates.

    `days` is a whole number of weeks, so that weekdays stay in place. The seasons differ from
    meter to meter, so the peers say nothing of the weather, which makes the test harder.
    A stretch is kept if 95% of it was read and its first half shows a house that is lived in.
    """
    count = len(homes.dates) // days
    kwh = homes.by_day[:, -count * days :].reshape(len(homes) * count, days, -1)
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
