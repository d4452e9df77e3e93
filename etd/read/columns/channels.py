"""Which series a row belongs to, and whether that series is consumption.

A channel is one of a meter's streams of readings, such as a tariff, its exports or its gas.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from etd.read.arrays import clean, distinct, map_distinct
from etd.read.cells import codes, names
from etd.read.cells.names import Quantity
from etd.read.columns import choose
from etd.read.files.table import Block, CellTable
from etd.read.options import ReadOptions
from etd.read.readings import constant, series_key
from etd.read.tally import Tally

_MAX_CHANNELS = 12


def asked_channels(options: ReadOptions) -> dict[str, str]:
    """The `words` of each name in --channel, and the option as it counts as used."""
    asked = [name.strip() for name in (options.channel or "").split(",") if name.strip()]
    return {names.words(name): f"--channel {name}" for name in asked}


def channel_key(name: str) -> str:
    """'' for a meter's main channel, so that it meets the readings of files that name none."""
    return "" if names.has(names.MAIN_CHANNEL, name) else names.words(name)


def _quantity(text: str) -> Quantity:
    if any(codes.name_of(word, codes.READ_TYPES) for word in text.split() if len(word) > 4):
        # "Estimated usage" is the same channel as "Actual usage".
        return Quantity.UNKNOWN
    return names.quantity_in(text)


def _add_up(channels: Collection[str]) -> bool:
    """Whether these channels are surely separate parts of the consumption, with no total."""
    parts = [name for name in channels if names.has(names.TARIFF, name)]
    wholes = {channel_key(name) for name in channels if name not in parts}
    if any(names.has(names.TOTAL, name) for name in channels):
        return False
    return not wholes or (
        wholes == {""} and all(names.has(names.CONTROLLED_LOAD, name) for name in parts)
    )


@dataclass(frozen=True)
class RowFilter:
    """The conditions of --where on one table: any of a column's values, in every column."""

    table: CellTable
    values_of_column: dict[int, dict[str, str]]
    """Each value in lower case, and the condition that asks for it."""

    @classmethod
    def of(cls, table: CellTable, options: ReadOptions) -> Self:
        values_of_column: dict[int, dict[str, str]] = {}
        for condition in options.where:
            name, _, value = condition.partition("=")
            if (column := choose.by_option(table, name.strip())) is not None:
                values_of_column.setdefault(column, {})[clean(value).casefold()] = condition
        return cls(table, values_of_column)

    def keep(self, block: Block, readings_per_row: int, tally: Tally) -> Block:
        for column, wanted in self.values_of_column.items():
            texts = distinct(block.columns[column])[0]
            met = [wanted[text.casefold()] for text in texts if text.casefold() in wanted]
            tally.used_options |= {f"--where {condition}" for condition in met}
            others = sorted(text for text in texts if text.casefold() not in wanted)
            if others:
                is_kept = ~map_distinct(block.columns[column], set(others).__contains__)
                evidence = (f"{self.table.name(column)} is '{text[:40]}'" for text in others)
                left_out = np.count_nonzero(~is_kept) * readings_per_row
                tally.set_aside("excluded", "not_chosen", left_out, evidence)
                block = block.filter(is_kept)
        return block


@dataclass(frozen=True)
class RowSeries:
    """The series of a block's rows. The lists and `quantities` have an item for each series."""

    keys: list[str]
    """'' where the rows belong to no meter."""
    key_of_row: np.ndarray
    quantities: np.ndarray
    descriptions: list[str]

    @property
    def has_meter(self) -> np.ndarray:
        """For each row, or as one value for them all."""
        if "" not in self.keys:
            return np.ones(1, bool)
        return np.array([bool(key) for key in self.keys], bool)[self.key_of_row]


@dataclass(frozen=True)
class SeriesColumns:
    table: CellTable
    id: int | None
    serial: int | None
    channels: list[int]
    asked: dict[str, str]
    row_filter: RowFilter
    _kept: set[str] = field(default_factory=set)
    """The consumption channels that have been met so far."""

    @property
    def wanted(self) -> list[int]:
        columns = (self.id, self.serial, *self.channels, *self.row_filter.values_of_column)
        return [column for column in columns if column is not None]

    def describe(self) -> dict[str, str]:
        roles = {"id": self.id, "serial number": self.serial}
        found = {role: self.table.name(c) for role, c in roles.items() if c is not None}
        if self.channels:
            found["channel"] = ", ".join(map(self.table.name, self.channels))
        return {"id": "the file's name"} | found

    def read(self, block: Block, tally: Tally) -> RowSeries:
        if self.id is None:
            ids = [clean(self.table.file.unpacked_name.stem)]
            key_of_row = constant(np.int32(0), len(block))
        else:
            ids, key_of_row = distinct(block.columns[self.id])
        # Exports that were joined end to end repeat their header.
        not_meters = set() if self.id is None else {*names.TOTALS, self.table.name(self.id)}
        if not self.channels and self.serial is None and not_meters.isdisjoint(ids):
            return RowSeries(ids, key_of_row, np.full(len(ids), Quantity.CONSUMPTION), ids)
        found: list[tuple[str, ...]] = [(text,) for text in ids]
        for column in (self.serial, *self.channels):
            texts, positions = ([""], 0) if column is None else distinct(block.columns[column])
            pairs = key_of_row.astype(np.int64) * len(texts) + positions
            pairs, key_of_row = np.unique(pairs, return_inverse=True)
            found = [(*found[p // len(texts)], texts[p % len(texts)]) for p in pairs.tolist()]
        channels = sorted({row[2:] for row in found if row[0] not in not_meters})
        judged = {cells: self._judge(cells, tally) for cells in channels}
        self._ask_if_unclear()
        keys, quantities, descriptions = [], [], []
        for meter, serial, *cells in found:
            is_meter = meter not in not_meters
            quantity, channel = judged[tuple(cells)] if is_meter else (Quantity.OTHER, "")
            is_read = meter and quantity != Quantity.OTHER
            keys.append(series_key(meter, channel, serial) if is_read else "")
            quantities.append(quantity)
            descriptions.append(" ".join(cells) if is_meter and cells else meter)
        return RowSeries(keys, key_of_row, np.array(quantities), descriptions)

    def _judge(self, cells: tuple[str, ...], tally: Tally) -> tuple[Quantity, str]:
        """The quantity and the key of the channel that these cells name."""
        pairs = zip(self.channels, cells, strict=True)
        cell_of = {column: cell for column, cell in pairs if cell != self.table.names[column]}
        key = " ".join(filter(None, map(channel_key, cell_of.values())))
        # What the user chose with --where is consumption, whatever it is called.
        free = [t for c, t in cell_of.items() if t and c not in self.row_filter.values_of_column]
        quantity = max(map(_quantity, free), default=Quantity.UNKNOWN)
        if self.asked:
            if chosen := self.asked.keys() & set(map(names.words, cells)):
                tally.used_options |= {self.asked[name] for name in chosen}
                others = (_quantity(text) for text in free if names.words(text) not in chosen)
                return Quantity.OTHER if Quantity.OTHER in others else Quantity.CONSUMPTION, key
            return quantity if quantity == Quantity.EXPORT else Quantity.OTHER, key
        if quantity > Quantity.CONSUMPTION:
            return quantity, key
        if free:
            self._kept.add(max(free, key=lambda text: (names.has(names.TARIFF, text), text)))
        return Quantity.CONSUMPTION, key

    def _ask_if_unclear(self) -> None:
        kept = sorted(self._kept)
        if len(set(map(channel_key, kept))) > 1 and not _add_up(kept):
            shown = kept[:_MAX_CHANNELS]
            raise self.table.ask(
                f"{choose.listed(self.table, self.channels)} has the channels {', '.join(shown)}, "
                "and nothing says which of them add up to the consumption",
                "--channel and their names, separated by commas",
            )


def _asked_columns(table: CellTable, asked: Collection[str], among: list[int]) -> list[int]:
    """The column that holds the names in --channel, which need not show in the first rows."""
    few = [column for column in among if choose.variety(table, column) <= _MAX_CHANNELS]
    for cells_of in (table.texts, table.all_texts):
        held = {c: len(set(map(names.words, cells_of(c))) & set(asked)) for c in few}
        if any(held.values()):
            best = [column for column in few if held[column] == max(held.values())]
            named = choose.named(table, names.CHANNEL, best)
            return choose.narrowed(best, named, [c for c in best if choose.variety(table, c) > 1])[
                :1
            ]
    return []


def series_columns(
    table: CellTable,
    options: ReadOptions,
    id_column: int | None,
    among: Collection[int],
    time_columns: Collection[int],
) -> SeriesColumns:
    """Find the serial number and the channels among the columns that have no other role."""
    others = choose.without(among, [id_column])
    serials = choose.named(table, names.SERIAL, others) + choose.named(table, names.METER, others)
    serial = serials[0] if serials and id_column is not None else None
    others = choose.without(others, [serial])
    stamps = choose.variety(table, id_column, *time_columns)
    is_register = options.readings == "register" or any(
        choose.holds_numbers(table, column)
        for column in choose.named(table, names.REGISTER, others)
    )

    def is_channel(column: int) -> bool:
        name = table.names[column]
        if names.has(names.CHANNEL, name):
            return True
        if choose.variety(table, column) > _MAX_CHANNELS:
            return False
        tells_rows_apart = choose.variety(table, id_column, *time_columns, column) > stamps
        if tells_rows_apart and choose.mostly(table, column, _quantity):
            return not names.has(names.UNIT_COLUMN, name) and not choose.holds_numbers(
                table, column
            )
        # One register may run through every tariff period, and must then stay one series.
        is_period = is_register and choose.always(table, column, names.is_tariff)
        is_named = names.has(names.MAYBE_CHANNEL, name) and not is_period
        return is_named and choose.always(table, column, _quantity)

    row_filter, asked = RowFilter.of(table, options), asked_channels(options)
    channels = set(filter(is_channel, others))
    channels |= {column for column, kept in row_filter.values_of_column.items() if len(kept) > 1}
    if asked:
        holding = _asked_columns(table, asked, others)
        channels |= set(holding)
        asked = asked if holding or choose.named(table, names.CHANNEL, others) else {}
    channels.discard(id_column)
    return SeriesColumns(table, id_column, serial, sorted(channels), asked, row_filter)
