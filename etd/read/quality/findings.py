"""What is odd about the meters' readings themselves."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from etd.clock import skipped_s
from etd.faults import find_faults_in_rows
from etd.intervals import Calendar
from etd.read.arrays import run_lengths, run_starts
from etd.read.cells.stamps import stamp_text
from etd.read.collect.roster import MeterIndex
from etd.read.energy.grid import Intervals
from etd.read.tally import Tally


@dataclass
class Summary:
    """What the meters' intervals amount to."""

    calendar: Calendar
    intervals_of_meter: np.ndarray
    total_kwh: float = 0
    checksum: int = 0
    """The CRC-32 of all the readings' kWh, in order."""
    ends: list[int] = field(default_factory=list)
    """The first and the last interval with a reading, if there is any."""
    served_ends: list[int] = field(default_factory=list)
    """The same without the few meters that are read less often, whose bills reach further."""
    tally: Tally = field(default_factory=Tally)

    def add(
        self, cells: Intervals, is_coarse: np.ndarray, ids: list[str], timezone: str | None
    ) -> None:
        """Look at some whole meters. `is_coarse` has an item for every meter."""
        firsts = run_starts(cells.owner)
        meters, sizes = cells.owner[firsts], run_lengths(firsts, len(cells))
        self.intervals_of_meter[meters] = sizes
        self.total_kwh += float(cells.kwh.sum())
        self.checksum = zlib.crc32(cells.kwh.astype(np.float32).data, self.checksum)
        ends = np.stack([cells.index[firsts], cells.index[firsts + sizes - 1]], axis=1)
        self.ends = _extremes(self.ends, ends)
        self.served_ends = _extremes(self.served_ends, ends[~is_coarse[meters]])

        def note(name: str, count: int, *columns: np.ndarray, unit: str) -> None:
            evidence = (
                f"meter {ids[meter]} at {stamp_text(self.calendar.start_s(index))}: {size:g} {unit}"
                for meter, index, size in zip(*columns, strict=True)
            )
            self.tally.note(name, count, evidence)

        for name, is_so in (("negatives", cells.kwh < 0), ("estimates", cells.estimated)):
            rows = np.flatnonzero(is_so)
            note(name, len(rows), cells.owner[rows], cells.index[rows], cells.kwh[rows], unit="kWh")
        rows, missing = self._gaps(cells, timezone)
        note(
            "gaps",
            missing.sum(),
            cells.owner[rows],
            cells.index[rows],
            missing,
            unit="missing after it",
        )
        measured = cells.take(~cells.estimated)
        faults = find_faults_in_rows(
            measured.owner, measured.index, measured.kwh, self.calendar.interval_s
        )
        for name, fault, unit in (
            ("spikes", faults.spiking, "kWh"),
            ("stuck_meters", faults.stuck, "equal readings"),
            ("dead_meters", faults.dead, "zeros to the end"),
        ):
            note(name, len(fault.meters), fault.meters, fault.starts, fault.sizes, unit=unit)

    def _gaps(self, cells: Intervals, timezone: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The row before each gap, and the number of intervals in it."""
        rows = np.flatnonzero(np.diff(cells.index) > 1)
        rows = rows[cells.owner[rows] == cells.owner[rows + 1]]
        first, end = cells.index[rows] + 1, cells.index[rows + 1]
        skipped = skipped_s(self.calendar.start_s(first), self.calendar.start_s(end), timezone)
        missing = end - first - skipped // self.calendar.interval_s
        return rows[missing > 0], missing[missing > 0]


def _extremes(known: list[int], more: np.ndarray) -> list[int]:
    numbers = np.append(np.array(known, int), more)
    return [int(numbers.min()), int(numbers.max())] if len(numbers) else []


def roster_findings(index: MeterIndex, summary: Summary) -> Tally:
    """What shows only once every meter has been seen."""
    meters, (is_honest, is_thief), tally = index.meter_count, index.details.has_label, Tally()
    is_unlabelled = ~is_honest & ~is_thief
    for name, rows in (
        ("empty_meters", np.flatnonzero(summary.intervals_of_meter[:meters] == 0)),
        ("label_conflicts", np.flatnonzero(is_honest & is_thief)),
        ("unmatched_ids", np.arange(meters, len(index.ids) if meters else 0)),
        ("unlabelled_meters", np.flatnonzero(is_unlabelled[:meters] & ~is_unlabelled.all())),
    ):
        tally.note(name, len(rows), (index.ids[row] for row in rows))
    return tally
