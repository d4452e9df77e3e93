import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.errors import EtdError
from etd.field.labels import labeller
from etd.field.outcomes import Visit, read_history, read_outcomes, record_visits
from etd.field.results import outcome_results, results_text
from etd.meters import DAY, MONTH, Meters

VERSION_1 = Path(__file__).parents[2] / "formats" / "outcomes_v1.json"


def visit(meter_id="a", outcome="theft", date="2020-01-05", **more):
    return Visit(meter_id=meter_id, outcome=outcome, date=date, **more)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "outcomes.json"


def test_a_correction_is_kept_beside_the_first_record_and_inherits_its_prediction(store):
    record_visits(store, [visit(plan="p", chosen_by="gain", probability=0.9)])
    assert record_visits(store, [visit(outcome="fault")])["corrected"] == 1
    first, second = read_history(store)
    assert (first.outcome, second.outcome, second.corrects) == ("theft", "fault", 0)
    assert (second.plan, second.chosen_by, second.probability) == ("p", "gain", 0.9)
    assert read_outcomes(store)["outcome"].tolist() == ["fault"]


def test_an_old_list_does_not_undo_a_correction(store):
    record_visits(store, [visit(plan="p")])
    record_visits(store, [visit(plan="p", date="2020-01-06")])
    assert record_visits(store, [visit(plan="p")])["outdated"] == 1
    assert read_outcomes(store)["date"].dt.day.tolist() == [6]


def test_a_visit_under_a_later_plan_is_a_new_visit(store):
    record_visits(store, [visit(plan="p", outcome="no access")])
    record_visits(store, [visit(plan="q", date="2020-01-12")])
    assert read_outcomes(store)["outcome"].tolist() == ["no access", "theft"]


VISITS = st.builds(
    visit,
    st.sampled_from("ab"),
    st.sampled_from(["theft", "clean", "no access"]),
    st.sampled_from(["2020-01-05", "2020-01-06"]),
    plan=st.sampled_from(["", "p", "q"]),
)


@given(st.lists(VISITS), st.lists(VISITS))
def test_imports_only_add_and_a_second_one_changes_nothing(tmp_path_factory, first, second):
    store = tmp_path_factory.mktemp("store") / "outcomes.json"
    record_visits(store, first)
    earlier = read_history(store)
    record_visits(store, second)
    content = store.read_bytes()
    record_visits(store, first + second)
    assert store.read_bytes() == content
    assert read_history(store)[: len(earlier)] == earlier


def test_imports_at_once_all_arrive(store):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: record_visits(store, [visit(str(number))]), range(24)))
    assert sorted(map(int, read_outcomes(store)["meter_id"])) == list(range(24))


def test_a_full_disk_loses_nothing(store, monkeypatch):
    record_visits(store, [visit()])

    def write_half(path, text, encoding):
        path.write_bytes(text[: len(text) // 2].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(OSError, match="No space"):
        record_visits(store, [visit("b")])
    assert read_history(store) == [visit()]
    assert not list(store.parent.glob("*.partial"))


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_import_loses_nothing_and_leaves_no_lock(store):
    record_visits(store, [visit()])
    script = """
import os, pathlib, signal, sys
from etd.field.outcomes import Visit, record_visits
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
record_visits(pathlib.Path(sys.argv[1]), [Visit(meter_id="b", date="2020-01-05", outcome="clean")])
"""
    assert subprocess.run([sys.executable, "-c", script, store]).returncode == -signal.SIGKILL
    assert read_history(store) == [visit()]
    assert record_visits(store, [visit("b", "clean")])["new"] == 1


def test_the_first_format_opens():
    outcomes = read_outcomes(VERSION_1)
    assert outcomes[["meter_id", "outcome"]].to_numpy().tolist() == [
        ["007", "theft"],
        ["=1+1", "fault"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.read_text()[:-40], "damaged"),
        ("", "damaged"),
        ("[1]", "not a store"),
        ("meter_id,outcome\n", "not a store"),
        (json.dumps({"format": "etd-outcomes", "format_version": 2}), "newer etd"),
    ],
)
def test_other_files_are_refused_by_name_and_left_alone(store, content, message):
    store.write_text(content)
    with pytest.raises(EtdError, match=rf"outcomes\.json: .*{message}"):
        record_visits(store, [visit()])
    assert store.read_text() == content


def test_only_theft_and_clean_are_labels_and_later_readings_are_hidden(store):
    outcomes = {"a": "theft", "b": "clean", "c": "fault", "d": "no access", "absent": "theft"}
    record_visits(store, [visit(*pair) for pair in outcomes.items()])
    record_visits(store, [visit("a", "clean", "2020-01-08")])
    hours = np.timedelta64(12, "h")
    meters = Meters.from_array(list("abcde"), np.datetime64("2020-01-01"), hours, np.ones((5, 20)))
    labelled = labeller(store)(meters)
    np.testing.assert_array_equal(labelled.labels, [1, 0, np.nan, np.nan, np.nan])
    assert labelled.inspected_on.astype(str).tolist() == ["2020-01-05"] * 2 + ["NaT"] * 3
    assert np.isfinite(labelled.kwh).sum(axis=1).tolist() == [8, 8, 20, 20, 20]
    assert np.isfinite(meters.kwh).all()


@pytest.mark.parametrize(
    ("start", "interval", "kept"), [("2019-11", MONTH, 2), ("2020-01-03", DAY, 2)]
)
def test_the_period_of_the_visit_is_hidden_too(store, start, interval, kept):
    record_visits(store, [visit()])
    meters = Meters.from_array(["a"], np.datetime64(start), interval, np.ones((1, 4)))
    assert np.isfinite(labeller(store)(meters).kwh).sum() == kept


def test_results_leave_closed_doors_and_unassessed_kwh_out(store):
    planned = {"plan": "p", "chosen_by": "gain", "probability": 0.8, "missing_kwh": 500}
    found = [("theft", 900), ("theft", None), ("clean", None), ("fault", None), ("no access", None)]
    visits = [
        visit(str(number), outcome, recovered_kwh=kwh, **planned)
        for number, (outcome, kwh) in enumerate(found)
    ]
    record_visits(store, [*visits, visit("r", "no access", **planned | {"chosen_by": "random"})])
    results = outcome_results(read_outcomes(store))
    assert results["plans"]["p"]["gain"] == {
        "visits": 5,
        "no_access": 1,
        "thefts": 2,
        "faults": 1,
        "hit_rate": 0.5,
        "hit_rate_low": 0.15,  # Wilson's interval for 2 of 4
        "hit_rate_high": 0.85,
        "predicted_hit_rate": 0.8,
        "thefts_without_kwh": 1,
        "kwh_per_visit": 300,
        "predicted_kwh_per_visit": 400,
    }
    assert results["all"]["random"]["hit_rate"] is None
    assert "50% (15% to 85%)" in results_text(results)
