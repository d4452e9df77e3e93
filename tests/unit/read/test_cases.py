"""Exports with the headers and habits of real utilities, against answers that came with them."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from etd.cli.main import cli


@pytest.fixture
def cases(real_data):
    if not (real_data.parent / "cases").is_dir():
        pytest.skip("needs the folder of cases beside ETD_REAL_DATA")
    return real_data.parent / "cases"


def ingested(path, options, out):
    result = CliRunner().invoke(cli, ["ingest", str(path), *options, "-o", str(out)])
    if result.exit_code:
        return {"meters": [], "kwh": 0, "why": repr(result.exception)}
    rows = pd.read_parquet(out)
    return {
        "meters": sorted(set(rows.meter_id)),
        "kwh": round(rows.kwh.sum(), 3),
        "interval": result.stdout.split("Interval: ")[1].split()[0],
        "first": rows.timestamp.min().isoformat(),
        "last": rows.timestamp.max().isoformat(),
        "at": dict(
            zip(map(pd.Timestamp.isoformat, rows.timestamp), rows.kwh.round(3), strict=True)
        ),
    }


def test_each_export_reads_with_no_more_than_its_options(cases, tmp_path):
    wrong = {}
    for name, right in json.loads((cases / "exports/expected.json").read_text()).items():
        found = ingested(cases / "exports" / name, right["options"], tmp_path / f"{name}.parquet")
        values = found.pop("at", {})
        keys = ["meters", "kwh", "interval", "first", "last"]
        is_placed = all(values.get(stamp) == kwh for stamp, kwh in right.get("at", {}).items())
        if not is_placed or [found.get(key) for key in keys] != [right[key] for key in keys]:
            wrong[name] = found
    assert not wrong, "\n".join(map(str, wrong.items()))


def test_bills(files, cases):
    meters, quality = files.read(cases / "bills/reads.csv")
    assert quality.total_kwh == pytest.approx(1200 + 1600 + 1800)
    assert meters.is_estimated.sum(axis=1).tolist() == [2, 0, 0]
    evidence = meters.facts.groupby("meter_id")[["register_fall_kwh", "is_exchange"]].sum()
    np.testing.assert_array_equal(evidence, [[0, 0], [900, 0], [0, 1]])
    assert files.read(cases / "bills/rebill.csv")[1].total_kwh == 730
