"""The meters that the files name, and what is known about each."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np

from etd.read.collect.facts import Facts
from etd.read.quality.account import Tally
from etd.read.readings import KEY_SEPARATOR, Batch, Readings, is_constant


@dataclass(frozen=True)
class Census:
    """Meters in id order, then the ids that only a table of labels or attributes names."""

    ids: list[str]
    meter_count: int
    facts: Facts
    rows_of_meter: np.ndarray
    meter_of_key: np.ndarray
    series_of_key: np.ndarray
    channel_of_series: np.ndarray
    meter_of_channel: np.ndarray

    def id_of_series(self, series: int) -> str:
        return self.ids[self.meter_of_channel[self.channel_of_series[series]]]


def _meter_id(key: str) -> str:
    text = key.partition(KEY_SEPARATOR)[0]
    # A column of whole numbers with an empty cell gets saved as 11.0, 12.0.
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def folded(meter_id: str) -> str:
    return meter_id.casefold().rstrip(".")


def _loose(meter_id: str) -> str:
    return "".join(folded(meter_id).replace("_", " ").split())


def _ranks(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's rank among the distinct rows, and the first row of each rank."""
    combined = keys[0].astype(np.int64)
    for key in keys[1:]:
        combined = combined * (int(key.max(initial=0)) + 1) + key
    _, firsts, ranks = np.unique(combined, return_index=True, return_inverse=True)
    return ranks.astype(np.int32), firsts


def _codes(texts: list[str]) -> np.ndarray:
    code_of = {text: code for code, text in enumerate(sorted({"", *texts}))}
    return np.array([code_of[text] for text in texts], np.int64)


class Roster:
    def __init__(self) -> None:
        self._code_of: dict[str, int] = defaultdict(count().__next__)
        self._rows = np.zeros(0, np.int64)
        self._is_meter = np.zeros(0, bool)
        self._facts = Facts(0)

    def enter(self, batch: Batch) -> np.ndarray:
        """The lasting code of each of the batch's keys."""
        codes = np.fromiter(map(self._code_of.__getitem__, batch.keys), np.int32, len(batch.keys))
        if (spare := len(self._code_of) - len(self._rows)) > 0:
            spare += len(self._rows)
            self._rows = np.pad(self._rows, (0, spare))
            self._is_meter = np.pad(self._is_meter, (0, spare))
            self._facts.grow(spare)
        self._is_meter[codes[np.broadcast_to(batch.are_meters, len(codes))]] = True
        if batch.facts:
            self._facts.add(codes[batch.facts.keys], batch.facts)
        return codes

    def count(self, readings: Readings) -> None:
        if is_constant(readings.series):
            self._rows[readings.series[0]] += len(readings)
        else:
            np.add.at(self._rows, readings.series, 1)

    def _spellings(
        self, ids: list[str], is_meter: np.ndarray, exact: bool, tally: Tally
    ) -> list[str]:
        """The id that each key's meter goes by."""
        meter_ids = {text for text, is_one in zip(ids, is_meter, strict=True) if is_one}
        if not exact and len(set(map(folded, meter_ids))) < len(meter_ids):
            rows: dict[str, int] = defaultdict(int)
            for text, key_rows in zip(ids, self._rows, strict=False):
                rows[text] += int(key_rows)
            usual = {folded(t): t for t in sorted(meter_ids, key=lambda t: (rows[t], t))}
            rare = sorted(meter_ids - set(usual.values()))
            tally.note("respelled_ids", len(rare), (f"{t} is {usual[folded(t)]}" for t in rare))
            ids, meter_ids = [usual.get(folded(t), t) for t in ids], set(usual.values())
        if exact or not set(ids) - meter_ids - {""}:
            return ids
        # PRECON's metadata says "House 1" for House1.csv.
        alike: dict[str, list[str]] = defaultdict(list)
        for text in meter_ids:
            alike[_loose(text)].append(text)
        return [
            text
            if text in meter_ids or len(found := alike.get(_loose(text), [])) != 1
            else found[0]
            for text in ids
        ]

    def census(self, exact_ids: bool, tally: Tally) -> Census:
        keys = list(self._code_of)
        is_meter = self._is_meter[: len(keys)] & np.array([bool(key) for key in keys], bool)
        spelled = [_meter_id(key) for key in keys]
        spelled = self._spellings(spelled, is_meter, exact_ids, tally)
        meter_ids = {text for text, is_one in zip(spelled, is_meter, strict=True) if is_one}
        # In file order, which is often sorted already and then costs nothing to sort.
        in_order = dict.fromkeys(spelled)
        ids = sorted(t for t in in_order if t in meter_ids)
        ids += sorted(t for t in in_order if t and t not in meter_ids)
        position = {text: at for at, text in enumerate([*ids, ""])}
        meter_of_key = np.array([position[text] for text in spelled], np.int32)
        rows = self._rows[: len(keys)]
        channels, serials = (
            _codes([key.split(KEY_SEPARATOR)[part] if KEY_SEPARATOR in key else "" for key in keys])
            for part in (1, 2)
        )
        channel_of_key, first_keys = _ranks(meter_of_key, channels)
        # A file without serial numbers repeats the meter's readings; it is not a second meter.
        lowest = np.full(len(first_keys), len(keys) + 1)
        np.minimum.at(lowest, channel_of_key[serials > 0], serials[serials > 0])
        serials = np.where(serials > 0, serials, lowest[channel_of_key])
        series_of_key, series_keys = _ranks(channel_of_key, serials)
        return Census(
            ids,
            len(meter_ids),
            self._facts.regroup(meter_of_key, len(ids)),
            np.bincount(meter_of_key, rows, len(ids) + 1).astype(np.int64),
            meter_of_key,
            series_of_key,
            channel_of_key[series_keys],
            meter_of_key[first_keys],
        )
