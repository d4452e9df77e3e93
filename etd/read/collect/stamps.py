"""What the stamps of all the files show together: strays, the end that they mark, and the zone."""

from dataclasses import dataclass, field

import numpy as np

from etd.clock import DAY_S, LAST_YEAR, zone_from_offsets
from etd.errors import EtdError
from etd.read.arrays import distinct_rows

_HOUR_S, _YEAR_H = 3600, 8766
_STRAY_HOURS, _RESET_H = 3, 5 * _YEAR_H
# More instants than this with two offsets are meters in different zones, not a change of clocks.
_MAX_DOUBLE_OFFSETS = 8


class StampCounts:
    """The number of readings in each hour since 1970."""

    def __init__(self) -> None:
        self._counts = np.zeros((LAST_YEAR - 1968) * _YEAR_H, np.int32)

    def add(self, stamp_s: np.ndarray) -> None:
        hours = stamp_s // _HOUR_S
        counts = np.bincount(hours - (first := hours.min()))
        self._counts[first : first + len(counts)] += counts

    def usual_span_s(self, is_monthly: bool) -> tuple[int, int]:
        """From the first to just after the last hour of readings, leaving out strays.

        Strays are a small share of the readings, beyond a long hole at either end. They fall within
        a few hours, as a mistyped stamp does, or lie years away, as those of a reset clock do.
        """
        hours = np.flatnonzero(self._counts != 0)
        if not len(hours):
            return 0, 0
        days_apart = np.diff(np.unique(hours // 24))
        usual_days = np.quantile(days_apart, 0.5, method="lower") if len(days_apart) > 1 else 1
        hole_h = 24 * max(300 if is_monthly else 60, 4 * usual_days)
        clusters = np.split(hours, np.flatnonzero(np.diff(hours) > hole_h) + 1)
        sizes = [self._counts[cluster].sum() for cluster in clusters]
        main, total = clusters[np.argmax(sizes)], sum(sizes)
        few = max(total * (0.01 if is_monthly else 0.05), min(2, total // 10))

        def is_stray(cluster: np.ndarray, size: int) -> bool:
            apart_h = max(main[0] - cluster[-1], cluster[0] - main[-1])
            return (
                apart_h > 0 and size <= few and (len(cluster) <= _STRAY_HOURS or apart_h > _RESET_H)
            )

        kept = [c for c, size in zip(clusters, sizes, strict=True) if not is_stray(c, size)]
        return int(kept[0][0]) * _HOUR_S, int(kept[-1][-1] + 1) * _HOUR_S


@dataclass
class TableEnds:
    """The first two and the last of a table's stamps."""

    column: str = ""
    """The values that the stamps belong to."""
    earliest_s: list[int] = field(default_factory=list)
    last_s: int = 0

    def add(self, stamp_s: np.ndarray) -> None:
        first_s, last_s = int(stamp_s.min()), int(stamp_s.max())
        second_s = int(stamp_s.min(where=stamp_s > first_s, initial=last_s))
        self.earliest_s = sorted({*self.earliest_s, first_s, second_s})[:2]
        self.last_s = max(self.last_s, last_s)

    @property
    def stamps(self) -> str | None:
        """'end' if they run from 00:15 to 00:00, 'maybe end' if only one end fits, or 'start'."""
        step_s = self.earliest_s[-1] - self.earliest_s[0]
        if not 60 <= step_s <= DAY_S // 4:
            return None
        first_s, last_s = self.earliest_s[0] % DAY_S, self.last_s % DAY_S
        if first_s == step_s and last_s == 0:
            return "end"
        if first_s == 0 or last_s == DAY_S - step_s:
            return "start"
        return "maybe end" if first_s == step_s or last_s == 0 else None


def shown_zone(offsets: list[np.ndarray], place: str) -> str | None:
    """The zone that rows of an instant and a UTC offset show, if the offset ever changes."""
    if not offsets:
        return None
    rows = np.concatenate(offsets)
    instants, offsets_s = rows[distinct_rows(*rows.T)[0]].T
    is_double = np.isin(instants, instants[1:][np.diff(instants) == 0])
    if is_double.sum() > _MAX_DOUBLE_OFFSETS or is_double.all():
        raise EtdError(
            f"{place}: the stamps show different clocks at one time. Settle it with --timezone "
            "and the zone to read them in."
        )
    return zone_from_offsets(instants[~is_double], offsets_s[~is_double])
