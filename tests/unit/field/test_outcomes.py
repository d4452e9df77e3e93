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

from etd.detector.inspections import as_inspected
from etd.errors import EtdError
from etd.field.labels import labeller
from etd.field.outcomes import (
    Issue,
    Visit,
    merge_stores,
    read_history,
    read_outcomes,
    read_pending,
    record_issue,
    record_visits,
)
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
        (json.dumps({"format": "etd-outcomes", "format_version": 3}), "newer etd"),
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
    first, recheck = as_inspected(labelled)
    assert (first.labels.tolist(), recheck.labels.tolist()) == ([1, 0], [0])
    assert np.isfinite(first.kwh).sum(axis=1).tolist() == [8, 8]
    assert np.isfinite(recheck.kwh).sum(axis=1).tolist() == [14]
    assert np.isfinite(meters.kwh).all()


@pytest.mark.parametrize(
    ("start", "interval", "kept"), [("2019-11", MONTH, 2), ("2020-01-03", DAY, 2)]
)
def test_the_period_of_the_visit_is_hidden_too(store, start, interval, kept):
    record_visits(store, [visit()])
    meters = Meters.from_array(["a"], np.datetime64(start), interval, np.ones((1, 4)))
    (example,) = as_inspected(labeller(store)(meters))
    assert np.isfinite(example.kwh).sum() == kept


def test_results_leave_closed_doors_and_unassessed_kwh_out(store):
    planned = {"plan": "p", "chosen_by": "gain", "probability": 0.8, "missing_kwh": 500}
    planned |= {"tariff": 0.5, "visit_cost": 20}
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
        "recovered_kwh": 900,
        "predicted_kwh": 1200,
        "visits_without_prices": 0,
        "recovered_value": 450,
        "predicted_value": 600,
        "cost": 100,
        "gain": 350,
    }
    assert results["all"]["random"]["hit_rate"] is None
    assert "50% (15% to 85%)" in results_text(results)


def test_results_are_split_by_month_crew_and_kind_of_fraud(store):
    visits = [
        visit("a", crew="North", fraud_kind="Shunt", recovered_kwh=100),
        visit("b", date="2020-02-01", crew="north", fraud_kind="shunt", recovered_kwh=50),
        visit("c", "clean", "2020-02-02"),
    ]
    record_visits(store, visits)
    results = outcome_results(read_outcomes(store))

    def split(name, figure):
        return {key: groups["unplanned"][figure] for key, groups in results[name].items()}

    assert split("months", "hit_rate") == {"2020-01": 1, "2020-02": 0.5}
    assert split("crews", "visits") == {"North": 2, "not given": 1}
    assert split("frauds", "recovered_kwh") == {"Shunt": 150}
    assert (results["total"]["gain"], results["total"]["visits_without_prices"]) == (None, 3)


def issue(plan, ids):
    return Issue(plan=plan, issued_on="2020-01-05", last_reading="2020-01-04", meter_ids=list(ids))


def test_an_issued_visit_is_pending_until_it_has_its_own_result(store):
    assert [record_issue(store, issue("p", ids)) for ids in ("abcd", "abcdef")] == [4, 2]
    results = [
        visit("a", "no access", plan="p"),
        visit("b", "not visited", plan="p"),
        visit("c"),
        visit("d", date="2019-01-01"),
        visit("e", "no access", plan="earlier"),
    ]
    record_visits(store, results)
    assert read_pending(store)["meter_id"].tolist() == ["d", "e", "f"]


def test_the_first_format_keeps_its_records_when_it_grows(store):
    store.write_bytes(VERSION_1.read_bytes())
    record_issue(store, issue("p", "a"))
    assert read_history(store) == read_history(VERSION_1)


def test_the_second_format_opens():
    path = VERSION_1.with_name("outcomes_v2.json")
    (row,) = read_outcomes(path).to_dict("records")
    assert (row["meter_id"], row["crew"], row["fraud_kind"]) == ("007", "2", "shunt")
    assert read_pending(path)["meter_id"].tolist() == ["008"]


def test_merging_copies_an_earlier_store_and_joins_two_that_parted(store):
    other = store.with_name("other.json")
    record_issue(other, issue("p", "abc"))
    record_visits(other, [visit(plan="p")])
    merge_stores(store, other)
    assert store.read_bytes() == other.read_bytes()
    record_visits(store, [visit("b", plan="p")])
    record_visits(other, [visit(outcome="clean", plan="p")])
    for _ in range(2):
        merge_stores(store, other)
    assert read_outcomes(store)[["meter_id", "outcome"]].sum().tolist() == ["ba", "theftclean"]
    assert (len(read_history(store)), read_pending(store)["meter_id"].tolist()) == (3, ["c"])
