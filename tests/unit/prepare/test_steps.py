import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from etd.datasets.demo import demo_consumers
from etd.errors import EtdError
from etd.prepare import table
from etd.prepare.balance import MADE_UP, resample
from etd.prepare.interpolate import fill_gaps, interpolate, unfilled_meters
from etd.prepare.scale import scale_rows
from etd.prepare.settings import BalanceSettings, InterpolateSettings
from etd.prepare.table import StepTable
from etd.simulate.attacks import SIX_ATTACKS, apply_attack, reading_steps
from tests.conftest import FORMATS
from tests.unit.prepare.experiments import Run

NAN = np.nan


@pytest.mark.parametrize(
    ("max_gap", "expected"),
    [
        (0, [NAN, 1, NAN, 3, NAN, NAN, 0, NAN]),
        (1, [NAN, 1, 2, 3, NAN, NAN, 0, NAN]),
        (2, [NAN, 1, 2, 3, 2, 1, 0, NAN]),
    ],
)
def test_only_short_inner_gaps_are_filled(max_gap, expected):
    filled = fill_gaps(np.array([[NAN, 1, NAN, 3, NAN, NAN, 0, NAN]], "f"), max_gap)
    np.testing.assert_array_equal(filled, [expected])


def test_the_mask_gives_the_readings_back_from_the_stored_table(tmp_path):
    meters = demo_consumers(50, 20, 0)
    interpolate([meters], InterpolateSettings()).write(tmp_path / "filled.parquet", {})
    stored = StepTable.read(tmp_path / "filled.parquet")
    assert stored.series["is_filled"].any()
    restored = unfilled_meters(stored)
    for name in ("ids", "kwh", "labels", "dates"):
        np.testing.assert_array_equal(getattr(restored, name), getattr(meters, name))


def test_scaling():
    np.testing.assert_allclose(
        scale_rows(np.array([[2, 4, 6], [5, 5, 5], [NAN, 1, 4]]), "minmax"),
        [[0, 0.5, 1], [0, 0, 0], [0, 0.25, 1]],
    )
    spike = np.array([[0.0] * 8 + [1, 9]])  # mean 1, sd 7.2 ** 0.5
    assert scale_rows(spike, "capped_minmax")[0, 8] == pytest.approx(1 / (1 + 2 * 7.2**0.5))


@given(units=arrays(int, (3, 48), elements=st.integers(100, 5000)), seed=st.integers(0, 99))
def test_the_six_attacks_follow_their_definitions(units, seed):
    days = (units / 1000).astype("f")
    rng, mean = np.random.default_rng(seed), days.mean(axis=1, keepdims=True)
    results = {name: apply_attack(name, days, np.full(3, 0.001), rng) for name in SIX_ATTACKS}
    made = {name: reported for name, (reported, _) in results.items()}
    for share in (made["scale"] / days, made["random_scale"] / days, made["random_mean"] / mean):
        assert ((share > 0.09) & (share < 0.81)).all()
    assert (np.ptp(made["scale"] / days, axis=1) < 0.011).all()
    for reported, day in zip(made["cut_window"], days, strict=True):
        cut = np.flatnonzero(reported != day)
        assert len(cut) == np.ptp(cut) + 1 >= 8
        assert not reported[cut].any()
    np.testing.assert_allclose(made["flat_mean"], np.broadcast_to(mean, days.shape), atol=0.0011)
    np.testing.assert_array_equal(made["reverse"], days[:, ::-1])
    for reported, is_theft in results.values():
        assert (reading_steps(reported) >= 0.001).all()
        assert is_theft.tolist() == (reported != days).any(axis=1).tolist()


@pytest.mark.parametrize(
    ("thieves", "shift", "outcome"),
    [(4, 0, "too small"), (30, 100, "well separated"), (99, 0, "nearly balanced")],
)
def test_adasyns_ordinary_failures_leave_the_rows_as_they_were(thieves, shift, outcome):
    labels = np.repeat([1, 0], [thieves, 100])
    values = np.random.default_rng(0).normal(size=(len(labels), 3)) + shift * labels[:, None]
    kept, _, source, said = resample(values, labels, BalanceSettings(), 0)
    assert said.endswith(outcome)
    np.testing.assert_array_equal(kept, values[source])
    assert len(kept) == len(values)


@pytest.mark.parametrize(
    ("method", "rows"),
    [
        ("adasyn", 400),
        ("undersample", 60),
        ("imblearn.over_sampling.SMOTE", 400),
        ("imblearn.combine.SMOTETomek", 390),
    ],
)
def test_balancing_evens_the_classes_and_traces_real_rows(method, rows):
    labels, values = np.repeat([1, 0], [30, 200]), np.random.default_rng(0).normal(size=(230, 3))
    grown, new_labels, source, _ = resample(values, labels, BalanceSettings(method=method), 0)
    assert (len(grown), new_labels.mean()) == pytest.approx((rows, 0.5), rel=0.05)
    np.testing.assert_array_equal(grown[source != MADE_UP], values[source[source != MADE_UP]])
    assert not {row.tobytes() for row in grown[source == MADE_UP]} & set(
        map(np.ndarray.tobytes, values)
    )


def test_a_sampler_takes_its_own_arguments_and_the_seed():
    labels, values = np.repeat([1, 0], [30, 200]), np.random.default_rng(0).normal(size=(230, 3))
    settings = BalanceSettings(
        method="imblearn.over_sampling.SMOTE", arguments={"sampling_strategy": 0.5}
    )
    first, again, other = (resample(values, labels, settings, seed) for seed in (0, 0, 1))
    assert first.labels.sum() == 100
    assert (first.values == again.values).all()
    assert (first.values != other.values).any()


def test_a_made_up_row_borrows_the_gaps_and_group_of_the_nearest_real_thief():
    train = Run(demo_consumers(400, 14, 0), scale="minmax").prepared.rows(0, "train")
    made, real = train.take(train.examples["is_made_up"].to_numpy()), train.unbalanced()
    thieves = real.take(real.labels == 1)
    distances = np.linalg.norm(made.values[:, None] - thieves.values, axis=2)
    lender = pd.Index(thieves.examples["meter_id"]).get_indexer(made.examples["meter_id"])
    np.testing.assert_allclose(
        distances[np.arange(len(made)), lender], distances.min(axis=1), atol=1e-3
    )
    np.testing.assert_array_equal(made.is_gap, thieves.is_gap[lender])
    assert made.is_gap.any()


def test_a_table_of_format_1_still_opens():
    stored = StepTable.read(FORMATS / "table_v1.parquet")
    assert stored.frame["meter_id"].tolist() == ["007", "b"]
    np.testing.assert_array_equal(stored.series["kwh"], [[1, NAN], [0, 2.5]])
    assert stored.about == {"unit": "meter"}


def test_truncated_foreign_and_newer_tables_are_refused_by_name(tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes((FORMATS / "table_v1.parquet").read_bytes()[:-20])
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "foreign")
    with monkeypatch.context() as patch:
        patch.setattr(table, "FORMAT_VERSION", 2)
        StepTable(pd.DataFrame({"a": [1]})).write(tmp_path / "newer", {})
    for name, cause in (("cut", "damaged"), ("foreign", "not a table"), ("newer", "newer etd")):
        with pytest.raises(EtdError, match=f"{name}: .*{cause}"):
            StepTable.read(tmp_path / name)
