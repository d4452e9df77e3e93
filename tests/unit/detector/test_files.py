"""Model files, streaming and the commands."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import etd
from etd.artifact import read_artifact, write_artifact
from etd.cli.main import cli
from etd.datasets.demo import demo_consumers, demo_homes
from etd.detector import sampling
from etd.detector.batch import Population, score_day_chunks, score_population
from etd.detector.learners.arrays import unpack_arrays
from etd.detector.lookout import Lookout, ranked
from etd.errors import EtdError
from tests.chunks import Chunks
from tests.unit.detector.homes import tampered, town, write_wide

FIRST_FORMAT = Path(__file__).parents[2] / "formats" / "lookout_v1.etd"


def run(*arguments):
    return CliRunner().invoke(cli, [str(part) for part in arguments], catch_exceptions=False)


@pytest.fixture(scope="module")
def labelled_model():
    return Lookout.train(demo_consumers(200, 40, seed=0))


@pytest.mark.parametrize("name", ["hourly_model", "labelled_model"])
def test_saving_chunks_and_shards_change_no_score(request, tmp_path, name):
    model = request.getfixturevalue(name)
    meters = town(count=13)[0] if name == "hourly_model" else demo_consumers(41, 60, seed=1)
    model.save(tmp_path / "model.etd")
    loaded = Lookout.load(tmp_path / "model.etd")
    population = Population(Chunks(meters, 4), loaded.convert)
    shards = [score_population(loaded, population, (index, 3)) for index in range(3)]
    pd.testing.assert_frame_equal(ranked(pd.concat(shards)), model.score(meters), check_exact=True)
    days, whole = pd.concat(score_day_chunks(loaded, population)), model.score_days(meters)
    np.testing.assert_array_equal(days["score"], whole[np.isfinite(whole)])


def test_the_training_sample_is_bounded_whatever_the_chunks(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_UNLABELLED_CELLS", 10 * 20)
    meters = demo_homes(100, 20, 1, seed=0)
    meters.labels[:3] = 1
    small, whole = (sampling.training_sample(Chunks(meters, size).chunks()) for size in (7, 100))
    assert small.ids.tolist() == whole.ids.tolist()
    assert (len(small), np.nansum(small.labels)) == (13, 3)


def test_the_first_format_still_opens():
    meters = tampered(demo_homes(6, 49, 24, seed=5), 2, "flattened", 35)
    scores = Lookout.load(FIRST_FORMAT).score(meters)
    assert scores["meter_id"][0] == meters.ids[2]


def test_the_file_records_its_origin_and_holds_only_data(labelled_model, tmp_path):
    labelled_model.save(tmp_path / "model.etd")
    manifest, members = read_artifact(tmp_path / "model.etd")
    assert (manifest["data"]["meters"], manifest["data"]["labelled_theft"]) == (200, 17)
    assert "xgboost" in manifest["libraries"]
    assert {Path(name).suffix for name in members} == {".json", ".ubj", ".npy"}
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle"):
        unpack_arrays((tmp_path / "pickled.npy").read_bytes())


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("svm", {}, "holds svm"),
        ("lookout", {"meters0/expert0.ubj": b"{"}, "damaged"),
        ("lookout", {"meters0/expert0.ubj": b""}, "damaged"),
        ("lookout", {"lookout.json": b'{"format_version": 99}'}, "newer"),
    ],
)
def test_other_files_are_refused_by_name(daily_model, tmp_path, name, change, message):
    write_artifact(tmp_path / "odd.etd", {"model": name}, daily_model.to_files() | change, [])
    with pytest.raises(EtdError, match=f"odd.etd.*{message}"):
        Lookout.load(tmp_path / "odd.etd")


def test_the_commands_agree_with_the_api(tmp_path):
    meters = tampered(demo_homes(20, 40, 1, seed=3), 0, "scaled down", 28)
    meters = replace(meters, ids=np.array(["=1+1", *meters.ids[1:]], dtype=object))
    meters.kwh[1, 5] = np.nan
    readings, model, out = (
        write_wide(meters, tmp_path / "in.csv"),
        tmp_path / "m.etd",
        tmp_path / "out.csv",
    )
    assert "20 meters" in run("train", readings, "-o", model).output
    run("score", model, readings, "-o", out)
    scores, expected = pd.read_csv(out), etd.Lookout.load(model).score(etd.read_meters([readings]))
    assert scores["meter_id"][0] == "'=1+1"
    np.testing.assert_allclose(scores["score"], expected["score"])
    run("score", model, readings, "-o", out, "--per-day")
    days = pd.read_csv(out)
    assert days.iloc[0, :2].to_dict() == {"meter_id": "'=1+1", "date": "2018-06-04"}
    assert len(days) == 20 * 40 - 1
    run("score", model, readings, "-o", out, "--shard", 0, 50)
    assert pd.read_csv(out).empty


@pytest.mark.parametrize("command", [["train"], ["score", FIRST_FORMAT]], ids=["train", "score"])
def test_no_command_overwrites_a_file_of_the_folder_that_it_reads(tmp_path, command):
    readings = write_wide(demo_homes(5, 20, 1, seed=0), tmp_path / "week1.csv")
    with pytest.raises(EtdError, match=r"week1\.csv: lies in the input folder"):
        run(*command, tmp_path, "-o", readings)


@pytest.mark.parametrize("slots_per_day", [1, 24])
def test_threads_change_neither_a_model_nor_its_scores(few_trees, monkeypatch, slots_per_day):
    meters = demo_consumers(150, 30, 0) if slots_per_day == 1 else demo_homes(4, 30, 24, 0)
    monkeypatch.setattr("etd.workers.BLOCK_CELLS", 50 * meters.kwh.shape[1])
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        model = Lookout.train(meters)
        results.append((model.to_files(), model.score(meters).to_csv()))
    assert results[0] == results[1]


def test_importing_etd_loads_nothing_heavy():
    code = "import sys, etd; sys.exit(bool({'numpy', 'pandas', 'xgboost'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_scoring_says_when_the_history_is_too_short(daily_model, tmp_path):
    daily_model.save(model := tmp_path / "m.etd")
    readings = write_wide(demo_homes(40, 12, 1, seed=0), tmp_path / "in.csv")
    result = run("score", model, readings, "-o", tmp_path / "out.csv")
    assert "about 12 days of readings" in result.stderr


def test_the_second_format_still_opens():
    meters = tampered(demo_homes(6, 49, 24, seed=5), 2, "flattened", 35)
    best = Lookout.load(FIRST_FORMAT.with_name("lookout_v2.etd")).score(meters).iloc[0]
    assert (best["meter_id"], best["kind"]) == (meters.ids[2], "flattened")
