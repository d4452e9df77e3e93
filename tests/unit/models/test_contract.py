"""One contract over every model that learns from rows."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from etd.errors import EtdError
from etd.models.base.network import KerasModel
from etd.models.base.registry import KINDS, create_model, load_model, model_class, save_models
from etd.models.base.rows import Rows
from etd.models.siamese import contrastive_loss
from tests.conftest import FORMATS

ROW_KINDS = [kind for kind in KINDS if not model_class(kind).needs_history]
NETWORKS = [kind for kind in KINDS if issubclass(model_class(kind), KerasModel)]
SETTINGS = {kind: {"epochs": 6, "batch_size": 32, "units": 16} for kind in NETWORKS}
SETTINGS["cnn_lstm"] |= {"lstm_layers": 2}
SETTINGS["own_model"] = {"model": f"{__name__}.Halves"}
SETTINGS["estimator"] = {"estimator": "sklearn.ensemble.ExtraTreesClassifier"}
pytestmark = pytest.mark.xdist_group("tensorflow")


def planted(count, seed, length=26, is_shuffled=False):
    """Thieves' use falls in the second half."""
    rng, labels = np.random.default_rng(seed), np.resize([0, 1], count)
    values = rng.uniform(0.5, 1, (count, length)).astype("f")
    values[labels == 1, length // 2 :] *= 0.6
    return Rows(values, rng.permutation(labels) if is_shuffled else labels, first_weekday=2)


class Halves:
    """The least that a model of one's own must offer."""

    def fit(self, train, validation):
        self.halfway = np.mean([self.fall(train)[train.labels == label].mean() for label in (0, 1)])

    def fall(self, rows):
        return rows.values[:, :13].mean(axis=1) - rows.values[:, 13:].mean(axis=1)

    def score(self, rows):
        return 0.5 + self.fall(rows) - self.halfway


def fitted(kind, is_shuffled=False, **settings):
    model = create_model(kind, SETTINGS.get(kind, {}) | settings, 0)
    model.fit(planted(400, 0, is_shuffled=is_shuffled), planted(100, 1, is_shuffled=is_shuffled))
    return model


@pytest.mark.parametrize("kind", ROW_KINDS)
def test_learns_a_planted_pattern_and_reloads_without_pickle(kind, tmp_path, monkeypatch):
    model, test = fitted(kind), planted(300, 2)
    scores = model.score(test)
    assert roc_auc_score(test.labels, scores) > 0.95
    assert np.mean((scores >= model.default_threshold) == test.labels) > 0.85
    save_models(tmp_path / "model.etd", kind, [model], {})
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    stored = load_model(tmp_path / "model.etd", trust=kind == "own_model")
    np.testing.assert_array_equal(stored.score(test), scores)
    assert stored.fit.default_threshold == model.default_threshold


@pytest.mark.parametrize("kind", ROW_KINDS)
def test_stays_at_chance_on_shuffled_labels(kind):
    test = planted(1500, 2, is_shuffled=True)
    scores = fitted(kind, is_shuffled=True).score(test)
    assert roc_auc_score(test.labels, scores) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("kind", [kind for kind in ROW_KINDS if kind not in NETWORKS] + ["siamese"])
def test_the_same_seed_gives_the_same_scores(kind):
    test = planted(50, 2)
    np.testing.assert_array_equal(fitted(kind).score(test), fitted(kind).score(test))


def test_a_network_stops_early_and_keeps_its_best_epoch():
    model = fitted("mlp", is_shuffled=True, epochs=200, patience=2, units=64)
    losses, validation = model.learning_curves["val_loss"], planted(100, 1, is_shuffled=True)
    assert len(losses) == np.argmin(losses) + 3 < 200
    scores = model.score(validation)
    assert -np.log(np.where(validation.labels, scores, 1 - scores)).mean() == pytest.approx(
        min(losses), rel=1e-4
    )


def built(kind, length, first_weekday):
    model = create_model(kind, {}, 0)
    model.state = {"length": length, "first_weekday": first_weekday, "mean": 0, "spread": 1}
    model.build()
    return model


@pytest.mark.parametrize("kind", NETWORKS)
@pytest.mark.parametrize(("length", "first_weekday"), [(24, -1), (1034, 2)])
def test_a_network_takes_any_length(kind, length, first_weekday):
    outputs = built(kind, length, first_weekday).network(planted(2, 0, length).values).numpy()
    assert np.isfinite(outputs).all()
    assert (outputs[0] != outputs[1]).any()


def test_weeks_follow_the_calendar():
    from_wednesday = np.arange(1, 9, dtype="f")[None]
    grid = built("mlp", 8, 2).grid(from_wednesday).numpy()
    assert grid[0].tolist() == [[0, 0, 1, 2, 3, 4, 5], [6, 7, 8, 0, 0, 0, 0]]


def test_the_siamese_branches_share_their_weights():
    encoder, (one, two) = built("siamese", 26, 0).network, planted(2, 0).values

    def pair_loss(left, right, labels):
        return float(contrastive_loss(np.array(labels, "f"), encoder(np.stack([left, right]))))

    assert pair_loss(one, one, [0, 0]) == pytest.approx(0, abs=1e-4)
    assert pair_loss(one, two, [0, 0]) == pytest.approx(pair_loss(two, one, [0, 0]))
    assert pair_loss(one, two, [0, 0]) > 1e-3


def test_the_contrastive_loss_by_hand():
    loss = contrastive_loss(np.array([0, 0, 1], "f"), np.array([[0], [0.3], [1.1]], "f"))
    assert float(loss) == pytest.approx((0.3 + (0 + 0.2) / 2) / 2, abs=1e-4)
    squared = contrastive_loss(np.array([0, 0, 1], "f"), np.array([[0], [0.3], [1.1]], "f"), True)
    assert float(squared) == pytest.approx((0.09 + (0 + 0.04) / 2) / 2, abs=1e-4)


def test_the_siamese_score_goes_on_rising_beyond_the_thieves_mean():
    model = create_model("siamese", {}, 0)
    model.state = {"references": np.array([[0.4], [0.6]])}
    model.outputs = lambda rows: np.array([[0.0], [0.2], [0.5], [0.8], [1.0]])
    np.testing.assert_allclose(model.score(None), [-0.2, -0.12, 0, 0.12, 0.2], atol=1e-9)


def test_a_large_rbf_svm_names_its_approximation():
    model, test = fitted("svm", max_exact_rows=100, components=80), planted(300, 2)
    assert model.method == "Nystroem approximation, 80 components"
    assert roc_auc_score(test.labels, model.score(test)) > 0.95


def test_the_approximate_svm_ranks_as_the_exact_one_does():
    test = planted(300, 2)
    exact, approximate = (
        fitted("svm", C=0.05, max_exact_rows=rows).score(test) for rows in (400, 399)
    )
    assert np.corrcoef(exact, approximate)[0, 1] > 0.999


def test_the_approximate_svm_flags_about_the_thieves_at_a_small_c():
    train, test = planted(400, 0), planted(300, 2)
    model = create_model("svm", {"C": 0.001, "max_exact_rows": 100, "standardize": False}, 0)
    model.fit(train.take((train.labels == 1) | (np.arange(400) > 20)), test)
    assert np.mean((model.score(test) >= model.default_threshold) == test.labels) > 0.9


@pytest.mark.filterwarnings("error")
def test_a_large_forest_names_its_approximation_and_reloads(tmp_path):
    model = create_model("random_forest", {"max_exact_readings": 1000, "bins": 8}, 0)
    train, test = planted(400, 0), planted(300, 2)
    train.values[:, 0] = train.values[::2, 1] = 0
    model.fit(train, test)
    assert model.method == "histogram approximation, 8 bins"
    assert roc_auc_score(test.labels, model.score(test)) > 0.95
    save_models(tmp_path / "model.etd", "random_forest", [model], {})
    np.testing.assert_array_equal(load_model(tmp_path / "model.etd").score(test), model.score(test))


class Homemade:
    def fit(self, values, labels):
        return self

    def decision_function(self, values):
        return -values.mean(axis=1)


def test_loading_never_runs_code_that_the_file_names(tmp_path):
    save_models(
        tmp_path / "own.etd",
        "estimator",
        [fitted("estimator", estimator=f"{__name__}.Homemade")],
        {},
    )
    with pytest.raises(EtdError, match="would run code"):
        load_model(tmp_path / "own.etd")


def test_a_model_of_format_1_still_opens():
    test = planted(100, 2)
    assert (
        roc_auc_score(test.labels, load_model(FORMATS / "pipeline_model_v1.etd").score(test)) > 0.95
    )


def test_planning_and_other_steps_never_import_tensorflow():
    code = (
        "import sys, runpy; from etd.pipeline import params, tracking, workspace\n"
        "for path in workspace.TEMPLATE.glob('workflow/scripts/*.py'): runpy.run_path(str(path))\n"
        "from etd.models.base.registry import KINDS, model_class; list(map(model_class, KINDS))\n"
        "sys.exit('tensorflow' in sys.modules or 'keras' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
