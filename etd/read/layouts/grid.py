"""What all tabular layouts share: from a block of cells to readings, with every cell counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import cell_text
from etd.read.cells import names
from etd.read.cells.names import Quantity
from etd.read.cells.numbers import GARBLED
from etd.read.cells.stamps import NO_TIME
from etd.read.columns import choose
from etd.read.columns.channels import RowSeries, SeriesColumns
from etd.read.columns.details import DetailColumns
from etd.read.columns.facts import FactColumns
from etd.read.columns.times import LocalTimes, TimeColumns
from etd.read.columns.values import ReadTypeColumns, ValueColumns
from etd.read.files.table import Block, CellTable
from etd.read.layouts.bill_facts import bill_facts
from etd.read.layouts.differences import differences
from etd.read.layouts.minutes import fold_minutes
from etd.read.layouts.sections import Sections
from etd.read.options import ReadOptions
from etd.read.readings import (
    Batch,
    FactRows,
    ParsedTable,
    Readings,
    compact,
    constant,
    series_key,
    split_key,
)
from etd.read.tally import Tally


@dataclass(frozen=True)
class When:
    """The times of a block. Each array broadcasts to its rows by its value columns."""

    times: LocalTimes
    length_s: np.ndarray | int = 0
    step_s: np.ndarray | int = 0

    @property
    def stamp_s(self) -> np.ndarray:
        return self.times.seconds


@dataclass(frozen=True)
class _BlockCells:
    """What has been read of one block, and holds for all its value columns."""

    block: Block
    series: RowSeries
    when: When
    read_type: np.ndarray
    revision: np.ndarray


@dataclass(frozen=True)
class Grid:
    """A layout's answer to: where are the values, whose are they, and when were they taken?"""

    table: CellTable
    options: ReadOptions
    series: SeriesColumns
    values: ValueColumns
    time_columns: list[int]
    when: Callable[[Block], When]
    details: DetailColumns
    read_types: ReadTypeColumns
    facts: FactColumns | None = None
    exports: ValueColumns | None = None
    revision: TimeColumns | None = None
    columns_are: str = "times"
    """What tells the value columns apart: "times", "meters", "channels" or "tiers" to add up."""
    is_row_per_meter: bool = False

    @property
    def wanted(self) -> list[int]:
        parts = (self.series, self.values, self.details, self.facts, self.exports, self.revision)
        columns = {column for part in parts if part for column in part.wanted}
        return sorted({*columns, *self.time_columns, *self.read_types.columns})

    def describe(self, layout: str, time: str) -> dict[str, str]:
        table, values = self.table, self.values
        headers = [table.name(column) for column in values.columns]
        if len(headers) > 1 and self.columns_are in ("times", "meters"):
            headers = [f"{len(headers)} columns, {headers[0]} to {headers[-1]}"]
        if values.old_register is not None:
            headers = [f"{headers[0]} - {table.name(values.old_register)}"]
        factor = ""
        if values.multiplier is not None and values.is_dial:
            factor = f", times {table.name(values.multiplier)}"
        description = {"file": table.place(), "layout": layout} | self.series.describe()
        description |= {
            "time": time + (", at each interval's end" if values.meaning.stamps == "end" else ""),
            "values": " + ".join(headers) + factor,
            "unit": values.unit or f"as in {table.name(values.unit_column or 0)}",
        }
        if self.columns_are == "meters":
            description["id"] = "the columns' names"
        if self.exports:
            description["exports"] = choose.listed(table, self.exports.columns)
        if self.read_types.columns:
            description["estimates"] = f"as in {choose.listed(table, self.read_types.columns)}"
        return description | self.details.describe() | (self.facts.describe() if self.facts else {})

    def batches(self) -> Iterator[Batch]:
        table, sections = self.table, Sections(self.table, self.values)
        if sections.may_change:
            blocks = table.map_blocks(self.wanted, lambda block: block)
            return (self.read(block, sections) for block in blocks)
        is_logger = (self.wanted, self.values.columns) == ([0, 1], [1]) and len(table.names) > 2
        is_logger &= self.values.decimal != ","
        return table.map_blocks(self.wanted, partial(self.read, sections=sections), is_logger)

    def parsed(self, layout: str, time: str, used_options: set[str]) -> ParsedTable:
        """`used_options` are those that the layout itself has followed."""
        used = {"--unit", "--readings", "--id-column", *used_options}
        if self.details.label is not None:
            used.add("--label-column")
        taken = self.values.columns + self.time_columns
        return ParsedTable(
            self.table.place(file=str(self.table.file)),
            [self.describe(layout, time)],
            self.batches(),
            Tally(used_options=used),
            differences=partial(differences, self.series, self._stamps, taken),
        )

    def _stamps(self, block: Block) -> np.ndarray:
        return self.when(block).stamp_s

    def read(self, block: Block, sections: Sections) -> Batch:
        tally = Tally()
        self._count_ragged(block, tally)
        block = self.series.row_filter.keep(block, len(self.values.columns), tally)
        if not len(block):
            return Batch([], tally)
        series, when = self.series.read(block, tally), self.when(block)
        revision = self.revision.read(block).seconds.clip(0) if self.revision else np.zeros(1, int)
        cells = _BlockCells(block, series, when, self.read_types.read(block), revision)
        values = self.values.read(block)
        is_dated = when.stamp_s != NO_TIME
        is_undated = ~is_dated[:, 0] if is_dated.shape[1] == 1 else ~is_dated.any(axis=1)
        quantity, values = sections.read(block, values, is_undated)
        quantity = np.maximum(quantity, series.quantities[compact(series.key_of_row)])
        units = self.values.units(block, values, quantity)
        quantity = np.where(units.pop(None, False), Quantity.OTHER, quantity)

        is_own = series.has_meter & (quantity == Quantity.CONSUMPTION)
        is_used = is_own[:, None] & is_dated & np.isfinite(values)
        tally.count("used", np.count_nonzero(is_used))
        if not is_used.all():
            self._count_unused(cells, values, quantity, is_used, tally)
        batch = Batch(list(series.keys), tally, offsets=when.times.offsets)
        # A note below the table is not a meter.
        names_meter = is_own if self.is_row_per_meter else is_own & ~is_undated
        batch.are_meters = np.full(len(series.keys), names_meter.all())
        if not names_meter.all():
            batch.are_meters[series.key_of_row[constant(names_meter, len(block))]] = True
        if self.columns_are == "meters":
            batch.keys = [""] * len(batch.keys)

        self._add_readings(batch, cells, self.values, values, is_used, units)
        self._add_exports(batch, cells, values, quantity, units)
        is_own = constant(is_own, len(block))
        batch.details = self.details.read(block, series.key_of_row, is_own)
        batch.facts = self._facts(cells, values, is_own & ~is_undated)
        return batch

    def _facts(self, cells: _BlockCells, values: np.ndarray, is_own: np.ndarray) -> FactRows | None:
        if self.facts is None:
            return None
        when, columns = cells.when, self.facts.read(cells.block)
        if not columns and not self.facts.is_billing:
            return None
        # A bill is known once its period is over.
        days = (when.stamp_s + np.maximum(when.length_s - 1, 0)).max(axis=1) // DAY_S
        if self.facts.is_billing:
            read_type = cells.read_type if self.read_types.columns else None
            length_s = np.maximum(when.length_s, when.step_s * self.values.meaning.has_months)
            columns = bill_facts(columns, cells.block, self.values, values, length_s, read_type)
        return self.facts.rows(FactRows(cells.series.key_of_row, days, columns), is_own)

    def _add_exports(
        self,
        batch: Batch,
        cells: _BlockCells,
        values: np.ndarray,
        quantity: np.ndarray,
        units: dict[str | None, np.ndarray],
    ) -> None:
        """Exported energy may have rows of its own, columns of its own, or both."""
        is_export = quantity == Quantity.EXPORT
        if not is_export.any() and not self.exports:
            return
        is_placed = cells.series.has_meter[:, None] & (cells.when.stamp_s != NO_TIME)
        if is_export.any():
            is_taken = is_placed & is_export[:, None] & np.isfinite(values)
            self._add_readings(batch, cells, self.values.as_exports(), values, is_taken, units)
        if self.exports:
            exported = self.exports.read(cells.block)
            is_taken = is_placed & (quantity < Quantity.OTHER)[:, None] & np.isfinite(exported)
            if self.exports.unit:
                units = {self.exports.unit: np.ones(1, bool)}
            self._add_readings(batch, cells, self.exports, exported, is_taken, units)

    def _series_numbers(self, batch: Batch, cells: _BlockCells, group: ValueColumns) -> np.ndarray:
        """Each cell's position in the batch's keys, to which columns' own series are added."""
        series, is_export = cells.series, group.meaning.is_export
        is_split = self.columns_are in ("meters", "channels") and (
            len(group.columns) > 1 or self.columns_are == "meters"
        )
        key_of_row = compact(series.key_of_row)[:, None]
        if not is_split and not is_export:
            return key_of_row
        first, headers = len(batch.keys), [self.table.name(column) for column in group.columns]
        for header in headers if is_split else [""]:
            for meter, channel, serial in map(split_key, series.keys):
                if self.columns_are == "meters":
                    meter = meter and names.without_unit(header)
                else:
                    channel = f"{channel} {names.words(header)}".strip()
                channel = f"export {channel}" if is_export else channel
                batch.keys.append(series_key(meter, channel, serial) if meter else "")
        is_meter = np.full(len(batch.keys) - first, self.columns_are == "meters" and not is_export)
        batch.are_meters = np.append(batch.are_meters, is_meter)
        return first + key_of_row + np.arange(0, len(is_meter), len(series.keys))

    def _add_readings(
        self,
        batch: Batch,
        cells: _BlockCells,
        group: ValueColumns,
        values: np.ndarray,
        is_taken: np.ndarray,
        units: dict[str | None, np.ndarray],
    ) -> None:
        rows: np.ndarray | int = 1
        if self.columns_are == "tiers":
            rows = is_taken.sum(axis=1, keepdims=True)
            values, is_taken = np.where(is_taken, values, 0).sum(axis=1, keepdims=True), rows > 0
        when, meaning = cells.when, replace(group.meaning, is_utc=cells.when.times.is_utc)
        if group.old_register is not None:
            # A register that fell is kept as a fact, and its period is a gap.
            is_fall = is_taken & (values < 0)
            batch.tally.withdraw(np.count_nonzero(is_fall), "excluded")
            places = map(self.table.place, cells.block.lines[is_fall[:, 0]])
            batch.tally.note("register_falls", np.count_nonzero(is_fall), places)
            is_taken = is_taken & ~is_fall
        columns = {
            "series": self._series_numbers(batch, cells, group),
            "stamp_s": when.stamp_s,
            "value": values,
            "length_s": when.length_s,
            "step_s": when.step_s,
            "rows": 0 if meaning.is_export else rows,
            "read_type": cells.read_type[:, None],
            "revision": cells.revision[:, None],
        }
        for unit, has_unit in units.items():
            readings = _flatten(
                columns, is_taken if has_unit.all() else is_taken & has_unit[:, None]
            )
            if (scale := names.KWH_PER_UNIT[unit or ""]) != 1:
                readings = replace(readings, value=readings.value * scale)
            is_power = unit in names.POWER_UNITS
            own = replace(meaning, is_power=True, is_register=False) if is_power else meaning
            batch.readings.append((own, fold_minutes(readings, own, self.options)))

    def _count_ragged(self, block: Block, tally: Tally) -> None:
        for line, cells in block.ragged:
            filled, cause = [cell for cell in cells if cell], self.table.misfit(cells)
            if len(filled) == 1 and len(filled[0].split()) > 3:
                # A sentence between the rows is a note, not a reading.
                continue
            # Such a row is a whole meter, which would vanish without a trace.
            if self.is_row_per_meter and len(filled) > 1:
                raise self.table.error(f"{cause}. The file may be cut short.", line)
            count = 1 if len(filled) == 1 else len(self.values.columns)
            tally.set_aside("garbled", "garbled", count, [f"{self.table.place(line)}: {cause}"])

    def _count_unused(
        self,
        cells: _BlockCells,
        values: np.ndarray,
        quantity: np.ndarray,
        is_used: np.ndarray,
        tally: Tally,
    ) -> None:
        block, series, table = cells.block, cells.series, self.table
        is_empty, is_other = np.isnan(values), constant(quantity > Quantity.CONSUMPTION, len(block))
        has_no_time = np.broadcast_to(cells.when.stamp_s == NO_TIME, values.shape)
        is_nowhere = ~series.has_meter if self.is_row_per_meter else has_no_time[:, 0]
        is_filled_row = ~(is_nowhere & is_empty.all(axis=1))
        is_counted, is_excluded = (is_filled_row & ~is_other)[:, None], is_filled_row & is_other
        # The slots that a day lacks when the clocks go forward are not missing.
        tally.count("missing", np.count_nonzero(is_empty & is_counted & ~has_no_time))
        kinds = {series.descriptions[key] for key in np.unique(series.key_of_row[is_excluded])}
        places = (
            f"{table.place()}: {kind}, under '{self.values.meaning.column}'"
            for kind in sorted(kinds)
        )
        excluded = np.count_nonzero(is_excluded) * values.shape[1]
        tally.set_aside("excluded", "other_channels", excluded, places)
        rows, slots = np.nonzero(~is_used & ~is_empty & is_counted)

        def evidence() -> Iterator[str]:
            for row, slot in zip(map(int, rows), slots, strict=True):
                if values[row, slot] == GARBLED:
                    text = cell_text(block.columns[self.values.columns[slot]], row)
                    cause = f"{text} is not a number"
                elif has_no_time[row, slot]:
                    texts = [cell_text(block.columns[column], row) for column in self.time_columns]
                    shown = " ".join(texts) or f"'{table.name(self.values.columns[slot])}'"
                    cause = f"{shown} is not a date or time"
                else:
                    cause = "has no meter id"
                yield f"{table.place(block.lines[row])}: {cause}"

        tally.set_aside("garbled", "garbled", len(rows), evidence())


def _flatten(columns: dict[str, np.ndarray | int], is_taken: np.ndarray) -> Readings:
    """A reading for each cell that is taken. A column of one value stays one value."""
    takes_all, flat = is_taken.all(), {}
    for name, cells in columns.items():
        if np.size(cells) == 1 and name not in ("stamp_s", "value"):
            flat[name] = np.ravel(cells)[0]
        else:
            spread = np.broadcast_to(cells, is_taken.shape)
            flat[name] = spread.reshape(-1) if takes_all else spread[is_taken]
    return Readings.of(**flat)
