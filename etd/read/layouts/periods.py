"""The time that each row of a long table covers: a stamp, a bill's two dates, or its months."""

from dataclasses import dataclass, replace

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S
from etd.read.cells import names
from etd.read.cells.stamps import NO_TIME
from etd.read.columns import choose
from etd.read.columns.times import TimeColumns, dated_columns, stamped_end
from etd.read.columns.values import read_numbers
from etd.read.files.table import Block
from etd.read.layouts.grid import When
from etd.read.limits import MAX_BILL_MONTHS
from etd.read.options import ReadOptions
from etd.read.tally import Tally


def _is_possible(months: np.ndarray) -> np.ndarray:
    return (months > 0) & (months <= MAX_BILL_MONTHS)


@dataclass(frozen=True)
class Periods:
    start: TimeColumns
    """The stamp; for a bill with two dates, the first."""
    stamps: str | None
    """The end of its period that the stamp marks, if that is known."""
    end: TimeColumns | None = None
    includes_end: bool = False
    """Whether the day of `end` belongs to the bill."""
    months: int | None = None
    usual_months: float = 1

    @property
    def wanted(self) -> list[int]:
        months = [] if self.months is None else [self.months]
        return sorted({*self.start.wanted, *(self.end.wanted if self.end else ()), *months})

    @property
    def name(self) -> str:
        if self.months is not None:
            return f"{self.start.table.name(self.months)} months to {self.start.name}"
        is_apart = self.end and self.end.date != self.start.date
        return f"{self.start.name} to {self.end.name}" if self.end and is_apart else self.start.name

    @property
    def are_bills(self) -> bool:
        return self.end is not None or self.months is not None

    @property
    def are_days_or_longer(self) -> bool:
        seconds = self.start.sample_s()
        days = np.unique(seconds[seconds != NO_TIME])
        if len(days) > 1:
            return self.are_bills or bool(np.median(np.diff(days)) > DAY_S / 2)
        has_clock = choose.mostly(self.start.table, self.start.wanted[-1], lambda text: ":" in text)
        return self.are_bills or not has_clock

    @property
    def used_options(self) -> set[str]:
        used = {f"--stamps {self.stamps}"}
        return used if self.months is None else {"--months-column", *used}

    def _months(self, block: Block, column: int) -> np.ndarray:
        return read_numbers(self.start.table, block, [column], None)

    def note_odd_months(self, tally: Tally) -> None:
        if (column := self.months) is None:
            return
        table = self.start.table

        def odd_lines(block: Block) -> np.ndarray:
            months = self._months(block, column)[:, 0]
            return block.lines[~_is_possible(months) & ~np.isnan(months)]

        for lines in table.map_blocks([column], odd_lines):
            tally.note("odd_months", len(lines), map(table.place, lines))

    def read(self, block: Block) -> When:
        times = self.start.read(block)
        start_s = times.seconds[:, None]
        if self.months is not None:
            months = self._months(block, self.months)
            step_s = np.where(_is_possible(months), months, self.usual_months) * MONTH_S
            return When(times._replace(seconds=start_s), step_s=step_s.astype(np.int32))
        if self.end is None:
            return When(times._replace(seconds=start_s))
        end_s = self.end.read(block).seconds[:, None] + DAY_S * self.includes_end
        length_s = np.where((start_s != NO_TIME) & (end_s > start_s), end_s - start_s, 0)
        length_s[length_s > MAX_BILL_MONTHS * MONTH_S] = 0
        start_s = np.where(length_s > 0, start_s, NO_TIME)
        return When(times._replace(seconds=start_s), length_s, MONTH_S)


def _end_columns(start: TimeColumns, among: list[int]) -> TimeColumns | None:
    if start.period_end == 0:
        return replace(start, period_end=1)
    dated = dated_columns(start.table, among)
    ends = choose.named(start.table, names.END, dated)
    if not ends and len(dated) == 1 and stamped_end(start) == "start":
        ends = choose.without(dated, choose.named(start.table, names.BILL, dated))
    return replace(start, date=ends[:1], clock=None, slot_s=0) if ends else None


def _bill_periods(start: TimeColumns, end: TimeColumns, id_column: int | None) -> Periods | None:
    """None if the periods are a day or less, and so have the length of the meter's interval."""
    start_s, end_s = start.sample_s(), end.sample_s()
    is_known = (start_s != NO_TIME) & (end_s != NO_TIME)
    if not is_known.any() or np.median((end_s - start_s)[is_known]) < 2 * DAY_S:
        return None
    meters = ["" if id_column is None else row[id_column] for row in start.table.sample]
    starts = set(zip(meters, start_s, strict=True))
    meets, follows = (len(starts & set(zip(meters, end_s + s, strict=True))) for s in (0, DAY_S))
    has_clock = (end_s[is_known] % DAY_S).any()
    return Periods(start, "start", end, includes_end=meets <= follows and not has_clock)


def find_periods(
    times: TimeColumns, options: ReadOptions, among: list[int], id_column: int | None
) -> Periods:
    table, end = times.table, _end_columns(times, among)
    months = choose.by_option(table, options.months_column)
    if months is None and end and (bills := _bill_periods(times, end, id_column)):
        return bills
    if months is None:
        months = next(iter(choose.named(table, names.MONTHS, among)), None)
    if months is None:
        return Periods(times, options.stamps or stamped_end(times))
    sample = read_numbers(table, table.sample_block, [months], None)
    if not _is_possible(sample).any():
        raise table.error(f"'{table.name(months)}' holds no numbers of months.")
    return Periods(
        times, "end", months=months, usual_months=np.median(sample[_is_possible(sample)])
    )
