"""The pipeline ingests files one by one. However they are cut, the join must not show it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.errors import EtdError
from etd.read.load import ingest, read_meters
from etd.read.options import ReadOptions
from etd.read.parts import ingest_part, join_parts
from tests.unit.read.conftest import Files
from tests.unit.read.helpers import assert_same, noise, stamps, table


def joined(files, texts, **options):
    part_of = {
        files.write(text, f"raw/{number}.csv"): files.folder / f"{number}.parquet"
        for number, text in enumerate(texts)
    }
    for file, part in part_of.items():
        ingest_part(file, part, ReadOptions(**options))
    quality = join_parts(part_of, files.folder / "joined.parquet", ReadOptions(**options))
    return read_meters([files.folder / "joined.parquet"]), quality


def test_a_file_for_each_days_register_read(files):
    reads = zip(stamps("2024-01-01", 4, "D"), [100, 103, 110, 111], strict=True)
    texts = [f"id,date,register_kwh\nA,{day},{total}\n" for day, total in reads]
    assert joined(files, texts)[0].kwh.tolist() == [[3, 7, 1]]


def test_a_month_from_weekly_files(files):
    days = stamps("2023-02-01", 28, "D")
    texts = [table("id,date,kwh", "Aa"[week % 2], days[7 * week :][:7], "2") for week in range(4)]
    assert joined(files, texts, interval="1month")[0].kwh.tolist() == [[56]]


def test_files_of_different_meters_are_not_read_again(files):
    file, part = files.write("id,date,kwh\nA,2024-01-01,1\nA,2024-01-02,2\n"), files.folder / "a.pq"
    ingest_part(file, part, ReadOptions())
    file.unlink()
    assert join_parts({file: part}, files.folder / "out.parquet", ReadOptions()).total_kwh == 3


def test_a_new_week_is_added_without_reading_the_others_again(files):
    weeks = [stamps(first, 168, "h") for first in ("2024-01-01", "2024-01-08")]
    texts = [
        table("id,time,kwh,tariff", "A", at, noise(168), f"plan{n}") for n, at in enumerate(weeks)
    ]
    together, options = files.read(*texts)[0], ReadOptions()
    part_of = {
        files.write(text, f"{n}.csv"): files.folder / f"{n}.pq" for n, text in enumerate(texts)
    }
    for file, part in part_of.items():
        ingest_part(file, part, options)
        file.unlink()
    join_parts(part_of, files.folder / "out.parquet", options)
    assert_same(read_meters(files.folder / "out.parquet"), together)


def test_an_interval_that_no_file_shows_is_still_refused(files):
    with pytest.raises(EtdError, match=r"0\.csv: no meter has two stamps"):
        joined(files, ["id,date,kwh\nA,2024-01-01,1\n"])


@given(
    cuts=st.sets(st.integers(1, 143), max_size=4),
    header=st.sampled_from(["kwh", "register_kwh", "reading_kwh"]),
    interval=st.sampled_from([None, "6h", "1d"]),
)
def test_any_cut_equals_the_whole_file(tmp_path_factory, cuts, header, interval):
    files = Files(tmp_path_factory.mktemp("cut"))
    values = noise(144) if header == "kwh" else (500 + noise(144).cumsum()).round(3)
    times = stamps("2024-01-01", 48, "h") * 3
    head, *rows = table(f"id,time,{header}", np.repeat([*"ABC"], 48), times, values).splitlines()
    texts = ["\n".join([head, *some]) + "\n" for some in np.split(rows, sorted(cuts))]
    meters, quality = joined(files, texts, interval=interval)
    whole, out = files.write("\n".join([head, *rows]) + "\n"), files.folder / "whole.parquet"
    assert quality.summary() == ingest([whole], out, ReadOptions(interval=interval)).summary()
    assert_same(meters, read_meters([out]))
