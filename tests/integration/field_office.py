"""A small utility with awkward ids and addresses, for the tests of the field commands."""

import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.datasets.demo import demo_homes
from etd.detector.lookout import Lookout

SCRIPT = "</script><script>window.ran = true</script><img src=x onerror='window.ran = true'>"
LONG_ID = "DE0001234567890123456789012345678"
ODD_IDS = ["=1+1", "007", SCRIPT, LONG_ID]
BLOCK = "Residencial Los Álamos de la Sierra Norte, Avenida de la Constitución Española, Torre Sur"
HOMES = demo_homes(200, 84, 1, seed=5)
SLOWED = replace(HOMES, kwh=HOMES.kwh.copy())
SLOWED.kwh[:20, 56:] *= 0.3
IDS = [*ODD_IDS, *HOMES.ids[len(ODD_IDS) :]]
ADDRESSES = [
    *(f"{BLOCK}, Portal B, Piso {floor}" for floor in range(1, 5)),
    *(f"{row % 7 + 1} Mill Street {(4, 41, 14)[row % 3]}" for row in range(4, len(HOMES))),
]


@cache
def model():
    return Lookout.train(HOMES.take(slice(100)))


def write_export(path, kwh=SLOWED.kwh, dates=HOMES.dates, **more):
    rows = np.arange(len(HOMES))
    heads = {
        "meter_id": IDS,
        SCRIPT: "=2+2",
        **{f"remark {letter}": "a long remark " * 20 for letter in "abcdefghijk"},
        "address": ADDRESSES,
        "status": "active",
        "tariff_class": "domestic",
        "latitude": 50 + rows % 2 + rows / 1e4,
        "longitude": 4 + rows / 1e4,
        **more,
    }
    readings = pd.DataFrame(kwh, columns=dates.astype(str))
    pd.DataFrame(heads)[: len(kwh)].join(readings).to_csv(path, index=False)
    return path


def make_office(folder):
    model().save(folder / "model.etd")
    write_export(folder / "export.csv")
    return folder


def etd(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def plan(office, out, *options, export=None):
    paths = [office / "model.etd", export or office / "export.csv"]
    return etd(
        "plan", *paths, "--visits", 20, "--tariff", 1, "--visit-cost", 0, "-o", out, *options
    )


def read_list(path):
    table = pd.read_csv(path, dtype={"meter_id": str})
    return table.assign(meter_id=table["meter_id"].str.removeprefix("'"))


def pdf_pages(pdf):
    """The text of each page."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf)
    return text.decode().split("\f")[:-1]
