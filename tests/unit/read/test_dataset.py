"""The parquet dataset, streaming, and the commands."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.cli.options import OPTIONS
from etd.errors import EtdError
from etd.read.layouts import dataset
from etd.read.load import ingest, open_meters, read_meters
from etd.read.options import ReadOptions
from etd.read.parts import ingest_part, join_parts
from tests.unit.read.helpers import assert_same, findings, noise, stamps, table

FORMATS = Path(__file__).parents[2] / "formats"
LABELLED = (
    "meter_id,label,zone,inspected,2024-01-30,2024-01-31\n007,1,north,2024-02-05,1.5,\nB,0,,,,\n"
)


def house(seed):
    kw = [*noise(100, seed), "0.950350.001", *noise(99, seed + 9)]
    text = table("Date_Time,Usage_kW,AC_kW", stamps("2024-01-31", 200, "min"), kw, "0.1")
    return text + text.splitlines()[5] + "\n"


def test_rows_are_readings_and_gaps_have_none(files):
    out = files.folder / "out.parquet"
    text = table("id,time,kW", "007", stamps("2024-01-31", 7, "15min"), [2, 2, "", "", 4, "", 0])
    ingest([files.write(text)], out, ReadOptions(interval="30min"))
    rows = pd.read_parquet(out)
    assert rows.timestamp.dt.strftime("%H:%M").tolist() == ["00:00", "01:00", "01:30"]
    assert (rows.kwh.tolist(), rows.seen.tolist()) == ([1, 2, 0], [1, 0.5, 0.5])
    assert pd.api.types.is_string_dtype(rows.meter_id.dtype) and set(rows.meter_id) == {"007"}


@pytest.mark.parametrize(
    "text", [LABELLED, "id,from,to,kwh\nA,2024-01-11,2024-03-05,550\n", house(0)], ids=range(3)
)
def test_a_dataset_reads_as_its_raw_file(files, text):
    raw, out = files.write(text), files.folder / "out.parquet"
    quality = ingest([raw], out)
    assert_same(read_meters([out]), read_meters([raw]))
    assert files.read(out)[1] == quality


def test_joining_datasets_equals_ingesting_their_files_together(files):
    raw = [files.write(house(n), f"raw/House{n}.csv") for n in (1, 2)]
    raw.append(files.write("Website Name,Rooms\nHouse 1,7\nHouse 3,2\n", "raw/Metadata.csv"))
    parts = [files.folder / f"{path.stem}.parquet" for path in raw]
    for path, part in zip(raw, parts, strict=True):
        ingest_part(path, part, ReadOptions())
    joined, together = files.folder / "joined.parquet", files.folder / "together.parquet"
    quality = join_parts(dict(zip(raw[::-1], parts[::-1], strict=True)), joined, ReadOptions())
    assert json.dumps(quality.as_dict()) == json.dumps(ingest(raw, together).as_dict())
    assert (quality.rows, quality.used, quality.repeated, quality.garbled) == (402, 398, 2, 2)
    assert_same(read_meters([joined]), read_meters([together]))
    assert read_meters([joined]).attributes.Rooms[0] == 7


def test_overlapping_datasets_count_their_raw_rows_once(files):
    at, kw = stamps("2024-01-31", 120, "min"), noise(120)
    parts = [files.folder / f"{n}.parquet" for n in range(2)]
    for part, rows in zip(parts, (slice(0, 70), slice(30, 120)), strict=True):
        ingest([files.write(table("id,time,kW", "A", at[rows], kw[rows]))], part)
    meters, quality = files.read(*parts)
    np.testing.assert_allclose(meters.kwh[0, :4], kw.reshape(4, 30).mean(axis=1) / 2, rtol=1e-6)
    assert (quality.used, quality.repeated) == (120, 40)


def test_a_warning_is_given_once(files, caplog):
    out = files.folder / "out.parquet"
    ingest([files.write(house(0))], out)
    read_meters([out])
    assert caplog.text.count("line 102") == 1


def test_the_first_format_still_opens():
    meters = read_meters([FORMATS / "dataset_v1.parquet"])
    assert (list(meters.ids), list(meters.labels)) == (["007", "B"], [1, 0])
    np.testing.assert_array_equal(meters.kwh, [[1.5], [np.nan]])
    assert (str(meters.inspected_on[0]), meters.attributes.zone[0]) == ("2024-02-05", "north")


def test_the_second_format_still_opens():
    meters = read_meters(FORMATS / "dataset_v2.parquet")
    assert (meters.kwh.tolist(), meters.is_estimated.tolist()) == ([[310, 290]], [[False, True]])
    assert meters.facts.remark.tolist() == ["ok", "locked"]
    assert (meters.events.event.tolist(), meters.inspections.label.tolist()) == (["magnet"], [1, 0])


def test_a_dataset_is_served_where_it_lies_and_a_shard_reads_only_its_own(files, monkeypatch):
    monkeypatch.setattr("etd.read.collect.sorter.PART_ROWS", 20)
    text = table(
        "id,time,kwh", np.repeat([*"AB"], 24), stamps("2024-01-01", 24, "h") * 2, noise(48)
    )
    ingest(files.write(text), out := files.folder / "out.parquet")
    data = bytearray(out.read_bytes())
    kwh = pq.read_metadata(out).row_group(1).column(2)
    data[kwh.dictionary_page_offset + kwh.total_compressed_size - 9] ^= 1
    out.write_bytes(data)
    labels = files.write("id,label\nA,1\n", "labels.csv")
    with open_meters(out, ReadOptions(labels=labels)) as source:
        (shard,) = source.chunks(shard=(0, 2))
        np.testing.assert_allclose(shard.kwh, [noise(24)], rtol=1e-6)
        assert shard.labels.tolist() == [1]
        with pytest.raises(EtdError, match="damaged"):
            next(source.chunks(shard=(1, 2)))


def test_a_newer_or_altered_dataset_is_refused(files, monkeypatch):
    out = files.folder / "out.parquet"
    ingest([files.write(house(0))], out)
    rows = pq.read_table(out)[:2].replace_schema_metadata(pq.read_metadata(out).metadata)
    pq.write_table(rows, out)
    assert "out.parquet: this etd dataset is damaged" in files.refusal(out)
    with monkeypatch.context() as later:
        later.setattr(dataset, "FORMAT_VERSION", dataset.FORMAT_VERSION + 1)
        ingest([files.write(LABELLED)], out)
    assert "out.parquet: written by a newer etd" in files.refusal(out)


def test_a_failure_leaves_the_earlier_output_and_nothing_else(files):
    out = files.folder / "out/readings.parquet"
    ingest([files.write(LABELLED)], out)
    earlier = out.read_bytes()
    conflict = files.write("time,kwh\n2024-01-30,1\n2024-01-31,1\n2024-01-31,2\n")
    with pytest.raises(EtdError, match="two different values"):
        ingest([conflict], out)
    with pytest.raises(EtdError, match="lies in the input folder"):
        ingest([out.parent], out.with_name("new.parquet"))
    assert [path.read_bytes() for path in out.parent.iterdir()] == [earlier]


def test_only_a_dataset_is_replaced(files):
    theirs = files.folder / "theirs.parquet"
    pd.DataFrame({"meter_id": ["A"], "kwh": [1]}).to_parquet(theirs)
    with pytest.raises(EtdError, match="will not replace it"):
        ingest([files.write(LABELLED)], theirs)
    assert pd.read_parquet(theirs).kwh.tolist() == [1]


def test_a_labels_file_is_never_overwritten(files):
    labels = files.write("id,label\n007,1\n", "labels.csv")
    with pytest.raises(EtdError, match="also an input"):
        ingest([files.write(LABELLED)], labels, ReadOptions(labels=labels))


def test_a_linked_folder_is_read_and_notes_are_not(files):
    files.write(house(1), "elsewhere/House1.csv")
    files.write(house(2), "exports/House2.csv")
    for name in ("README.txt", ".old/House3.csv", "~$House2.csv"):
        files.write("not a table", f"exports/{name}")
    (files.folder / "exports/linked").symlink_to(files.folder / "elsewhere")
    assert list(read_meters([files.folder / "exports"]).ids) == ["House1", "House2"]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_blocks_parts_chunks_and_row_order_change_nothing(files, monkeypatch, threads):
    ids, kwh = [f"M{n:02}" for n in range(12)], noise(12 * 480).reshape(12, 480)
    at = stamps("2024-01-01", 480, "h")
    rows = [
        f'{m},{t},{kwh[i, j]},"two\nlines"'
        for i, m in enumerate(ids)
        for j, t in enumerate(at)
        if i < 2 or j < 48
    ]
    np.random.default_rng(0).shuffle(rows)
    kwh[2:, 48:] = np.nan
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    monkeypatch.setattr("etd.read.files.lines.BLOCK_BYTES", 5000)
    monkeypatch.setattr("etd.read.collect.sorter.PART_ROWS", 100)
    with open_meters([files.write("\n".join(["id,time,kwh,note", *rows, *rows[:50]]))]) as source:
        assert (len(source), findings(source.quality)) == (12, {"repeats": 50})
        for max_cells in (1, 5 * 480):
            chunks = list(source.chunks(max_cells))
            assert max(map(len, chunks)) == max(1, max_cells // 480)
            assert [meter for chunk in chunks for meter in chunk.ids] == ids
            np.testing.assert_allclose(np.vstack([chunk.kwh for chunk in chunks]), kwh, rtol=1e-6)


def test_every_option_has_a_flag():
    assert list(OPTIONS) == list(ReadOptions.model_fields)


def test_check_says_what_it_understood(files):
    result = CliRunner().invoke(cli, ["check", str(files.write(house(0), "House7.csv"))])
    for part in ("values: Usage_kW", "unit: kW", "Interval: 30min", "Meters: 1", "line 102"):
        assert part in result.stdout


@pytest.mark.parametrize("option", ["--interval=7min", "--timezone=Mars", "--encoding=hex"])
def test_a_bad_option_is_named(files, option):
    result = CliRunner().invoke(cli, ["check", str(files.write(LABELLED)), option])
    assert result.exit_code == 2
    assert option.split("=")[0] in result.stderr


def test_ingesting_a_logger_does_not_wait_for_pandas(files):
    raw = files.write(
        table("Date_Time,Usage_kW,AC_kW", stamps("2024-01-31", 200, "s"), "1", "0.125")
    )
    script = "import sys; from etd.cli.main import cli; cli(standalone_mode=False); "
    arguments = ["ingest", raw, "-o", files.folder / "out.parquet"]
    command = [sys.executable, "-c", script + "print('pandas' in sys.modules)", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "0.500 kWh" in result.stdout
    assert result.stdout.endswith("False\n")
