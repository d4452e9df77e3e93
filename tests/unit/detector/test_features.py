"""Numerical pieces and attacks, against slow or known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from etd.datasets.demo import FIRST_DAY
from etd.detector.features.forecast import MIN_WIDTH, log_density, loss_gradient
from etd.detector.features.likelihood import fit_features, histograms
from etd.detector.features.neighbours import Neighbours, neighbour_features
from etd.detector.features.peers import Peers
from etd.detector.learners.calibration import fit_logistic
from etd.detector.learners.network import DenseNetwork
from etd.detector.unlabelled_theft import theft_share
from etd.meters import DAY, Meters
from etd.simulate.attacks import ATTACKS, apply_attack
from etd.windows import RunningMeans, longest_run, quantiles

series = arrays(np.float32, (2, 9), elements=st.sampled_from([np.nan, 0, 1, 2.5, 7]))


@given(series, st.integers(-12, 0), st.integers(0, 12))
def test_running_means_match_slices(values, start, stop):
    means, _ = RunningMeans(values).between(start, stop)
    slow = [pd.DataFrame(values[:, max(t + start, 0) : t + stop]).mean(axis=1) for t in range(9)]
    np.testing.assert_allclose(means, np.transpose(slow), rtol=1e-5)


@given(series)
def test_quantiles_skip_gaps(values):
    table = pd.DataFrame(values).T
    expected = [table.quantile(share, interpolation="higher") for share in (0, 0.5, 1)]
    np.testing.assert_array_equal(quantiles(values, 0, 0.5, 1), expected)


def test_longest_run():
    assert longest_run(np.array([[1, 1, 0, 1, 1, 1], [0] * 6], dtype=bool)).tolist() == [3, 0]


def test_the_peer_trend_follows_the_weather_and_not_the_thieves():
    rng = np.random.default_rng(0)
    weather = np.where(np.arange(60) < 30, 1, 1.5)
    kwh = rng.uniform(10, 50, (200, 1)) * weather * rng.lognormal(0, 0.05, (200, 60))
    kwh[:20, 45:] *= 0.2
    trend = Peers.of([Meters.from_array(np.arange(200).astype(str), FIRST_DAY, DAY, kwh)]).trend
    np.testing.assert_allclose(np.exp(trend), weather, rtol=0.03)


def test_histograms_find_the_factor():
    log_kw = np.log(np.random.default_rng(0).choice([0.1, 0.25, 2], (1, 28, 24)))
    found = fit_features(histograms(log_kw[:, 14:] - 0.8, 6), histograms(log_kw[:, :14], 6))
    assert found["best_shift"] == pytest.approx(0.8)


def test_the_forecast_density_is_students_t_and_its_gradient_is_right():
    outputs, target = np.array([[0, -50, -50, 0.2, 0, 0, 1, 0, 0.0]]), np.array([0.9])
    expected = stats.t.logpdf(0.9, 4, 0.2, 1 + MIN_WIDTH) - stats.t.logpdf(0, 4)
    assert log_density(outputs, target) == pytest.approx(expected, abs=1e-3)
    point = np.random.default_rng(0).normal(0, 0.5, 9)
    slow = approx_fprime(point, lambda values: -log_density(values[None], target)[0])
    np.testing.assert_allclose(loss_gradient(point[None], target)[0], slow, atol=2e-3)


def test_the_network_learns_what_no_line_can():
    inputs = np.random.default_rng(0).uniform(-1, 1, (2000, 2)).astype(np.float32)
    targets = inputs[:, :1] * inputs[:, 1:]
    network = DenseNetwork.fit(inputs, targets, np.subtract, (32, 1), 600, seed=0, decay=0)
    assert np.abs(network(inputs) - targets).mean() < 0.03


def test_logistic_weights_match_scikit_learn():
    rng = np.random.default_rng(0)
    columns = rng.normal(0, 3, (300, 2))
    labels = rng.logistic(size=300) < columns @ [1, -2]
    expected = (
        LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(columns, labels).coef_[0]
    )
    weights = fit_logistic(columns, labels, np.zeros(2), np.full(2, 2))
    np.testing.assert_allclose(weights, expected, atol=1e-3)


def test_hidden_theft_is_counted():
    values = np.random.default_rng(0).normal(size=10_000) + np.repeat([3, 0], [2000, 8000])
    log_ratios = stats.norm.logpdf(values, 3) - stats.norm.logpdf(values)
    assert theft_share(log_ratios) == pytest.approx(0.2, abs=0.015)


def test_neighbours_share_a_risk_but_a_meter_does_not_see_its_own_label():
    rng = np.random.default_rng(0)
    outlines = (rng.normal(size=(2, 20)).repeat(30, axis=0) + rng.normal(0, 0.2, (60, 20))).astype(
        "f4"
    )
    labels = np.arange(60) < 30

    def odds_of(labels):
        counts = Neighbours.fit(outlines, labels).counts(outlines)
        return neighbour_features(counts)["neighbours_shape_wide_odds"]

    odds = odds_of(labels)
    assert odds[:30].min() > 2 > -2 > odds[30:].max()
    labels[0] = False
    assert odds_of(labels)[0] == pytest.approx(odds[0])


@pytest.mark.parametrize("name", ATTACKS)
def test_attacks_keep_gaps_and_precision(name):
    days = np.random.default_rng(0).uniform(0.1, 2, (14, 24)).round(2).astype(np.float32)
    days[3, 5] = np.nan
    reported, is_theft = apply_attack(name, days, np.full(14, 0.01), np.random.default_rng(1))
    assert is_theft[7:].all()
    assert np.argwhere(np.isnan(reported)).tolist() == [[3, 5]]
    np.testing.assert_allclose(reported, reported.round(2), atol=1e-6)
    assert np.nanmin(reported) >= 0


def test_the_further_attacks_do_what_they_say():
    rng = np.random.default_rng(0)
    days = rng.uniform(1, 2, (14, 24))
    kept = {name: attack(days, rng) / days for name, attack in ATTACKS.items()}
    assert np.flatnonzero((kept["peak_scale"] < 1).any(axis=0)).tolist() == list(range(16, 22))
    assert set(kept["on_off"].ravel()) == {0, 1}
    assert (np.diff(kept["ramp"], axis=0) < 0).all()
    np.testing.assert_allclose((kept["replay"] * days)[7:], days[:7])
    capped = kept["cap"] * days
    np.testing.assert_allclose(capped, np.minimum(days, capped.max(axis=1, keepdims=True)))
    assert np.ptp(ATTACKS["subtract"](days + 9, rng) - days, axis=1).max() < 1e-9
