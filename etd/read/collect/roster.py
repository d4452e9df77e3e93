"""The meters that the files name, and what is known about each."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import run_lengths, run_starts
from etd.read.collect.details import Details
from etd.read.collect.steps import natural_interval
from etd.read.columns.ids import folded, loose
from etd.read.readings import Batch, Meaning, Readings, compact, split_key
from etd.read.tally import Tally

_BILL_WEIGHT = 8
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


@dataclass(frozen=True)
class MeterIndex:
    """The meters, numbered in id order, and the meter and the series of each key."""

    ids: list[str]
    """The meters' ids, and then those that only a table without readings names."""
    meter_count: int
    details: Details
    rows_of_meter: np.ndarray
    stated_interval_of_meter: np.ndarray
    """Seconds, or 0 where no layout states the meter's interval."""
    meter_of_key: np.ndarray
    series_of_key: np.ndarray
    meter_of_series: np.ndarray

    def id_of_series(self, series: int) -> str:
        return self.ids[self.meter_of_series[series]]


def _meter_id(text: str) -> str:
    # A column of whole numbers with an empty cell gets saved as 11.0, 12.0.
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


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
        self._interval_s = np.zeros(0, np.int64)
        self._details = Details(0)

    def enter(self, batch: Batch) -> np.ndarray:
        """The lasting code of each of the batch's keys."""
        codes = np.fromiter(map(self._code_of.__getitem__, batch.keys), np.int32, len(batch.keys))
        if (spare := len(self._code_of) - len(self._rows)) > 0:
            spare += len(self._rows)
            self._rows = np.pad(self._rows, (0, spare))
            self._is_meter = np.pad(self._is_meter, (0, spare))
            self._interval_s = np.pad(self._interval_s, (0, spare))
            self._details.grow(spare)
        self._is_meter[codes[np.broadcast_to(batch.are_meters, len(codes))]] = True
        if batch.details:
            self._details.add(codes[batch.details.keys], batch.details)
        return codes

    def count(self, readings: Readings, meaning: Meaning) -> None:
        starts = run_starts(compact(readings.series))
        keys = readings.series[starts]
        # A bill takes the room of several readings once it is shared among its months.
        weight = _BILL_WEIGHT if readings.step_s[0] > DAY_S else 1
        np.add.at(self._rows, keys, weight * run_lengths(starts, len(readings)))
        if not meaning.is_export and readings.step_s[0]:
            interval_s = natural_interval(readings.step_s[starts], meaning.is_dataset)
            np.maximum.at(self._interval_s, keys, interval_s)

    def loose_ids(self) -> set[str]:
        """Those of the meters so far."""
        keys = compress(self._code_of, self._is_meter)
        return {loose(_meter_id(split_key(key)[0])) for key in keys}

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
            alike[loose(text)].append(text)
        return [
            text if text in meter_ids or len(found := alike.get(loose(text), [])) != 1 else found[0]
            for text in ids
        ]

    def index(self, exact_ids: bool, tally: Tally) -> MeterIndex:
        keys = list(self._code_of)
        is_meter = self._is_meter[: len(keys)] & np.array([bool(key) for key in keys], bool)
        parts = [split_key(key) for key in keys]
        spelled = self._spellings(
            [_meter_id(part[0]) for part in parts], is_meter, exact_ids, tally
        )
        meter_ids = {text for text, is_one in zip(spelled, is_meter, strict=True) if is_one}
        # In file order, which is often sorted already and then costs nothing to sort.
        in_order = dict.fromkeys(spelled)
        ids = sorted(t for t in in_order if t in meter_ids)
        ids += sorted(t for t in in_order if t and t not in meter_ids)
        position = {text: at for at, text in enumerate([*ids, ""])}
        meter_of_key = np.array([position[text] for text in spelled], np.int32)
        rounded = [text for text in ids if "E+" in text and _ROUNDED.fullmatch(text)]
        tally.note("rounded_ids", len(rounded), rounded)
        channels, serials = (_codes([part[at] for part in parts]) for at in (1, 2))
        channel_of_key, first_keys = _ranks(meter_of_key, channels)
        # A file without serial numbers repeats the meter's readings; it is not a second device.
        lowest = np.full(len(first_keys), len(keys) + 1)
        np.minimum.at(lowest, channel_of_key[serials > 0], serials[serials > 0])
        serials = np.where(serials > 0, serials, lowest[channel_of_key])
        series_of_key, series_keys = _ranks(channel_of_key, serials)
        interval_s = np.zeros(len(ids) + 1, np.int64)
        np.maximum.at(interval_s, meter_of_key, self._interval_s[: len(keys)])
        rows = np.bincount(meter_of_key, self._rows[: len(keys)], len(ids) + 1)
        return MeterIndex(
            ids=ids,
            meter_count=len(meter_ids),
            details=self._details.regroup(meter_of_key, len(ids)),
            rows_of_meter=rows.astype(np.int64),
            stated_interval_of_meter=interval_s,
            meter_of_key=meter_of_key,
            series_of_key=series_of_key,
            meter_of_series=meter_of_key[series_keys],
        )
