"""Work that one command hands to the next: the peers, and the survey behind a plan."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.read.chunks import MeterSource
from tests.integration.field_office import HOMES, SLOWED, etd, make_office, plan, write_export

INPUTS = ("model.etd", "export.csv")


@pytest.fixture
def office(tmp_path):
    with chdir(make_office(tmp_path)):
        yield Path()


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def record_visits(office):
    plan(office, "earlier")
    visits = pd.read_csv("earlier/visits.csv", dtype=str)[:4]
    visits.assign(outcome="theft", visit_date=HOMES.dates[-9]).to_csv("filled.csv", index=False)
    etd("outcomes", "filled.csv")


@pytest.mark.parametrize("shards", [1, 3])
def test_a_plan_from_surveys_is_the_same_plan_and_scores_nothing(office, monkeypatch, shards):
    record_visits(office)
    write_export(Path("export.csv"), price=[0.5, None] * 100)
    options = ["--crews", 2, "--tariff-column", "price"]
    plan(office, "direct", *options)
    for shard in range(shards):
        part = ["--shard", shard, shards, "--survey", f"{shard}.parquet"]
        etd("score", *INPUTS, "--outcomes", "outcomes.json", *part, "-o", "scores.csv")
    monkeypatch.delattr(Lookout, "score")
    surveys = [f"--survey={shard}.parquet" for shard in reversed(range(shards))]
    plan(office, "reused", *options, *surveys)
    assert files("reused") == files("direct")


def test_a_shard_with_the_peers_reads_only_its_own_meters_for_the_same_scores(office, monkeypatch):
    etd("ingest", "export.csv", "-o", "readings.parquet")
    inputs = ["model.etd", "readings.parquet"]
    etd("score", *inputs, "--shard", 1, 4, "-o", "alone.csv")
    assert "Counted 200 meters" in etd("peers", *inputs, "-o", "peers.parquet").output
    taken, take = [], MeterSource.take
    monkeypatch.setattr(MeterSource, "take", lambda *at: taken.append(at[1:]) or take(*at))
    for more in ([], ["--survey", "survey.parquet"]):
        etd("score", *inputs, "--shard", 1, 4, "--peers", "peers.parquet", *more, "-o", "part.csv")
        assert Path("part.csv").read_bytes() == Path("alone.csv").read_bytes()
    assert taken == [(50, 100)] * 2


def swap_two_meters(office):
    write_export(Path("export.csv"), SLOWED.kwh[[1, 0, *range(2, 200)]])


def move_energy_to_another_day(office):
    kwh = SLOWED.kwh.copy()
    kwh[0, [3, 4]] = kwh[0, [4, 3]]
    write_export(Path("export.csv"), kwh)


def close_the_accounts(office):
    write_export(Path("export.csv"), status="closed")


def use_another_model(office):
    Lookout.train(HOMES.take(slice(12))).save("model.etd")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (swap_two_meters, "other readings"),
        (move_energy_to_another_day, "other readings"),
        (close_the_accounts, "other readings"),
        (use_another_model, "another model"),
        (record_visits, "other --outcomes"),
    ],
)
def test_a_survey_of_other_inputs_is_refused(office, change, cause):
    etd("score", *INPUTS, "--survey", "survey.parquet", "-o", "scores.csv")
    change(office)
    with pytest.raises(EtdError, match=f"survey.parquet: was made with {cause}"):
        plan(office, "out", "--survey", "survey.parquet")


def test_a_missing_shard_and_a_file_of_another_kind_are_refused(office):
    etd("score", *INPUTS, "--shard", 0, 2, "--survey", "half.parquet", "-o", "scores.csv")
    with pytest.raises(EtdError, match=r"every shard, once each\. It was given 0 of 2, 0 of 2"):
        plan(office, "out", "--survey", "half.parquet", "--survey", "half.parquet")
    with pytest.raises(EtdError, match=r"scores\.csv: was not written by `etd score --survey`"):
        plan(office, "out", "--survey", "scores.csv")
    with pytest.raises(EtdError, match=r"half\.parquet: is not a file of peers"):
        etd("peers", *INPUTS, "-o", "half.parquet")
