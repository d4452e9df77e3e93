import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from etd.evaluate.intervals import Estimate, compare, interval
from etd.evaluate.ranking import Ranking
from etd.evaluate.settings import EvaluateSettings
from etd.evaluate.summary import evaluate
from etd.prepare.table import StepTable


def tied_rows(max_size):
    row = st.tuples(st.integers(0, 1), st.integers(0, 5))
    return st.lists(row, min_size=2, max_size=max_size).map(lambda rows: np.array(rows, float).T)


@given(tied_rows(60), st.floats(0.01, 0.99))
def test_areas_and_detection_agree_with_scikit_learn(rows, rate):
    labels, scores = rows
    assume(0 < labels.mean() < 1)
    ranking = Ranking.of(labels, scores)
    assert ranking.roc_auc() == pytest.approx(roc_auc_score(labels, scores))
    assert ranking.pr_auc() == pytest.approx(average_precision_score(labels, scores))
    weights = np.where(labels, rate / labels.sum(), (1 - rate) / (1 - labels).sum())
    weighted = average_precision_score(labels, scores, sample_weight=weights)
    assert ranking.at_prevalence(rate).pr_auc() == pytest.approx(weighted)
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    caught = ranking.confusion(ranking.threshold_at(rate))["true_positives"]
    assert caught / labels.sum() == pytest.approx(tpr[fpr <= rate + 1e-12].max())
    assert ranking.detection_at(rate) == pytest.approx(caught / labels.sum())


@given(tied_rows(6), st.integers(1, 7))
def test_top_n_metrics_average_over_every_order_of_the_ties(rows, top):
    labels, scores = rows
    orders = map(list, itertools.permutations(range(len(labels))))
    tops = np.array(
        [labels[order][np.argsort(-scores[order], kind="stable")][:top] for order in orders]
    )
    precisions = tops * tops.cumsum(axis=1) / np.arange(1, tops.shape[1] + 1)
    ranking = Ranking.of(labels, scores)
    assert ranking.precision_at(top) == pytest.approx(tops.mean())
    assert ranking.map_at(top) == pytest.approx(precisions.sum() / max(tops.sum(), 1))


def stored_scores(labels, scores, meters=None, attack=""):
    """The same rows as validation and as test."""
    row = np.arange(len(labels))
    frame = pd.DataFrame(
        {
            "label": labels,
            "score": scores,
            "row": row,
            "group": row if meters is None else meters,
        }
    )
    frame = frame.assign(
        fold=0,
        date=0,
        meter_id=frame["group"],
        attack=np.where(labels, attack, ""),
        is_dormant=False,
        is_made_up=False,
        mean_kwh=-frame["label"],
        gap_share=0.0,
    )
    both = pd.concat(
        [frame.assign(part=part) for part in ("validation", "test")], ignore_index=True
    )
    return StepTable(
        both, about={"balance": "none", "method": "exact", "default_threshold": 0.5, "folds": []}
    )


def facts_of(scores, settings, protocol):
    result = evaluate(scores, settings, protocol, 0)
    return result.metrics | result.details


STUDY_A = np.repeat([0, 0, 1, 1], [58, 6, 379, 7]), np.repeat([0.0, 1, 1, 0], [58, 6, 379, 7])


def test_study_as_confusion_matrix_means_nine_percent_false_alarms():
    metrics = facts_of(stored_scores(*STUDY_A, attack="scale"), EvaluateSettings(), "paper")
    assert metrics["confusion"] == {
        "true_positives": 379,
        "false_positives": 6,
        "false_negatives": 7,
        "true_negatives": 58,
    }
    expected = {
        "fpr": 6 / 64,
        "specificity": 58 / 64,
        "precision": 379 / 385,
        "recall": 379 / 386,
        "accuracy": 437 / 450,
        "f1": 758 / 771,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert metrics["baselines"]["always_theft"]["f1"] == pytest.approx(0.92, abs=0.005)
    assert metrics["baselines"]["mean_consumption"]["roc_auc"] == 1
    assert metrics["baselines"]["share_of_gaps"]["pr_auc"] == pytest.approx(386 / 450, abs=1e-5)


def test_a_majority_of_attacks_is_weighted_to_the_stated_prevalence():
    settings = EvaluateSettings(prevalence=0.1, false_alarm_rate=0.1)
    metrics = facts_of(stored_scores(*STUDY_A, attack="scale"), settings, "honest")
    hits, false_alarms = 0.1 * 379 / 386, 0.9 * 6 / 64
    assert metrics["prevalence"] == 0.1
    assert metrics["baselines"]["always_theft"]["pr_auc"] == 0.1
    assert metrics["precision"] == pytest.approx(hits / (hits + false_alarms), abs=1e-5)


def test_the_threshold_comes_from_validation_rows():
    scores = stored_scores(np.array([0, 0, 1, 1]), np.array([0.1, 0.2, 0.6, 0.7]))
    scores.frame.loc[scores.frame["part"] == "test", "score"] += 0.45
    metrics = evaluate(scores, EvaluateSettings(), "honest", 0).metrics
    assert (metrics["fpr"], metrics["detection_rate"]) == (0.5, 1)


def test_repeating_a_meters_rows_does_not_narrow_the_interval():
    rng, labels = np.random.default_rng(0), np.resize([0, 1], 80)
    rows = labels, labels + rng.normal(size=80), np.arange(80)
    once, tenfold = (
        evaluate(
            stored_scores(*(np.tile(column, copies) for column in rows)),
            EvaluateSettings(),
            "honest",
            0,
        ).details["intervals"]["roc_auc"]
        for copies in (1, 10)
    )
    assert once == tenfold
    assert 0.15 < once[1] - once[0] < 0.3  # Hanley and McNeil's formula gives 0.21


def test_a_share_of_few_rows_gets_wilsons_interval():
    expected = binomtest(12, 12).proportion_ci(method="wilson")
    assert interval(1.0, np.ones(50), 3, out_of=12) == pytest.approx(list(expected))


def test_a_small_steady_lead_is_real_and_a_larger_noisy_one_is_not():
    shared, own, wild = np.random.default_rng(0).normal(size=(3, 200)) * [[0.05], [0.001], [0.05]]
    pairs = compare(
        {"a": Estimate(0.8, shared), "b": Estimate(0.79, shared + own), "c": Estimate(0.75, wild)},
        50,
    )
    assert [(pair["higher"], pair["lower"], pair["is_real"]) for pair in pairs] == [
        ("a", "b", True),
        ("a", "c", False),
        ("b", "c", False),
    ]


def test_the_best_is_tested_against_the_others_with_a_correction_for_those_tests_only():
    noise = np.resize([-0.05, 0.05], 200)
    estimates = {"best": Estimate(0.994, np.zeros(200))}
    estimates |= {f"other {index}": Estimate(0.752, noise) for index in range(11)}
    # With 8 meters, t is 4.5 and p is 0.0028: under 0.05 / 11, but over 0.05 / 66.
    assert [pair["is_real"] for pair in compare(estimates, 8, only_with_best=True)] == [True] * 11
    assert not any(pair["is_real"] for pair in compare(estimates, 8))


def test_curves_agree_with_the_metrics_where_scores_tie():
    # The top score has 6 thieves alone. The next has 44, tied with 10 of the 100 honest rows.
    labels = np.repeat([1, 1, 0, 1, 0], [6, 44, 10, 50, 90])
    scores = stored_scores(labels, np.repeat([1.0, 0.5, 0.0], [6, 54, 140]), attack="scale")
    result = evaluate(scores, EvaluateSettings(false_alarm_rate=0.0123), "honest", 0)
    curve = result.roc.set_index("false_alarm_rate")["detection_rate"]
    assert result.metrics["detection_rate"] == curve[0.0123] == curve[0.09] == 0.06
    assert curve[0.1] == 0.5
    assert result.details["detection_by_attack"] == {
        "scale": {"rate": 0.06, "caught": 6, "days": 100}
    }


def test_the_metrics_are_a_dozen_figures_and_nothing_nested():
    metrics = evaluate(
        stored_scores(*STUDY_A, attack="scale"), EvaluateSettings(), "honest", 0
    ).metrics
    assert [type(value) for value in metrics.values()] == [float] * 12 + [str, str, int]
