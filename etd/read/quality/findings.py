"""What is odd about the meters' readings themselves."""

import numpy as np

from etd.clock import DAY_S, skipped_s
from etd.intervals import Calendar
from etd.read.arrays import run_lengths, run_starts
from etd.read.cells.stamps import stamp_text
from etd.read.collect.roster import Census
from etd.read.energy.grid import Intervals
from etd.read.quality.account import Tally

SPIKE_RATIO = 30
STUCK_READINGS, STUCK_S = 7, DAY_S
DEAD_READINGS, DEAD_S = 3, 7 * DAY_S


class Inspector:
    def __init__(self, census: Census, calendar: Calendar, timezone: str | None) -> None:
        self.tally = Tally()
        self._census, self._calendar, self._timezone = census, calendar, timezone
        self._has_readings = np.zeros(census.meter_count, bool)

    def _note(
        self,
        name: str,
        count: int,
        cells: Intervals,
        rows: np.ndarray,
        details: np.ndarray,
        unit: str,
    ) -> None:
        evidence = (
            f"meter {self._census.ids[cells.owner[row]]} at "
            f"{stamp_text(self._calendar.start_s(cells.index[row]))}: {detail:g} {unit}"
            for row, detail in zip(rows, details, strict=True)
        )
        self.tally.note(name, count, evidence)

    def inspect(self, cells: Intervals) -> None:
        """Look at some whole meters."""
        firsts = run_starts(cells.owner)
        self._has_readings[cells.owner[firsts]] = True
        negative = np.flatnonzero(cells.kwh < 0)
        self._note("negatives", len(negative), cells, negative, cells.kwh[negative], "kWh")
        self._gaps(cells)
        self._spikes(cells, firsts)
        self._flat_runs(cells, firsts)

    def _gaps(self, cells: Intervals) -> None:
        rows = np.flatnonzero(np.diff(cells.index) > 1)
        rows = rows[cells.owner[rows] == cells.owner[rows + 1]]
        first, end = cells.index[rows] + 1, cells.index[rows + 1]
        skipped = skipped_s(
            self._calendar.start_s(first), self._calendar.start_s(end), self._timezone
        )
        missing = end - first - skipped // self._calendar.interval_s
        rows, missing = rows[missing > 0], missing[missing > 0]
        self._note("gaps", missing.sum(), cells, rows, missing, "missing after it")

    def _spikes(self, cells: Intervals, firsts: np.ndarray) -> None:
        peak = np.maximum.reduceat(cells.kwh, firsts)
        others = np.add.reduceat(cells.kwh > 0, firsts, dtype=int) - 1
        rest = np.add.reduceat(np.maximum(cells.kwh, 0), firsts) - peak
        spiky = np.flatnonzero((others >= 5) & (peak * others > SPIKE_RATIO * rest))
        ends = np.append(firsts[1:], len(cells))
        rows = np.array([firsts[m] + cells.kwh[firsts[m] : ends[m]].argmax() for m in spiky], int)
        self._note("spikes", len(spiky), cells, rows, peak[spiky], "kWh")

    def _flat_runs(self, cells: Intervals, firsts: np.ndarray) -> None:
        starts = run_starts(cells.owner, cells.kwh)
        lengths, interval_s = run_lengths(starts, len(cells)), self._calendar.interval_s
        long = np.flatnonzero(lengths >= max(STUCK_READINGS, STUCK_S / interval_s))
        long = long[cells.kwh[starts[long]] > 0]
        stuck = long[run_starts(cells.owner[starts[long]])]
        self._note(
            "stuck_meters", len(stuck), cells, starts[stuck], lengths[stuck], "equal readings"
        )
        last = np.searchsorted(starts, np.append(firsts[1:], len(cells))) - 1
        is_long = lengths[last] >= max(DEAD_READINGS, DEAD_S / interval_s)
        dead = last[(cells.kwh[starts[last]] == 0) & (is_long | (starts[last] == firsts))]
        self._note("dead_meters", len(dead), cells, starts[dead], lengths[dead], "zeros to the end")

    def conclude(self) -> None:
        """Add what shows only once every meter has been seen."""
        ids, meters, facts = self._census.ids, self._census.meter_count, self._census.facts
        is_unlabelled = np.isnan(facts.labels)
        for name, rows in (
            ("empty_meters", np.flatnonzero(~self._has_readings)),
            ("label_conflicts", np.flatnonzero(facts.has_both_labels)),
            ("unmatched_ids", np.arange(meters, len(ids) if meters else 0)),
            ("unlabelled_meters", np.flatnonzero(is_unlabelled[:meters] & ~is_unlabelled.all())),
        ):
            self.tally.note(name, len(rows), (ids[row] for row in rows))
