"""Which meter and channel a row belongs to, and whether that channel is consumption."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from etd.read.arrays import clean, distinct
from etd.read.cells import columns, names
from etd.read.files.table import Block, Table
from etd.read.options import ReadOptions
from etd.read.readings import KEY_SEPARATOR, constant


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
    return KEY_SEPARATOR.join((meter_id, channel, serial)) if channel or serial else meter_id


@dataclass(frozen=True)
class Identities:
    keys: list[str]
    """'' where the rows belong to no meter."""
    key_of_row: np.ndarray
    is_excluded: np.ndarray
    """For each key: whether its rows are a total or a channel that is not consumption."""
    descriptions: list[str]

    @property
    def has_meter(self) -> np.ndarray:
        """For each row, or as one value for them all."""
        if "" not in self.keys:
            return np.ones(1, bool)
        return np.array([bool(key) for key in self.keys], bool)[self.key_of_row]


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
        # Exports that were joined end to end repeat their header.
        not_meters = set() if self.id is None else {*names.TOTALS, self.table.name(self.id)}
        if self.channel is None and self.serial is None and not_meters.isdisjoint(ids):
            return Identities(ids, key_of_row, np.zeros(len(ids), bool), ids)
        found: list[tuple[str, ...]] = [(text,) for text in ids]
        for column in (self.channel, self.serial):
            texts, positions = ([""], 0) if column is None else distinct(block.columns[column])
            pairs = key_of_row.astype(np.int64) * len(texts) + positions
            pairs, key_of_row = np.unique(pairs, return_inverse=True)
            found = [
                (*found[pair // len(texts)], texts[pair % len(texts)]) for pair in pairs.tolist()
            ]
        key_of = {"": ""} | {
            name: self.channels.key(name)
            for name in sorted({f[1] for f in found if f[0] not in not_meters})
            if self.channel is not None
        }
        is_excluded = [
            meter in not_meters or key_of[channel] is None for meter, channel, _ in found
        ]
        keys = [
            "" if is_out or not meter else series_key(meter, key_of[channel] or "", serial)
            for (meter, channel, serial), is_out in zip(found, is_excluded, strict=True)
        ]
        descriptions = [channel or meter for meter, channel, _ in found]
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
