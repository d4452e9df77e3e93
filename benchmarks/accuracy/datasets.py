"""The real data under ETD_REAL_DATA, split into rows to develop on and rows to report on."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy.trials import training_windows
from etd.detector.lookout import Lookout
from etd.meters import Meters
from etd.read.load import read_meters

REPORT_SHARE = 0.3
REPORTED_HOMES = {
    "precon": [f"House{number}" for number in (1, 2, 3, 7, 15, 25, 26, 30, 33, 42)],
    "sgsc": [
        *("10006630", "10006694", "10007340", "10012508", "10014582", "10014678", "10017458"),
        *("10017476", "10017478", "10017522", "10017548", "10017562", "10017574", "10017578"),
        "10017784",
    ],
}
"""Drawn at random once, before any feature was chosen."""


class Split(NamedTuple):
    develop: Meters
    report: Meters


def folder() -> Path:
    if "ETD_REAL_DATA" not in os.environ:
        sys.exit("Set ETD_REAL_DATA to the folder that holds precon/, sgsc/, sgcc/ and idb/.")
    return Path(os.environ["ETD_REAL_DATA"])


def _read(name: str) -> Meters:
    return read_meters([folder() / name])


def _split(meters: Meters, is_reported: np.ndarray) -> Split:
    return Split(meters.take(~is_reported), meters.take(is_reported))


@cache
def homes(name: str) -> Split:
    meters = _read(name)
    return _split(meters, np.isin(meters.ids, REPORTED_HOMES[name]))


def sgcc() -> Split:
    """Twins stay together, except the rows of zeros, which would all fall on one side."""
    meters, rng = _read("sgcc"), np.random.default_rng(2024)
    twins = np.unique(np.nan_to_num(meters.kwh, nan=-1), axis=0, return_inverse=True)[1]
    order = rng.permutation(twins.max() + 1)
    is_reported = order[twins] < round(REPORT_SHARE * len(order))
    is_zero = (meters.kwh == 0).all(axis=1)
    return _split(meters, np.where(is_zero, rng.random(len(meters)) < REPORT_SHARE, is_reported))


def idb() -> Split:
    meters = _read("idb")
    return _split(meters, meters.inspected_on >= np.datetime64("2018-01-01"))


@cache
def precon_model() -> Lookout:
    return Lookout.train(homes("precon").develop)


@cache
def sgsc_model() -> Lookout:
    return Lookout.train(training_windows(homes("sgsc").develop))
