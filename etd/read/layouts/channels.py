"""Which meter and channel a row belongs to, and whether that channel is consumption."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from etd.read import names
from etd.read.arrays import clean, distinct
from etd.read.layouts import columns
from etd.read.options import ReadOptions
from etd.read.readings import KEY_SEPARATOR, constant
from etd.read.table import Block, Table


@dataclass
class Channels:
    """Sorts one file's channels. Several consumption channels of a meter are added up later."""

    table: Table
    asked: str | None
    _kept: set[str] = field(default_factory=set)

    def key(self, name: str) -> str | None:
        """'' for a meter's main channel, a name for its others, and None for all the rest."""
        plain = names.words(name)
        if self.asked is not None:
            if plain not in map(names.words, self.asked.split(",")):
                return None
        elif names.EXPORT.search(plain) or names.NOT_ENERGY.search(plain):
            return None
        elif plain:
            self._kept.add(plain)
            kept = sorted(self._kept)
            if len(kept) > 1 and not all(map(names.CONSUMPTION.search, kept)):
                raise self.table.error(
                    f"cannot tell which of the channels {', '.join(kept[:10])} are consumption. "
                    "Name them with --channel."
                )
        return "" if names.MAIN_CHANNEL.search(plain) else plain


def series_key(meter_id: str, channel: str = "", serial: str = "") -> str:
    meter_id = meter_id.replace(KEY_SEPARATOR, " ")
    return KEY_SEPARATOR.join((meter_id, channel, serial)) if channel or serial else meter_id


@dataclass(frozen=True)
class Identities:
    keys: list[str]
    """'' where the rows belong to no meter."""
    key_of_row: np.ndarray
    is_excluded: np.ndarray
    """For each key: whether its rows are a total or a channel that is not consumption."""
    descriptions: list[str]


@dataclass(frozen=True)
class IdColumns:
    table: Table
    id: int | None
    channel: int | None
    serial: int | None
    channels: Channels

    @property
    def wanted(self) -> list[int]:
        return [column for column in (self.id, self.channel, self.serial) if column is not None]

    def describe(self) -> dict[str, str]:
        roles = {"id": self.id, "channel": self.channel, "serial number": self.serial}
        found = {role: self.table.name(c) for role, c in roles.items() if c is not None}
        return {"id": "the file's name"} | found

    def read(self, block: Block) -> Identities:
        if self.id is None:
            ids = [clean(self.table.source.unpacked_name.stem)]
            key_of_row = constant(np.int32(0), len(block.lines))
        else:
            ids, key_of_row = distinct(block.columns[self.id])
        combinations: list[tuple[str, ...]] = [(text,) for text in ids]
        for column in (self.channel, self.serial):
            if column is None:
                combinations = [(*known, "") for known in combinations]
                continue
            texts, positions = distinct(block.columns[column])
            pairs = key_of_row.astype(np.int64) * len(texts) + positions
            pairs, key_of_row = np.unique(pairs, return_inverse=True)
            combinations = [(*combinations[p // len(texts)], texts[p % len(texts)]) for p in pairs]
        names_used = {channel for _, channel, _ in combinations}
        key_of = {n: "" if self.channel is None else self.channels.key(n) for n in names_used}
        keys = [
            series_key(meter, key_of[channel] or "", serial)
            if meter and not names.is_total(meter) and key_of[channel] is not None
            else ""
            for meter, channel, serial in combinations
        ]
        is_excluded = [
            not key and bool(known[0]) for key, known in zip(keys, combinations, strict=True)
        ]
        descriptions = [channel or meter for meter, channel, _ in combinations]
        return Identities(keys, key_of_row, np.array(is_excluded, bool), descriptions)


def _is_channel_name(text: str) -> bool:
    return any(
        names.has(kind, text) for kind in (names.CONSUMPTION, names.EXPORT, names.NOT_ENERGY)
    )


def id_columns(
    table: Table, options: ReadOptions, id_column: int | None, among: Collection[int]
) -> IdColumns:
    others = [column for column in among if column != id_column]
    channels = columns.named(table, names.CHANNEL, others) + [
        column
        for column in columns.named(table, names.MAYBE_CHANNEL, others)
        if columns.mostly(table, column, _is_channel_name)
    ]
    channels.sort(key=lambda column: not columns.mostly(table, column, _is_channel_name))
    serial = next(iter(columns.named(table, names.SERIAL, others)), None)
    channel = next(iter(channels), None)
    return IdColumns(table, id_column, channel, serial, Channels(table, options.channel))
