"""Models that a researcher brings or tunes, and stored models on new data."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from etd import hardware
from etd.artifact import read_artifact
from etd.datasets.demo import demo_consumers, demo_homes
from etd.errors import EtdError
from etd.models.base.registry import create_model, load_model, save_models
from etd.models.base.rows import Rows
from tests.conftest import FORMATS
from tests.integration.manual import blocks
from tests.unit.models.test_contract import fitted, planted
from tests.unit.prepare.experiments import Run

pytestmark = pytest.mark.xdist_group("tensorflow")


def test_the_manuals_network_learns_from_gaps_and_is_seeded_searched_and_stored(
    tmp_path, monkeypatch
):
    (tmp_path / "gap_net.py").write_text(blocks("docs/own-pieces.md", "python", "## A model")[0])
    monkeypatch.syspath_prepend(tmp_path)
    meters = replace(demo_homes(300, 14, 1, 0), labels=np.resize([0, 1], 300).astype("f"))
    # Lone gaps are filled, so only the mask tells the thieves apart.
    meters.kwh[1::2, 2:12:3] = np.nan
    run = Run(meters, scale="minmax", balance={"method": "weights"})
    entry = {"model": "gap_net.GapNet", "arguments": {"epochs": 8}}
    searched = run.scores(entry | {"search": {"arguments.filters": [8]}}, tmp_path / "net.etd")
    assert searched.about["folds"][0]["chosen"] == {"arguments.filters": 8}
    test = searched.frame.query("part == 'test'")
    assert roc_auc_score(test["label"], test["score"]) > 0.95

    again = run.scores({"model": "gap_net.GapNet", "arguments": {"epochs": 8, "filters": 8}})
    assert again.frame["score"].tolist() == searched.frame["score"].tolist()
    with pytest.raises(EtdError, match=r"would run code of gap_net\.GapNet.*--trust"):
        load_model(tmp_path / "net.etd")
    scores = load_model(tmp_path / "net.etd", trust=True).score(meters).set_index("meter_id")
    np.testing.assert_allclose(scores["score"][test["meter_id"]], test["score"], atol=1e-6)


def test_a_search_takes_whole_sets_of_arguments():
    choices = [{"max_depth": 1}, {"max_depth": 3, "class_weight": "balanced"}]
    entry = {"estimator": "sklearn.tree.DecisionTreeClassifier", "search": {"arguments": choices}}
    (fold,) = Run(demo_consumers(300, 14, 0)).scores(entry).about["folds"]
    assert [trial["arguments"] for trial in fold["trials"]] == choices


class TariffRates:
    """Scores a meter by the share of thieves in its tariff class."""

    def fit(self, train, validation):
        self.rates = pd.Series(train.labels).groupby(train.attributes["tariff"]).mean()

    def score(self, rows):
        return rows.attributes["tariff"].map(self.rates)


def test_a_model_gets_attributes_and_may_hold_a_table(tmp_path):
    meters = demo_consumers(200, 14, 0)
    tariffs = pd.DataFrame({"tariff": np.where(meters.labels, "shop", "home")})
    meters = replace(meters, attributes=tariffs)
    Run(meters).scores({"model": f"{__name__}.TariffRates"}, tmp_path / "own.etd")
    scores = load_model(tmp_path / "own.etd", trust=True).score(meters).sort_values("meter_id")
    assert scores["score"].tolist() == meters.labels.tolist()


class HoldsAGenerator:
    def fit(self, values, labels):
        self.unstorable = (number for number in range(3))

    def decision_function(self, values):
        return -values.mean(axis=1)


def test_a_model_that_cannot_be_stored_does_not_lose_its_fit(tmp_path):
    model = fitted("estimator", estimator=f"{__name__}.HoldsAGenerator")
    with pytest.warns(UserWarning, match="could not be stored"):
        save_models(tmp_path / "own.etd", "estimator", [model], {})
    with pytest.raises(EtdError, match="HoldsAGenerator could not be stored"):
        load_model(tmp_path / "own.etd", trust=True)


class DistanceFromMean:
    """As in PyOD, it takes no labels and scores anomalies high."""

    def fit(self, values):
        self.mean = values.mean(axis=0)

    def decision_function(self, values):
        return np.linalg.norm(values - self.mean, axis=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"estimator": "sklearn.ensemble.IsolationForest"},
        {"estimator": "sklearn.svm.OneClassSVM"},
        {"estimator": "sklearn.neighbors.LocalOutlierFactor", "arguments": {"novelty": True}},
        {"estimator": "sklearn.mixture.GaussianMixture"},
        {"estimator": "sklearn.neighbors.KernelDensity"},
        {"estimator": f"{__name__}.DistanceFromMean", "unsupervised": True},
    ],
    ids=lambda settings: settings["estimator"],
)
def test_an_anomaly_detector_learns_from_honest_rows_and_scores_theft_high(settings):
    test = planted(300, 2)  # half of the training rows are thieves too, who would look normal
    assert roc_auc_score(test.labels, fitted("estimator", **settings).score(test)) > 0.95


@pytest.mark.parametrize("kind", ["xgboost", "catboost", "logistic_regression", "mlp"])
def test_class_weights_make_the_classes_count_alike(kind):
    rng, labels = np.random.default_rng(0), (np.arange(1000) % 10 == 0).astype(int)
    rows = Rows(rng.integers(0, 2, (1000, 1)).astype("f"), labels)
    settings = {
        "xgboost": {"learning_rate": 1},
        "catboost": {"iterations": 5},
        "mlp": {"epochs": 10, "learning_rate": 0.02, "units": 4},
    }
    model = create_model(kind, settings.get(kind, {}), 0)
    model.fit(replace(rows, weights=np.where(labels, 5, 5 / 9)), rows)
    assert model.score(rows).mean() == pytest.approx(0.5, abs=0.08 if kind != "catboost" else 0.02)


def test_a_model_that_takes_no_weights_says_so():
    run = Run(demo_consumers(300, 14, 0), balance={"method": "weights"})
    train = run.prepared.rows(0, "train")
    assert np.bincount(train.labels, train.weights) == pytest.approx([len(train) / 2] * 2)
    assert not run.facts({"kind": "knn"})["used_balancing"]
    assert run.facts({"kind": "svm"})["used_balancing"]


@pytest.mark.parametrize(("kind", "name"), [("xgboost", "subsample"), ("catboost", "rsm")])
def test_a_booster_takes_any_of_its_arguments_and_refuses_others(kind, name):
    test, quick = planted(50, 2), {"n_estimators" if kind == "xgboost" else "iterations": 5}
    scores = fitted(kind, **quick, arguments={name: 0.3}).score(test)
    assert (scores != fitted(kind, **quick).score(test)).any()
    with pytest.raises(EtdError, match="subsampel"):
        fitted(kind, **quick, arguments={"subsampel": 0.3})


@pytest.mark.filterwarnings("ignore")
def test_a_listed_but_unusable_gpu_is_done_without(tmp_path, monkeypatch, request):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA Imaginary'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    hardware.gpu_name.cache_clear()
    request.addfinalizer(hardware.gpu_name.cache_clear)
    assert hardware.device_name(used_gpu=True) == "NVIDIA Imaginary"
    catboost = fitted("catboost", iterations=5, arguments={"task_type": "GPU"})
    for kind, model in (("catboost", catboost), ("xgboost", fitted("xgboost", n_estimators=5))):
        save_models(tmp_path / "model.etd", kind, [model], {})
        assert read_artifact(tmp_path / "model.etd")[0]["devices"] == ["cpu"]


@pytest.mark.parametrize(("written", "threads"), [("4,2", 4), (" 3 ", 3)])
def test_the_thread_limit_may_be_a_list(written, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", written)
    assert hardware.thread_count() == threads


@pytest.mark.parametrize(
    ("field", "value"), [("left_child", 10**6), ("right_child", 0), ("feature", 26)]
)
def test_a_damaged_tree_is_refused_before_it_can_crash(field, value, tmp_path):
    model = fitted("random_forest", n_estimators=3)
    tree = model.estimator.estimators_[2].tree_
    state = tree.__getstate__()
    state["nodes"] = state["nodes"].copy()
    state["nodes"][field][0] = value
    tree.__setstate__(state)
    save_models(tmp_path / "forest.etd", "random_forest", [model], {})
    with pytest.raises(EtdError, match=r"forest\.etd: a damaged model"):
        load_model(tmp_path / "forest.etd")


def test_a_small_model_file_with_a_huge_entry_is_refused_unopened(tmp_path):
    path = tmp_path / "model.etd"
    path.write_bytes((FORMATS / "pipeline_model_v1.etd").read_bytes())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("unused", bytes(200 << 20))
    with pytest.raises(EtdError, match="unpacks to more than"):
        load_model(path)


def test_a_stored_model_prepares_new_meters_as_its_experiment_did(tmp_path):
    meters = demo_consumers(300, 21, 0)
    run = Run(meters, scale="capped_minmax", interpolate={"max_gap": 2})
    test = run.scores({"kind": "xgboost"}, tmp_path / "model.etd").frame.query("part == 'test'")
    model = load_model(tmp_path / "model.etd")
    # With three more days, the model must step back to the weekdays that it learnt.
    longer = replace(meters, kwh=np.pad(meters.kwh, ((0, 0), (0, 3)), constant_values=np.nan))
    longer.kwh[0] = np.nan
    scores = model.score(longer).set_index("meter_id")
    test = test[test["meter_id"] != meters.ids[0]]
    np.testing.assert_allclose(scores["score"][test["meter_id"]], test["score"])
    assert scores.iloc[-1][["rank", "status"]].tolist() == [300, "too little data"]
    with pytest.raises(EtdError, match="learnt from 21 readings"):
        model.score(replace(meters, kwh=meters.kwh[:, :20]))
    with pytest.raises(EtdError, match="cannot score single days"):
        model.score_days(meters)
    with pytest.raises(EtdError, match="without its preparation"):
        load_model(FORMATS / "pipeline_model_v1.etd").score(meters)


def test_a_stored_model_of_days_scores_days_and_meters_at_its_own_interval(tmp_path):
    homes = demo_homes(12, 35, 24, 0)
    run = Run(homes.to_interval("2h"), attacks={"warm_up_days": 0}, scale="minmax")
    scored = run.scores({"kind": "logistic_regression"}, tmp_path / "model.etd").frame
    honest = scored.query("part == 'test' and label == 0").set_index(["meter_id", "date"])
    model = load_model(tmp_path / "model.etd")
    days = model.score_days(homes).set_index(["meter_id", "date"])["score"]
    np.testing.assert_allclose(days[honest.index], honest["score"], atol=1e-5)
    best = model.score(homes).iloc[0]
    assert best["score"] == pytest.approx(days[best["meter_id"]][-28:].mean())
    with pytest.raises(EtdError, match="do not fit the model's interval"):
        model.score(homes.to_interval("1d"))
