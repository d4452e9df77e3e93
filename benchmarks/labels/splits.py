"""The labelled sets under ETD_REAL_DATA, each split into rows to train on and rows to test on."""

import os
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import datasets
from etd.meters import Meters
from etd.read.load import read_meters
from etd.read.options import ReadOptions

STEG_OPTIONS = {
    "where": ["counter_type=ELEC"],
    "unit": "kWh",
    "months_column": "months_number",
    "repeats": "sum",
    "value_column": ",".join(f"consommation_level_{tier}" for tier in range(1, 5)),
}
IDB_DEVELOPMENT_TEST = np.datetime64("2017-05-01")


class Split(NamedTuple):
    train: Meters
    test: Meters


def _tenths(meters: Meters) -> np.ndarray:
    """A number from 0 to 9 for each meter, which only its id decides."""
    return np.array([zlib.crc32(name.encode()) % 10 for name in meters.ids])


def _split(meters: Meters, is_tested: np.ndarray) -> Split:
    return Split(meters.take(~is_tested), meters.take(is_tested))


def _steg() -> Split:
    folder = Path(os.environ["ETD_REAL_DATA"]) / "steg"
    meters = read_meters([folder], ReadOptions.model_validate(STEG_OPTIONS))
    meters = meters.take(np.isfinite(meters.labels))
    return _split(meters, _tenths(meters) < 3)


@cache
def split_of(name: str, is_for_development: bool) -> Split:
    """For development, the training rows are split again, and the reported rows are left out."""
    train, test = {"idb": datasets.idb, "sgcc": datasets.sgcc, "steg": _steg}[name]()
    if not is_for_development:
        return Split(train, test)
    if name == "idb":
        return _split(train, train.inspected_on >= IDB_DEVELOPMENT_TEST)
    return _split(train, np.isin(_tenths(train), [3, 4]))


def without_meter_numbers(meters: Meters) -> Meters:
    """Without the facts that show an exchanged meter, which may have followed the detection."""
    names = meters.facts.columns
    is_telling = names.str.contains("serial|exchange|register")
    return replace(meters, facts=meters.facts[names[~is_telling]])
