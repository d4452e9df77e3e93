"""What all tabular layouts share: from a block of cells to readings, with every cell counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from etd.read.arrays import cell_text, distinct
from etd.read.cells import columns, names
from etd.read.cells.channels import IdColumns, Identities
from etd.read.cells.facts import FactColumns
from etd.read.cells.numbers import GARBLED, AmbiguousNumberError, evident_decimal, parse_numbers
from etd.read.cells.stamps import NO_TIME
from etd.read.files.loggers import fold_minutes
from etd.read.files.table import Block, Table
from etd.read.options import ReadOptions
from etd.read.quality.account import Tally
from etd.read.readings import Batch, Meaning, Readings, Understood, compact, constant, is_constant


@dataclass(frozen=True)
class When:
    """Stamps for a block. Both arrays broadcast to its rows by its value columns."""

    stamp_s: np.ndarray
    length_s: np.ndarray | int = 0
    is_utc: bool = False


def find_unit(table: Table, options: ReadOptions, header: str, usual: str | None) -> str | None:
    """The header's unit, or else the option's, the title's or the layout's usual one."""
    stated = names.unit_in(header)
    if stated and options.unit and stated != options.unit:
        raise table.error(f"'{header}' is in {stated}, but --unit says {options.unit}.")
    return stated or options.unit or names.unit_in_prose(table.title) or usual


def meaning_of(header: str, options: ReadOptions, stamps: str | None) -> Meaning:
    is_register: bool | None = names.has(names.REGISTER, header) or None
    if options.readings:
        is_register = options.readings == "register"
    may_be_register = names.has(names.MAYBE_REGISTER, header)
    return Meaning(header, False, is_register, may_be_register, options.stamps or stamps)


@dataclass(frozen=True)
class Cells:
    """A layout's answer to: where are the values, whose are they, and when were they taken?"""

    table: Table
    options: ReadOptions
    ids: IdColumns
    facts: FactColumns
    values: list[int]
    time_columns: list[int]
    when: Callable[[Block], When]
    meaning: Meaning
    unit: str | None
    unit_column: int | None = None
    step_s: int = 0
    is_row_per_meter: bool = False

    @property
    def wanted(self) -> list[int]:
        unit = [] if self.unit_column is None else [self.unit_column]
        return sorted(
            {*self.ids.wanted, *self.facts.wanted, *self.values, *self.time_columns, *unit}
        )

    def understood(self, layout: str, time: str) -> Understood:
        table = self.table
        sample = (row[column] for row in table.sample for column in self.values)
        decimal = self.options.decimal or evident_decimal(filter(None, sample), self.unit or "")
        cells = replace(self, options=self.options.model_copy(update={"decimal": decimal}))
        first, last = table.name(self.values[0]), table.name(self.values[-1])
        description = {"file": table.place(), "layout": layout} | self.ids.describe()
        description |= {
            "time": time + (", at each interval's end" if self.meaning.stamps == "end" else ""),
            "values": first if first == last else f"{len(self.values)} columns, {first} to {last}",
            "unit": self.unit or f"as in {table.name(self.unit_column or 0)}",
        }
        is_logger = (self.wanted, self.values) == ([0, 1], [1]) and decimal != ","
        blocks = table.map_blocks(self.wanted, cells.read, is_logger and len(table.names) > 2)
        return Understood([description | self.facts.describe()], blocks)

    def read(self, block: Block) -> Batch:
        who, when, values = self.ids.read(block), self.when(block), self._numbers(block)
        batch = Batch(who.keys)
        self._count_ragged(block, batch.tally)
        has_meter, is_excluded = who.has_meter, who.is_excluded[compact(who.key_of_row)]
        units = self._units(block)
        is_excluded = is_excluded | units.pop(None, False)
        is_placed = (has_meter & ~is_excluded)[:, None] & (when.stamp_s != NO_TIME)
        if not self.is_row_per_meter and not is_placed.all():
            # A note below the table is not a meter.
            batch.are_meters = (
                np.bincount(who.key_of_row[is_placed.any(axis=1)], minlength=len(who.keys)) > 0
            )
        is_used = is_placed & np.isfinite(values)
        batch.tally.count("used", np.count_nonzero(is_used))
        if not is_used.all():
            self._count_unused(block, who, when, values, is_excluded, is_used, batch.tally)
        for unit, has_unit in units.items():
            is_taken = is_used if has_unit.all() else is_used & has_unit[:, None]
            readings = self._flatten(who.key_of_row, when, values, is_taken)
            if (scale := names.KWH_PER_UNIT[unit or ""]) != 1:
                readings = replace(readings, value=readings.value * scale)
            meaning = replace(self.meaning, is_utc=when.is_utc)
            if unit in names.POWER_UNITS:
                meaning = replace(meaning, is_power=True, is_register=False)
            batch.readings.append((meaning, fold_minutes(readings, meaning, self.options)))
        batch.facts = self.facts.read(block, who.key_of_row, constant(has_meter, len(values)))
        return batch

    def _numbers(self, block: Block) -> np.ndarray:
        arrays = [block.columns[column] for column in self.values]
        is_one_type = len(arrays) > 1 and len({array.type for array in arrays}) == 1
        try:
            parsed = [
                parse_numbers(array, self.options.decimal, self.table.delimiter, self.unit or "")
                for array in ([pa.concat_arrays(arrays)] if is_one_type else arrays)
            ]
        except AmbiguousNumberError as error:
            raise self.table.error(error) from None
        joined = parsed[0] if len(parsed) == 1 else np.concatenate(parsed)
        return np.ascontiguousarray(joined.reshape(len(arrays), -1).T)

    def _units(self, block: Block) -> dict[str | None, np.ndarray]:
        """The rows in each unit, and under None those that are not active energy or power."""
        if self.unit_column is None:
            return {self.unit: np.ones(1, bool)}
        texts, positions = distinct(block.columns[self.unit_column])
        header = self.table.names[self.unit_column]
        units = [names.unit_in(text) for text in texts]
        for at, text in enumerate(texts):
            if text in ("", header):
                units[at] = self.unit or next(filter(None, units), "kWh")
            elif not units[at] and not names.has(names.NOT_ENERGY, text):
                line = block.lines[np.argmax(positions == at)]
                raise self.table.error(f"the unit '{text[:40]}' is not kWh, Wh, kW or W.", line)
        return {u: np.array([u == unit for unit in units])[positions] for u in dict.fromkeys(units)}

    def _flatten(
        self, keys: np.ndarray, when: When, values: np.ndarray, is_taken: np.ndarray
    ) -> Readings:
        takes_all = is_taken.all()

        def flat(cells: np.ndarray) -> np.ndarray:
            spread = np.broadcast_to(cells, values.shape)
            return spread.reshape(-1) if takes_all else spread[is_taken]

        series = keys[0] if is_constant(keys) else flat(keys[:, None])
        length_s = when.length_s if isinstance(when.length_s, int) else flat(when.length_s)
        return Readings.of(series, flat(when.stamp_s), flat(values), length_s, 1, self.step_s)

    def _count_ragged(self, block: Block, tally: Tally) -> None:
        for line, cells in block.ragged:
            cause = self.table.misfit(cells)
            is_note = sum(map(bool, cells)) == 1
            # Such a row is a whole meter, which would vanish without a trace.
            if self.is_row_per_meter and not is_note:
                raise self.table.error(f"{cause}. The file may be cut short.", line)
            count = 1 if is_note else len(self.values)
            tally.count("garbled", count)
            tally.note("garbled", count, [f"{self.table.place(line)}: {cause}"])

    def _count_unused(
        self,
        block: Block,
        who: Identities,
        when: When,
        values: np.ndarray,
        is_excluded: np.ndarray,
        is_used: np.ndarray,
        tally: Tally,
    ) -> None:
        is_empty = np.isnan(values)
        has_no_time = np.broadcast_to(when.stamp_s == NO_TIME, values.shape)
        is_nameless = ~who.has_meter & ~is_excluded
        is_nowhere = is_nameless if self.is_row_per_meter else has_no_time[:, 0]
        is_blank = is_nowhere & is_empty.all(axis=1)
        is_excluded = np.broadcast_to(is_excluded, len(values))
        is_counted = ~(is_blank | is_excluded)[:, None]
        tally.count("missing", np.count_nonzero(is_empty & is_counted))
        excluded = np.count_nonzero(is_excluded) * len(self.values)
        tally.count("excluded", excluded)
        kinds = (who.descriptions[key] for key in np.unique(who.key_of_row[is_excluded]))
        tally.note(
            "other_channels", excluded, sorted({f"{self.table.place()}: {k}" for k in kinds})
        )
        rows, slots = np.nonzero(~is_used & ~is_empty & is_counted)

        def evidence() -> Iterator[str]:
            for row, slot in zip(map(int, rows), slots, strict=True):
                if values[row, slot] == GARBLED:
                    cause = f"{cell_text(block.columns[self.values[slot]], row)} is not a number"
                elif has_no_time[row, slot]:
                    cells = (cell_text(block.columns[column], row) for column in self.time_columns)
                    cause = f"{' '.join(cells)} is not a date or time"
                else:
                    cause = "has no meter id"
                yield f"{self.table.place(block.lines[row])}: {cause}"

        tally.count("garbled", len(rows))
        tally.note("garbled", len(rows), evidence())


def unit_column(table: Table, among: list[int]) -> int | None:
    def is_unit(text: str) -> object:
        return names.unit_in(text) or names.has(names.NOT_ENERGY, text)

    found = columns.named(table, names.UNIT_COLUMN, among)
    return next((column for column in found if columns.mostly(table, column, is_unit)), None)
