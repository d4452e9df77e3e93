"""Training examples: stretches of the user's own readings, some with simulated tampering."""

from dataclasses import dataclass, replace

import numpy as np

from etd.detector.committee import FOLDS
from etd.features.panel import DAY_PARTS, Panel, reading_ends, spans_of
from etd.features.peers import IDLE_KWH, Peers, totals_kwh
from etd.features.windows import mean
from etd.meters import Meters
from etd.prepare.attacks import ATTACKS, SIX_ATTACKS, apply_attack, as_reported, reading_steps, swap

DAY_ATTACKS = dict.fromkeys(SIX_ATTACKS, 1.0) | {"scale": 2.5, "reverse": 1.5}
DAY_ATTACKS |= dict.fromkeys(("cap", "subtract", "on_off", "peak_scale"), 0.2)
"""How often each family is drawn. Those that are hard to see get more examples."""
LASTING_ATTACKS = DAY_ATTACKS | dict.fromkeys(("ramp", "replay", "swap"), 0.25)
COARSE_ATTACKS = {"scale": 4.0, "random_scale": 1.5} | dict.fromkeys(
    ("random_mean", "flat_mean", "cap", "subtract", "on_off", "ramp", "replay", "swap"), 0.5
)
STEADY_ATTACKS = ("scale", "cap", "subtract")
"""Families that may keep one setting for the whole time, as a fitted device would."""
SCATTERED_SHARE = 0.2
SMALL_GROUP = 8
VARIED_SHARE = 0.75


@dataclass(frozen=True)
class Episodes:
    """What the meters reported, what they really used, and on which periods the two differ."""

    panel: Panel
    true_totals: np.ndarray
    is_theft: np.ndarray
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
        self.span = int((reading_ends(totals) - self.is_seen.argmax(axis=1)).max())
        self.folds = self.rng.permutation(len(meters)) % FOLDS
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
            arrays["kwh"] = self._varied(arrays["kwh"], self.steps[rows])
        return Panel(spans=self.spans, **arrays), rows

    def _varied(self, kwh: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Homes that might have been: other hours, sizes and lodgers. Few homes are soon memorised."""
        rng, series = self.rng, kwh.reshape(len(kwh), -1)
        usual = np.fmax(mean(series), 1e-6)
        varied = series.copy()
        for row in np.flatnonzero(rng.random(len(kwh)) < VARIED_SHARE):
            home = np.roll(series[row], round(rng.normal(0, kwh.shape[2] / 4))).clip(0) / usual[row]
            if rng.random() < 0.3:
                other = rng.integers(len(kwh))
                lodger = np.fmax(series[other], 0) / usual[other]
                home += lodger * rng.uniform(0.1, 0.7) * (home > 0)
            if rng.random() < 0.3:
                home *= np.exp(rng.uniform(0, 0.25) * rng.standard_normal(len(home), np.float32))
            home = home ** rng.lognormal(0, 0.22) * usual[row] * rng.lognormal(0, 0.5)
            varied[row] = np.rint(home / steps[row]) * steps[row]
        return varied.reshape(kwh.shape)

    def _choose(self, shares: dict[str, float], count: int) -> np.ndarray:
        names = [name for name in shares if name not in self.left_out]
        weights = np.array([shares[name] for name in names])
        return self.rng.choice(names, count, p=weights / weights.sum())

    def scattered(self, count: int, length: int, lasting_share: float) -> Episodes:
        """Episodes with single days attacked; in `lasting_share` of them, a run of days instead."""
        honest, rows = self._draw(count, length)
        kwh, is_theft = honest.kwh.copy(), np.zeros_like(honest.is_seen)
        is_lasting = self.rng.random(count) < lasting_share
        rate = self.rng.uniform(0, 2 * SCATTERED_SHARE, (count, 1)) * ~is_lasting[:, None]
        is_chosen = (self.rng.random(is_theft.shape) < rate) & (honest.totals > IDLE_KWH)
        names = self._choose(
            DAY_ATTACKS if honest.has_shape else {"random_scale": 1}, is_theft.size
        )
        for name in np.unique(names):
            cells = is_chosen & (names == name).reshape(is_chosen.shape)
            steps = self.steps[rows[cells.nonzero()[0]]]
            kwh[cells], is_theft[cells] = apply_attack(name, kwh[cells], steps, self.rng)
        return self._with_runs(honest, rows, kwh, is_theft, np.flatnonzero(is_lasting))

    def lasting(self, count: int, length: int) -> Episodes:
        """Episodes of which about half have a run of attacked periods."""
        honest, rows = self._draw(count, length)
        cropped = self.rng.integers(0, length - self.spans.least + 1, count)
        cropped *= self.rng.random(count) < (0.5 if length > 3 * self.spans.usual else 0.1)
        honest.kwh[np.arange(length) < cropped[:, None]] = np.nan
        attacked = np.flatnonzero(self.rng.random(count) < 0.5)
        is_theft = np.zeros_like(honest.is_seen)
        return self._with_runs(honest, rows, honest.kwh.copy(), is_theft, attacked)

    def _with_runs(
        self,
        honest: Panel,
        rows: np.ndarray,
        kwh: np.ndarray,
        is_theft: np.ndarray,
        attacked: np.ndarray,
    ) -> Episodes:
        names = self._choose(LASTING_ATTACKS if honest.has_shape else COARSE_ATTACKS, len(attacked))
        for row, name in zip(attacked, names, strict=True):
            run = self._run(honest, row)
            days = honest.kwh[row, run]
            if name == "swap":
                reported = swap(days, honest.kwh[self.rng.integers(len(rows)), run], self.rng)
            else:
                is_steady = name in STEADY_ATTACKS and self.rng.random() < 0.65
                is_joined = is_steady or not (honest.has_shape or name in ("ramp", "replay"))
                given = days.reshape(1, -1) if is_joined else days
                reported = ATTACKS[name](given, self.rng).reshape(days.shape)
            steps = np.full(len(days), self.steps[rows[row]])
            kwh[row, run], is_theft[row, run] = as_reported(reported, days, steps)
        is_theft &= honest.totals > IDLE_KWH
        return Episodes(replace(honest, kwh=kwh), honest.totals, is_theft, self.folds[rows])

    def _run(self, honest: Panel, row: int) -> np.ndarray:
        """The periods attacked: mostly from some date on, at times on and off, or since ended."""
        length = honest.totals.shape[1]
        span = length - honest.is_seen[row].argmax()
        longest = max(span - self.spans.short, span // 2, 1)
        shortest = min(self.spans.short // 2 + 1, longest)
        duration = round(self.rng.uniform(shortest**0.25, longest**0.25) ** 4)
        style = self.rng.choice(
            ["lasting", "on_and_off", "ended", "always"], p=[0.8, 0.07, 0.08, 0.05]
        )
        run = np.arange(
            length - (span if style == "always" and honest.has_shape else duration), length
        )
        if style == "on_and_off":
            return run[(self.rng.random(len(run)) < 0.5) | (run == length - 1)]
        if style == "ended":
            return (run - self.rng.integers(self.spans.short, 2 * self.spans.usual)).clip(0)
        return run
