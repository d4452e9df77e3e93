"""Training examples: stretches of the user's own readings, some with simulated tampering."""

from dataclasses import dataclass

import numpy as np

from etd.detector.features.panel import DAY_PARTS, Panel, longest_span, spans_of
from etd.detector.features.peers import Peers
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.meters import Meters
from etd.simulate.attacks import (
    ATTACKS,
    SIX_ATTACKS,
    apply_attack,
    as_reported,
    reading_steps,
    swap,
)
from etd.simulate.honest_changes import after_an_event, varied

DAY_ATTACKS = dict.fromkeys(SIX_ATTACKS, 1.0) | {"scale": 2.0, "reverse": 1.3}
DAY_ATTACKS |= dict.fromkeys(("cap", "subtract", "on_off", "peak_scale"), 0.15)
"""How often each family is drawn. Those that are hard to see get more examples."""
LASTING_ATTACKS = DAY_ATTACKS | dict.fromkeys(("ramp", "replay", "swap"), 0.15)
COARSE_ATTACKS = {"scale": 4.0, "random_scale": 1.5} | dict.fromkeys(
    ("random_mean", "flat_mean", "cap", "subtract", "on_off", "ramp", "replay", "swap"), 0.5
)
ON_A_TIMER = {"cut_window": 0.4, "peak_scale": 0.5, "random_scale": 0.1}
STEADY_SHARES = dict.fromkeys(("scale", "cap", "subtract"), 0.65) | ON_A_TIMER
"""How often a family keeps one setting for the whole run."""
GROUP_OF_ATTACK = {"scale": 1, "reverse": 2}
"""The attacks that leave a day looking natural get trees of their own; the rest share group 0."""
LASTING_GROUP = 3
SCATTERED_SHARE = 0.18
SMALL_GROUP = 8
EVENT_SHARE = 0.1


@dataclass(frozen=True)
class Episodes:
    """What the meters reported, what they really used, and on which periods the two differ."""

    panel: Panel
    true_totals: np.ndarray
    is_theft: np.ndarray
    groups: np.ndarray
    folds: np.ndarray


class Simulator:
    """Draws episodes from meters that are taken to be honest."""

    def __init__(
        self, meters: Meters, peers: Peers, seed: int, left_out: tuple[str, ...] = ()
    ) -> None:
        self.meters, self.rng, self.left_out = meters, np.random.default_rng(seed), left_out
        self.spans, self.steps = spans_of(meters), reading_steps(meters.kwh)
        self.has_shape = meters.slots_per_day >= DAY_PARTS
        totals = totals_kwh(meters.by_day)
        self.is_seen = np.isfinite(totals)
        self.span = longest_span(totals)
        self.folds = self.rng.permutation(len(meters))
        # The model may later score a whole town, a street or one meter.
        groups = [
            np.sort(self.rng.permutation(len(meters))[:size]) for size in (1, *[SMALL_GROUP] * 3)
        ]
        self.peer_groups = [peers] * 4 + [Peers.of([meters.take(rows)]) for rows in groups]

    def _draw(self, count: int, length: int) -> tuple[Panel, np.ndarray]:
        """Honest stretches, mostly with as much history as the data has, and their meters."""
        history = np.minimum(self.is_seen.cumsum(axis=1), min(length, 3 * self.spans.usual))
        weights = (self.is_seen * history**3.0).ravel()
        cells = self.rng.choice(len(weights), count, p=weights / weights.sum())
        rows, last = np.divmod(cells, self.is_seen.shape[1])
        groups = np.array_split(np.arange(count), len(self.peer_groups))
        parts = [
            Panel.ending(self.meters, peers, rows[group], last[group] + 1, length)
            for peers, group in zip(self.peer_groups, groups, strict=True)
        ]
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("kwh", "trend", "peer_count")
        }
        if self.has_shape:
            arrays["kwh"] = varied(arrays["kwh"], self.steps[rows], self.rng)
        return Panel(spans=self.spans, **arrays), rows

    def _choose(self, shares: dict[str, float], count: int) -> np.ndarray:
        names = [name for name in shares if name not in self.left_out] or list(shares)
        weights = np.array([shares[name] for name in names])
        return self.rng.choice(names, count, p=weights / weights.sum())

    def scattered(self, count: int, length: int, lasting_share: float) -> Episodes:
        """Episodes with single days attacked; in `lasting_share` of them, a run of days instead."""
        episodes, rows = self._honest(count, length)
        kwh, rng = episodes.panel.kwh, self.rng
        is_lasting = rng.random(count) < lasting_share
        rate = rng.uniform(0, 2 * SCATTERED_SHARE, (count, 1)) * ~is_lasting[:, None]
        is_chosen = (rng.random(kwh.shape[:2]) < rate) & (episodes.true_totals > IDLE_KWH)
        names = self._choose(DAY_ATTACKS if self.has_shape else {"random_scale": 1}, is_chosen.size)
        for name in np.unique(names):
            cells = is_chosen & (names == name).reshape(is_chosen.shape)
            steps = self.steps[rows[cells.nonzero()[0]]]
            kwh[cells], episodes.is_theft[cells] = apply_attack(name, kwh[cells], steps, rng)
            episodes.groups[cells] = GROUP_OF_ATTACK.get(name, 0)
        self._attack_runs(episodes, rows, np.flatnonzero(is_lasting))
        episodes.groups[is_lasting] = LASTING_GROUP * self.has_shape
        return episodes

    def lasting(self, count: int, length: int) -> Episodes:
        """Episodes of which about half have a run of attacked periods."""
        cropped = self.rng.integers(0, length - self.spans.least + 1, count)
        cropped *= self.rng.random(count) < (0.5 if length > 3 * self.spans.usual else 0.1)
        episodes, rows = self._honest(count, length, cropped)
        kwh, is_attacked = episodes.panel.kwh, np.arange(count) % 2 == 1
        self._attack_runs(episodes, rows, np.flatnonzero(is_attacked))
        has_event = ~is_attacked & (self.rng.random(count) < EVENT_SHARE * self.has_shape)
        for row in np.flatnonzero(has_event):
            first = self.rng.integers(length // 3, length)
            kwh[row, first:] = after_an_event(kwh[row, first:], self.steps[rows[row]], self.rng)
        return episodes

    def _honest(
        self, count: int, length: int, cropped: np.ndarray | None = None
    ) -> tuple[Episodes, np.ndarray]:
        """Episodes to attack in place, less their first `cropped` periods; and their meters."""
        panel, rows = self._draw(count, length)
        if cropped is not None:
            panel.kwh[np.arange(length) < cropped[:, None]] = np.nan
        totals = totals_kwh(panel.kwh).copy()
        marks = np.zeros(totals.shape, dtype=bool), np.zeros(totals.shape, dtype=np.int8)
        return Episodes(panel, totals, *marks, self.folds[rows]), rows

    def _attack_runs(self, episodes: Episodes, rows: np.ndarray, attacked: np.ndarray) -> None:
        kwh, rng = episodes.panel.kwh, self.rng
        names = self._choose(LASTING_ATTACKS if self.has_shape else COARSE_ATTACKS, len(attacked))
        for row, name in zip(attacked, names, strict=True):
            run = self._run(np.isfinite(episodes.true_totals[row]))
            days = kwh[row, run]
            reported = (
                swap(days, kwh[row - 1, run], rng) if name == "swap" else self._attack(name, days)
            )
            kwh[row, run], is_theft = as_reported(reported, days, self.steps[rows[[row]]])
            episodes.is_theft[row, run] = is_theft & (episodes.true_totals[row, run] > IDLE_KWH)
            episodes.groups[row] = GROUP_OF_ATTACK.get(name, 0) * self.has_shape

    def _attack(self, name: str, days: np.ndarray) -> np.ndarray:
        """A run of days, with fresh settings each day or, as a fitted device has, just one."""
        attack, is_steady = ATTACKS[name], self.rng.random() < STEADY_SHARES.get(name, 0)
        if self.has_shape and is_steady and name in ON_A_TIMER:
            return days * attack(np.ones((1, days.shape[1])), self.rng)
        if is_steady or not (self.has_shape or name in ("ramp", "replay")):
            return attack(days.reshape(1, -1), self.rng).reshape(days.shape)
        return attack(days, self.rng)

    def _run(self, is_seen: np.ndarray) -> np.ndarray:
        """The periods attacked: mostly from some date on; at times on and off, over, or all."""
        spans, length = self.spans, len(is_seen)
        span = length - int(is_seen.argmax())
        longest = max(span - spans.short, span // 2, 1)
        shortest = min(spans.short - 1, longest)
        duration = round(self.rng.uniform(shortest**0.25, longest**0.25) ** 4)
        run, style = np.arange(length - duration, length), self.rng.random()
        if style < 0.06:
            return run[(self.rng.random(duration) < 0.5) | (run == length - 1)]
        if style < 0.14:
            run -= self.rng.integers(spans.short, 2 * spans.usual)
            return run[run >= 0]
        return np.arange(length - span, length) if style < 0.17 else run
