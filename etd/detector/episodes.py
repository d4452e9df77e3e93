"""Episodes, the training examples: stretches of real readings, some with simulated theft."""

from dataclasses import dataclass

import numpy as np

from etd.detector.features.panel import DAY_PARTS, Panel, longest_span, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.meters import Meters
from etd.simulate.attacks import apply_attack, as_reported, reading_steps
from etd.simulate.catalogue import GROUPS
from etd.simulate.frauds import CATALOGUE
from etd.simulate.honest_changes import HONEST_CHANGES
from etd.simulate.variations import add_outages, rounded, varied
from etd.windows import median

SCATTERED_SHARE = 0.18
"""The mean share of days attacked, in episodes with attacks on single days."""
DAY_GROUPS = {"scale": 1, "reverse": 2}
"""Attacks that leave a day looking natural get trees of their own; the rest share group 0."""
LASTING_DAY_GROUP = 3
SMALL_PEER_GROUP = 8
ENDED_SHARE = 0.1
"""The share of thefts that stopped weeks before the last reading. A crew would find nothing."""
PAUSING_GROUPS = ("days", "backwards")
"""These frauds can rest for weeks while the means to them stay, so a pause is no end."""
OLD_SHARE, MONTHLY_OLD_SHARE = 0.08, 0.65
"""The share of thefts that began before the record. Bills are often read years into a theft."""
DAYS_IN_MONTH = 30
ARRAYS = ("kwh", "trend", "peer_count")


@dataclass(frozen=True)
class Episodes:
    """What the meters reported, and the truth.

    `true_totals`, `is_theft` and `groups` are episodes by periods. For each episode, `rows` and
    `ends` give the meter that it was cut from and the period that the cut ends before, `folds`
    gives that meter's fold, and `starts` gives the first period of a theft that still goes on.
    """

    panel: Panel
    true_totals: np.ndarray
    is_theft: np.ndarray
    groups: np.ndarray
    rows: np.ndarray
    ends: np.ndarray
    folds: np.ndarray
    starts: np.ndarray


class Simulator:
    """Draws episodes from `meters`, with every kind of tampering but those `left_out`."""

    def __init__(
        self, meters: Meters, peers: Peers, seed: int, left_out: tuple[str, ...] = ()
    ) -> None:
        self.meters, self.peers, self.seed = meters, peers, seed
        self.rng, self.left_out = np.random.default_rng(seed), left_out
        self.spans, self.steps = spans_of(meters), reading_steps(meters.kwh)
        self.has_shape = meters.slots_per_day >= DAY_PARTS
        totals = totals_kwh(meters.by_day)
        self.is_seen = np.isfinite(totals)
        self.span = longest_span(totals)
        self.folds = self.rng.permutation(len(meters))
        # The model may later score a whole town, a street or one meter.
        sizes = (1, SMALL_PEER_GROUP, SMALL_PEER_GROUP, SMALL_PEER_GROUP)
        groups = [np.sort(self.rng.permutation(len(meters))[:size]) for size in sizes]
        self.peer_groups = [peers] * 4 + [Peers.of([meters.take(rows)]) for rows in groups]

    def scattered(self, count: int, length: int, lasting_share: float) -> Episodes:
        """Episodes with single days attacked; in `lasting_share` of them, a run of days instead."""
        panel, rows, ends = self._stretches(count, length)
        episodes, kwh, rng = self._episodes(panel, rows, ends), panel.kwh, self.rng
        is_lasting = rng.random(count) < lasting_share
        rate = rng.uniform(0, 2 * SCATTERED_SHARE, (count, 1)) * ~is_lasting[:, None]
        is_chosen = (rng.random(kwh.shape[:2]) < rate) & (episodes.true_totals > IDLE_KWH)
        names = np.full(is_chosen.shape, "random_scale")
        if self.has_shape:
            names = self._choose("single_day", names.size).reshape(names.shape)
        for name in np.unique(names):
            cells = is_chosen & (names == name)
            steps = self.steps[rows[cells.nonzero()[0]]]
            kwh[cells], episodes.is_theft[cells] = apply_attack(name, kwh[cells], steps, rng)
            episodes.groups[cells] = DAY_GROUPS.get(name, 0)
        self._add_thefts(episodes, np.flatnonzero(is_lasting))
        episodes.groups[is_lasting] = LASTING_DAY_GROUP * self.has_shape
        return episodes

    def lasting(self, count: int, length: int) -> Episodes:
        """Episodes of which two in three have a lasting theft, since there are many kinds to learn.

        Half are played backwards. Honest use rises about as often as it falls, and theft only
        lowers it. So these show how far honest readings fall, whatever theft the data hides.
        """
        panel, rows, ends = self._stretches(count, length)
        kept = self.spans.least + (length - self.spans.least) * self.rng.random(count) ** 1.5
        is_cropped = self.rng.random(count) < (0.35 if length > 3 * self.spans.usual else 0.15)
        cropped = (length - kept.round()) * is_cropped
        panel.kwh[np.arange(length) < cropped[:, None]] = np.nan
        is_backwards = self.rng.random(count) < 0.5
        backwards = panel[is_backwards].played_backwards()
        for name in ARRAYS:
            getattr(panel, name)[is_backwards] = getattr(backwards, name)
        # A meter that has read zero for days may well be dead, so it is no honest example.
        is_live = ~(median(totals_kwh(panel.kwh[:, -self.spans.short :])) == 0)
        is_live |= not is_live.any()
        panel, rows, ends = panel[is_live], rows[is_live], ends[is_live]
        is_thief = np.arange(len(rows)) % 3 > 0
        self._add_honest_changes(panel.kwh, self.steps[rows], is_thief)
        if not self.meters.is_monthly:
            add_outages(panel.kwh, self.rng)
        episodes = self._episodes(panel, rows, ends)
        self._add_thefts(episodes, np.flatnonzero(is_thief))
        return episodes

    def _stretches(self, count: int, length: int) -> tuple[Panel, np.ndarray, np.ndarray]:
        """Stretches of the meters, with their rows and ends. Most have as much history as fits."""
        history = np.minimum(self.is_seen.cumsum(axis=1), length)
        weights = (self.is_seen * history**3.0).ravel()
        cells = self.rng.choice(len(weights), count, p=weights / weights.sum())
        rows, last = np.divmod(cells, self.is_seen.shape[1])
        groups = np.array_split(np.arange(count), len(self.peer_groups))
        parts = [
            Panel.ending(self.meters, peers, rows[group], last[group] + 1, length)
            for peers, group in zip(self.peer_groups, groups, strict=True)
        ]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS}
        if self.has_shape:
            arrays["kwh"] = varied(arrays["kwh"], self.steps[rows], self.rng)
        return Panel(spans=self.spans, **arrays), rows, last + 1

    def _episodes(self, panel: Panel, rows: np.ndarray, ends: np.ndarray) -> Episodes:
        """Episodes with no theft yet, to be changed in place."""
        totals = totals_kwh(panel.kwh).copy()
        return Episodes(
            panel=panel,
            true_totals=totals,
            is_theft=np.zeros(totals.shape, dtype=bool),
            groups=np.zeros(totals.shape, dtype=np.int8),
            rows=rows,
            ends=ends,
            folds=self.folds[rows],
            starts=np.full(len(rows), totals.shape[1]),
        )

    def _choose(self, weight: str, count: int) -> np.ndarray:
        """Names of tampering, drawn by the field of `Draw` that `weight` names."""
        weights = {name: getattr(draw, weight) for name, (_, draw) in CATALOGUE.items()}
        kept = {name: value for name, value in weights.items() if name not in self.left_out}
        weights = kept if any(kept.values()) else weights
        shares = np.array(list(weights.values())) / sum(weights.values())
        return self.rng.choice(list(weights), count, p=shares)

    def _start(self, first_read: int, length: int) -> int:
        """When a lasting change begins. Recent starts, which are harder to see, are likelier."""
        span, short = length - first_read, self.spans.short
        longest = max(span - short, span // 2, 1)
        shortest = min(max(short - 3, 1), longest)
        return length - round(self.rng.uniform(shortest**0.5, longest**0.5) ** 2)

    def _add_honest_changes(self, kwh: np.ndarray, steps: np.ndarray, is_thief: np.ndarray) -> None:
        """A thief may always have had solar panels or a shop, but gets no second change."""
        changes, rng = list(HONEST_CHANGES.values()), self.rng
        shares = [each.interval_share if self.has_shape else each.totals_share for each in changes]
        chosen = np.searchsorted(np.cumsum(shares), rng.random(len(kwh)))
        days_each = DAYS_IN_MONTH if self.meters.is_monthly else 1
        for row in np.flatnonzero(chosen < len(changes)):
            change, first = changes[chosen[row]], int(np.isfinite(kwh[row]).any(axis=1).argmax())
            if rng.random() >= change.always_share:
                if is_thief[row]:
                    continue
                first = self._start(first, kwh.shape[1])
            days = kwh[row, first:]
            changed = rounded(change.apply(days / days_each, rng) * days_each, steps[row])
            days[:] = np.where(np.isnan(days), np.nan, changed)

    def _add_thefts(self, episodes: Episodes, thieves: np.ndarray) -> None:
        kwh, rng, length = episodes.panel.kwh, self.rng, episodes.panel.kwh.shape[1]
        is_monthly = self.meters.is_monthly
        weight = "interval" if self.has_shape else "monthly" if is_monthly else "daily"
        for row, name in zip(thieves, self._choose(weight, len(thieves)), strict=True):
            first_read = int(np.isfinite(episodes.true_totals[row]).argmax())
            is_old = rng.random() < (MONTHLY_OLD_SHARE if is_monthly else OLD_SHARE)
            start, stop = first_read if is_old else self._start(first_read, length), length
            tamper, draw = CATALOGUE[name]
            can_pause = draw.group in PAUSING_GROUPS
            if rng.random() < ENDED_SHARE and not can_pause:
                stop -= rng.integers(self.spans.medium, 2 * self.spans.usual)
            if stop <= start:
                continue
            days, steps = kwh[row, start:stop], self.steps[episodes.rows[[row]]]
            reported, is_theft = as_reported(tamper(days, rng), days, steps)
            is_theft &= episodes.true_totals[row, start:stop] > IDLE_KWH
            # Tampering that hides next to nothing is no theft, and must not pass for honest use.
            if is_theft[0 if can_pause else -self.spans.medium :].any():
                days[:], episodes.is_theft[row, start:stop] = reported, is_theft
                episodes.groups[row] = GROUPS.index(draw.group) * self.has_shape
                episodes.starts[row] = start if stop == length else length
