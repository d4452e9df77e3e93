"""Stretches of readings, each ending on its own date, beside what the peers did meanwhile."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from etd.detector.features.peers import Peers
from etd.detector.features.totals import log_kwh, totals_kwh
from etd.meters import Meters
from etd.windows import Features, earlier, lagged, plain_mean, quantiles, ratio, summed, tail

FLOOR_KW = 0.005
DAY_PARTS = 6
Profiles = dict[int, list[np.ndarray]]
"""By the number of earlier days that they look back over."""


class Spans(NamedTuple):
    """Lengths of time, in periods: days, or months for monthly data."""

    short: int
    medium: int
    usual: int
    year: int
    """For days, a whole number of weeks."""
    horizon: int
    """How far back a meter's score looks."""
    least: int
    """The fewest periods that a meter can be scored on."""
    trusted: int
    """The fewest periods that give both a meter's habits and time for a change."""


DAILY_SPANS = Spans(short=7, medium=14, usual=28, year=364, horizon=1830, least=3, trusted=35)
MONTHLY_SPANS = Spans(short=2, medium=4, usual=12, year=12, horizon=120, least=3, trusted=8)


def spans_of(meters: Meters) -> Spans:
    return MONTHLY_SPANS if meters.is_monthly else DAILY_SPANS


def reading_ends(totals: np.ndarray) -> np.ndarray:
    """One past each meter's last period with a reading."""
    return totals.shape[1] - np.isfinite(totals)[:, ::-1].argmax(axis=1)


def longest_span(totals: np.ndarray) -> int:
    """The most periods from any meter's first reading to its last."""
    return int((reading_ends(totals) - np.isfinite(totals).argmax(axis=1)).max())


def cut(values: np.ndarray, rows: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """For each row, the `length` periods before its end, with gaps before the calendar starts."""
    periods = ends[:, None] + np.arange(-length, 0)
    stretch = values[rows[:, None], periods.clip(0)]
    stretch[periods < 0] = np.nan
    return stretch


@dataclass(frozen=True, eq=False)
class Panel:
    """`kwh` is rows by periods by slots; the peers' `trend` and count are rows by periods."""

    kwh: np.ndarray
    trend: np.ndarray
    peer_count: np.ndarray
    spans: Spans

    @classmethod
    def ending(
        cls, meters: Meters, peers: Peers, rows: np.ndarray, ends: np.ndarray, length: int
    ) -> Self:
        trend, count = (
            cut(series[None], np.zeros_like(rows), ends, length)
            for series in (peers.trend, peers.count)
        )
        return cls(cut(meters.by_day, rows, ends, length), trend, count, spans_of(meters))

    @classmethod
    def latest(cls, meters: Meters, peers: Peers) -> Self:
        """Each meter up to its last reading."""
        ends = reading_ends(totals_kwh(meters.by_day))
        length = min(len(meters.dates), spans_of(meters).horizon)
        return cls.ending(meters, peers, np.arange(len(meters)), ends, length)

    @classmethod
    def whole(cls, meters: Meters, peers: Peers) -> Self:
        length = len(meters.dates)
        return cls.ending(
            meters, peers, np.arange(len(meters)), np.full(len(meters), length), length
        )

    def __getitem__(self, cells: tuple[slice | np.ndarray, slice] | slice | np.ndarray) -> Self:
        return replace(
            self, kwh=self.kwh[cells], trend=self.trend[cells], peer_count=self.peer_count[cells]
        )

    def spliced(self, ends: np.ndarray, length: int, latest: int) -> Self:
        """The `length` periods before each row's end, followed at once by its `latest` periods."""
        rows = np.arange(len(ends))
        kwh, trend, peer_count = (
            np.concatenate([cut(values, rows, ends, length), tail(values, latest)], axis=1)
            for values in (self.kwh, self.trend, self.peer_count)
        )
        return replace(self, kwh=kwh, trend=trend, peer_count=peer_count)

    def played_backwards(self) -> Self:
        """Each row's periods in the opposite order, from its last to its first that was read.

        Within a day, time still runs forwards. Days are parted at 4:00, when least is happening,
        so that they still join up at midnight.
        """
        count, length, slots = self.kwh.shape
        source = self.is_seen.argmax(axis=1)[:, None] + np.arange(length)[::-1]
        rows, is_outside = np.arange(count)[:, None], source >= length
        kwh, trend, peer_count = (
            values[rows, source.clip(max=length - 1)]
            for values in (self.kwh, self.trend, self.peer_count)
        )
        night = slice(slots // DAY_PARTS)
        kwh[is_outside] = np.nan
        followers = kwh[:, :-2, night]
        kwh[:, 2:, night] = np.where(np.isnan(followers), kwh[:, 2:, night], followers)
        return replace(self, kwh=kwh, trend=trend, peer_count=peer_count)

    @property
    def has_shape(self) -> bool:
        """Whether a day has enough readings to have a shape."""
        return self.kwh.shape[2] >= DAY_PARTS

    @cached_property
    def totals(self) -> np.ndarray:
        return totals_kwh(self.kwh)

    @cached_property
    def is_seen(self) -> np.ndarray:
        return np.isfinite(self.totals)

    def share_of_slots(self, is_true: np.ndarray) -> np.ndarray:
        """Rows by periods: the share of each period's slots, or NaN where it was not seen."""
        return np.where(self.is_seen, plain_mean(is_true), np.float32("nan"))

    @cached_property
    def negative(self) -> np.ndarray:
        """Rows by periods: 1 where any reading is negative."""
        return np.sign(self.share_of_slots(self.kwh < 0))

    @cached_property
    def log_kw(self) -> np.ndarray:
        """Log power. Gaps repeat the day's last reading; a day that was not seen is all NaN."""
        slots = self.kwh.shape[2]
        log_kw = np.log(np.maximum(self.kwh, 0) * (slots / 24) + FLOOR_KW)
        has_gaps = self.is_seen & ~np.isfinite(summed(log_kw))
        is_read = np.isfinite(log_kw[has_gaps])
        source = np.where(is_read, np.arange(slots), is_read.argmax(axis=1)[:, None])
        source = np.maximum.accumulate(source, axis=1)
        log_kw[has_gaps] = np.take_along_axis(log_kw[has_gaps], source, axis=1)
        log_kw[~self.is_seen] = np.nan
        return log_kw

    @cached_property
    def log_steps(self) -> np.ndarray:
        """The log size of each change in power: the appliances, without the always-on load."""
        return np.log(np.abs(np.diff(np.exp(self.log_kw))) + 2 * FLOOR_KW)

    @cached_property
    def day_parts(self) -> np.ndarray:
        """Mean log power in each sixth of the day, less the day's."""
        parts = np.array_split(self.log_kw, DAY_PARTS, axis=2)
        means = np.stack([plain_mean(part) for part in parts], axis=2)
        return means - plain_mean(means)[..., None]

    def profiles(self, last: int) -> Profiles:
        """For each slot of the `last` days, the low, middle and high log power of earlier days."""
        return {
            length: quantiles(earlier(self.log_kw, length, last), 0.2, 0.5, 0.8)
            for length in (self.spans.short, self.spans.usual)
        }

    @cached_property
    def levels(self) -> Features:
        """How high each period was, in logs. These are what theft lowers.

        `against_peers` is the total less the peers' trend. `lowest`, `base`, `middle`, `high` and
        `peak` are the day's minimum, 20th, 50th and 80th percentiles, and maximum of power.
        """
        total = log_kwh(self.totals)
        levels = {"total": total, "against_peers": total - self.trend}
        if self.has_shape:
            names = ("lowest", "base", "middle", "high", "peak")
            levels |= zip(names, quantiles(self.log_kw, 0, 0.2, 0.5, 0.8, 1), strict=True)
        return levels

    @cached_property
    def textures(self) -> Features:
        """What each period looked like, whatever its level. These are what tampering distorts.

        - `zeros`, `replayed` and `at_peak` are the shares of readings that are zero or less, that
          equal the reading a week earlier, and that equal the day's maximum.
        - `roughness` and `calm` are the median and the lower quartile of the steps between
          readings, and `swing` is the readings' standard deviation, all in log power.
        - `seam` is the jump at midnight, against the jump if both days were read backwards.
        - `daylight` is the level from 8:00 to 16:00 against the day's, and each `tilt` compares a
          sixth of the day with its mirror image.
        """
        unseen = np.where(self.is_seen, np.float32(0), np.nan)
        textures = {
            "zeros": ratio(summed(self.kwh <= 0), summed(np.isfinite(self.kwh))) + unseen,
            "replayed": self.share_of_slots((self.kwh == lagged(self.kwh, 7)) & (self.kwh > 0)),
        }
        if not self.has_shape:
            step = np.abs(self.levels["total"] - lagged(self.levels["total"], 1))
            return textures | {"roughness": np.log(step + 0.02)}
        steps = np.abs(np.diff(self.log_kw))
        calm, typical = quantiles(steps, 0.25, 0.5)
        tilts = self.day_parts - self.day_parts[..., ::-1]
        first, final = self.log_kw[..., 0], self.log_kw[..., -1]
        jump, jump_backwards = np.abs(first - lagged(final, 1)), np.abs(final - lagged(first, 1))
        return textures | {
            "seam": np.log((jump + 0.05) / (jump_backwards + 0.05)),
            "daylight": plain_mean(self.day_parts[..., 2:4]),
            "roughness": np.log(typical + 0.02),
            "calm": np.log(calm + 0.02),
            "swing": np.sqrt(plain_mean((self.log_kw - plain_mean(self.log_kw)[..., None]) ** 2)),
            "at_peak": self.share_of_slots(self.log_kw == self.levels["peak"][..., None]),
            **{f"tilt{part}": tilts[..., part] for part in range(DAY_PARTS // 2)},
        }
