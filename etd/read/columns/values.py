"""The columns that hold the energy, their unit, and whether each reading is an estimate."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from etd.read.arrays import distinct, map_distinct
from etd.read.cells import codes, names
from etd.read.cells.names import Quantity
from etd.read.cells.numbers import GARBLED, AmbiguousNumberError, evident_decimal, parse_numbers
from etd.read.columns import choose
from etd.read.files.table import Block, CellTable
from etd.read.options import HEADER, ReadOptions
from etd.read.readings import ACTUAL, CANCELLED, ESTIMATE, Meaning


def read_numbers(
    table: CellTable, block: Block, columns: list[int], decimal: str | None, unit: str = ""
) -> np.ndarray:
    """Rows by columns, with NaN for an empty cell and GARBLED for one that is not a number."""
    arrays = [block.columns[column] for column in columns]
    is_one_type = len(arrays) > 1 and len({array.type for array in arrays}) == 1
    try:
        parsed = [
            parse_numbers(array, decimal, table.delimiter, unit)
            for array in ([pa.concat_arrays(arrays)] if is_one_type else arrays)
        ]
    except AmbiguousNumberError as error:
        raise table.error(error) from None
    joined = parsed[0] if len(parsed) == 1 else np.concatenate(parsed)
    return np.ascontiguousarray(joined.reshape(len(arrays), len(block)).T)


def rolled_over(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """How far a register advanced. From its dial's last tenth to the first, it went round."""
    capacity = 10 ** np.ceil(np.log10(np.maximum(old, 1) + 1e-9))
    is_rollover = (old >= 0.9 * capacity) & (new < 0.1 * capacity) & (capacity >= 10_000)
    return new - old + capacity * is_rollover


@dataclass(frozen=True)
class ValueColumns:
    """Columns of one quantity in one unit."""

    table: CellTable
    columns: list[int]
    meaning: Meaning
    quantity: Quantity
    unit: str | None
    unit_column: int | None
    decimal: str | None
    old_register: int | None = None
    """A column to subtract, which turns a bill's new register reading into its energy."""
    multiplier: int | None = None
    """What a register's dial must be multiplied by, as behind a current transformer."""

    @property
    def wanted(self) -> list[int]:
        others = (self.unit_column, self.old_register, self.multiplier)
        return [*self.columns, *(column for column in others if column is not None)]

    def numbers(self, block: Block, columns: list[int]) -> np.ndarray:
        return read_numbers(self.table, block, columns, self.decimal, self.unit or "")

    def read(self, block: Block) -> np.ndarray:
        values = self.numbers(block, self.columns)
        if self.old_register is not None:
            old = self.numbers(block, [self.old_register])
            is_garbled = (old == GARBLED) | (values == GARBLED)
            advance = rolled_over(*(np.where(is_garbled, 0, read) for read in (old, values)))
            values = np.where(is_garbled, GARBLED, advance)
        return values * self.multipliers(block)[:, None] if self.is_dial else values

    @property
    def is_dial(self) -> bool:
        return self.old_register is not None or bool(self.meaning.is_register)

    def as_exports(self) -> Self:
        return replace(self, meaning=replace(self.meaning, is_export=True))

    def multipliers(self, block: Block) -> np.ndarray:
        if self.multiplier is None:
            return np.ones(1)
        factor = self.numbers(block, [self.multiplier])[:, 0]
        return np.where(np.isfinite(factor) & (factor > 0), factor, 1)

    def units(
        self, block: Block, values: np.ndarray, quantity: np.ndarray
    ) -> dict[str | None, np.ndarray]:
        """The rows in each unit, and under None those that are not active energy or power."""
        if self.unit_column is None:
            return {self.unit: np.ones(1, bool)}
        texts, positions = distinct(block.columns[self.unit_column])
        units = [None if _is_other_unit(text) else names.unit_in(text) for text in texts]
        has_value = np.isfinite(values).any(axis=1) & (quantity < Quantity.OTHER)
        for at, text in enumerate(texts):
            if units[at] or _is_other_unit(text):
                continue
            if text and (lines := block.lines[(positions == at) & has_value]).size:
                raise self.table.error(
                    f"the unit '{text[:40]}' is not kWh, Wh, kW or W. To leave such rows out, give "
                    f"--where '{self.table.name(self.unit_column)}=' and the unit to keep.",
                    lines[0],
                )
            units[at] = self.unit or next(filter(None, units), "kWh")
        return {u: np.array([u == unit for unit in units])[positions] for u in dict.fromkeys(units)}


def _is_other_unit(text: str) -> bool:
    return names.has(names.NOT_ELECTRICITY, text)


def _unit_column(table: CellTable, among: Collection[int], value: int) -> int | None:
    """The column of units nearest after the values, or else before them."""

    def holds_units(column: int) -> bool:
        if names.has(names.UNIT_COLUMN, table.names[column]):
            return choose.mostly(table, column, lambda t: names.unit_in(t) or _is_other_unit(t))
        is_few = choose.variety(table, column) < 12
        return is_few and choose.mostly(table, column, lambda t: re.search(r"(?i)\bkwh?\b", t))

    found = [column for column in among if holds_units(column)]
    best = choose.narrowed(found, choose.named(table, names.UNIT_COLUMN, found))
    return min(best, key=lambda column: (column < value, abs(column - value)), default=None)


def _titled_quantity(table: CellTable) -> Quantity:
    """What a cell of the title, or the sheet's name, says of the table, such as 'Natural gas'."""
    for pattern, quantity in names.TITLES:
        if any(names.has(pattern, cell) for cell in (*table.title, table.sheet)):
            return quantity
    return Quantity.CONSUMPTION


def value_columns(
    table: CellTable,
    options: ReadOptions,
    columns: list[int],
    among: Collection[int],
    *,
    name: str,
    usual_unit: str | None,
) -> ValueColumns:
    """How to read some columns. `name` describes them, and `among` may hold their unit."""
    header = table.names[columns[0]]
    stated = {names.unit_in(table.names[column]) for column in columns} - {None}
    if len(stated) > 1:
        raise table.error(f"{choose.listed(table, columns)} are in different units.")
    unit_column = _unit_column(table, among, columns[-1])
    if unit_column is not None and not stated:
        listed = {names.unit_in(text) for text in table.texts(unit_column)} - {None}
        if options.unit and listed and options.unit not in listed:
            raise table.error(
                f"'{table.name(unit_column)}' says {listed.pop()}, but --unit says {options.unit}."
            )
    if stated and options.unit and options.unit not in stated:
        raise table.error(f"'{header}' is in {stated.pop()}, but --unit says {options.unit}.")
    unit = (
        next(iter(stated), None) or options.unit or names.unit_in_title(table.title) or usual_unit
    )
    if unit is None and unit_column is None:
        choices = (f"--unit {choice}" for choice in ("kWh", "Wh", "kW", "W"))
        raise table.ask(f"the unit of '{table.name(columns[0])}' is unknown", *choices)
    is_register: bool | None = names.has(names.REGISTER, name) or None
    if options.readings:
        is_register = options.readings == "register"
    hints_register = names.has(names.MAYBE_REGISTER, name)
    sample = (row[column] for row in table.sample for column in columns)
    decimal = options.decimal or evident_decimal(filter(None, sample), unit or "")
    return ValueColumns(
        table,
        columns,
        Meaning(
            name, is_register=is_register, may_be_register=hints_register, stamps=options.stamps
        ),
        quantity=Quantity.CONSUMPTION if options.value_column else _titled_quantity(table),
        unit=unit,
        unit_column=unit_column,
        decimal=decimal,
        multiplier=next(iter(choose.named(table, names.MULTIPLIER, among)), None),
    )


def energy_columns(table: CellTable, among: Collection[int], quantity: Quantity) -> list[int]:
    """The columns that could hold readings of consumption, or else of exports."""

    def could_be(column: int) -> bool:
        name = table.names[column]
        if max(names.quantity_in(name), Quantity.CONSUMPTION) != quantity:
            return False
        if names.has(names.ABOUT_INSPECTION, name):
            return False
        if names.unit_in(name):
            return choose.holds_numbers(table, column) or not choose.is_filled(table, column)
        is_other = any(names.has(p, name) for p in (names.NOT_A_READING, names.MULTIPLIER))
        is_code = names.has(names.CODE, name) and not names.is_tariff(name)
        is_code &= not choose.mostly(table, column, lambda text: "." in text and text[-2:] != ".0")
        is_row_number = any(table.names) and names.has(names.ROW_NUMBER, name) and column == 0
        return not (is_other or is_code or is_row_number) and choose.holds_numbers(table, column)

    return list(filter(could_be, among))


def likeliest(table: CellTable, candidates: list[int], among: list[int]) -> list[int]:
    """The candidates that are plainly better than the others, of which they are a restatement."""
    units = {column: names.unit_in(table.names[column]) for column in candidates}

    def other_than(pattern: re.Pattern[str]) -> list[int]:
        return choose.without(candidates, choose.named(table, pattern, candidates))

    # The new one of a bill's two register readings stands for their difference.
    olds = choose.named(table, names.OLD_REGISTER, among)
    news = choose.named(table, names.NEW_REGISTER, among) if olds else []
    worded = choose.named(table, names.VALUE, candidates)
    return choose.narrowed(
        candidates,
        [column for column in candidates if choose.is_filled(table, column)],
        [
            c
            for c in candidates
            if units[c] or c in worded + news or names.is_tariff(table.names[c])
        ],
        choose.without(candidates, olds + news),
        news,
        [column for column in candidates if units[column]],
        [column for column in candidates if units[column] not in names.POWER_UNITS],
        # A logger's other columns are circuits within the whole house.
        choose.named(table, names.WHOLE_HOUSE, candidates),
        other_than(names.RESTATED),
        other_than(names.REGISTER),
    )


def consumption_columns(table: CellTable, options: ReadOptions, best: list[int]) -> list[int]:
    """Of the `likeliest` columns, the one with the consumption, or the tariffs that make it up."""
    if len(best) < 2:
        return best
    imports = choose.narrowed(best, choose.named(table, names.IMPORT, best))
    tariffs = [column for column in imports if names.is_tariff(table.names[column])]
    has_twins = len({table.names[column] for column in imports}) < len(imports)
    if len(imports) == 1 or (tariffs == imports and not has_twins):
        return imports
    wholes = choose.without(imports, tariffs)
    if not tariffs:
        wholes = choose.named(table, names.CONSUMPTION, wholes)
    if len(wholes) == 1:
        # A total is never less than its parts.
        parts = tariffs or choose.without(imports, wholes)
        cells = read_numbers(table, table.sample_block, wholes + parts, options.decimal)
        cells = np.where(np.isfinite(cells), cells, 0)
        others = cells[:, 1:].sum(axis=1) if tariffs else cells[:, 1:].max(axis=1)
        if (others <= 1.01 * cells[:, 0] + 0.01).all():
            return wholes
    # The fullest and largest column is the likeliest to be the whole, so it is offered first.
    cells = read_numbers(table, table.sample_block, imports, options.decimal)
    is_number = np.isfinite(cells)
    order = np.lexsort((-np.where(is_number, cells, 0).sum(axis=0), -is_number.sum(axis=0)))
    numbers = [str(imports[at] + 1) for at in order[:12]]
    advice = [f"--value-column {numbers[0]} (or {', '.join(numbers[1:])}) if one holds all the use"]
    if not has_twins:
        advice += [
            f"--value-column {','.join(sorted(numbers, key=int))} if they are parts to add up",
            f"--id-column {HEADER} if each is a meter",
        ]
    raise table.ask(f"{choose.listed(table, imports)} could each be the reading", *advice)


@dataclass(frozen=True)
class ReadTypeColumns:
    """The columns that mark a reading as an estimate, or a bill as cancelled."""

    table: CellTable
    columns: list[int]
    codes: tuple[str, ...]

    def _read_type(self, text: str, column: int) -> int:
        name, header = codes.name_of(text, codes.READ_TYPES, self.codes), self.table.names[column]
        if name is None and names.has(names.IS_ESTIMATED, header):
            return ESTIMATE if text.lower() in ("y", "yes", "true", "1", "x", "*") else ACTUAL
        if name is None and names.has(names.QUALITY, header):
            # Substituted, and finally substituted.
            return ESTIMATE if text in ("S", "F") else ACTUAL
        return {"estimate": ESTIMATE, "cancelled": CANCELLED}.get(name or "", ACTUAL)

    def read(self, block: Block) -> np.ndarray:
        """Each row's read type, or one value for them all."""
        types = np.full(1, ACTUAL)
        for column in self.columns:
            own = map_distinct(block.columns[column], partial(self._read_type, column=column))
            types = np.maximum(types, own) if own.any() else types
        return types


def read_type_columns(
    table: CellTable, options: ReadOptions, among: Collection[int]
) -> ReadTypeColumns:
    def is_read_type(text: str) -> bool:
        return codes.name_of(text, codes.READ_TYPES, options.code) in ("actual", "estimate")

    # A bare "status" may be the account's, where A is active and cancelled is closed.
    statuses = choose.named(table, names.MAYBE_READ_TYPE, among)
    found = choose.named(table, names.READ_TYPE, among)
    found += [column for column in statuses if choose.mostly(table, column, is_read_type)]
    return ReadTypeColumns(table, found, options.code)
