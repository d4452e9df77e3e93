import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.simulate.frauds import FRAUDS
from etd.simulate.honest_changes import HONEST_CHANGES

CHANGES = FRAUDS | {name: change.apply for name, change in HONEST_CHANGES.items()}


def readings(days, slots, seed=0):
    return np.random.default_rng(seed).lognormal(-1, 0.8, (days, slots)).astype(np.float32)


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 40), st.sampled_from([1, 3, 8, 24, 96]), st.integers(0, 999))
def test_any_run_keeps_its_shape_and_is_not_changed_in_place(days, slots, seed):
    kwh = readings(days, slots, seed)
    kwh[np.random.default_rng(seed).random(kwh.shape) < 0.1] = np.nan
    for name, change in CHANGES.items():
        given_kwh = kwh.copy()
        assert change(given_kwh, np.random.default_rng(seed)).shape == kwh.shape, name
        np.testing.assert_array_equal(given_kwh, kwh)


@given(st.integers(0, 999))
def test_every_fraud_hides_energy(seed):
    kwh = readings(56, 24, seed)
    for name in FRAUDS.keys() - {"distortion", "stuck_meter", "switched_device"}:
        assert FRAUDS[name](kwh, np.random.default_rng(seed)).sum() < 0.99 * kwh.sum(), name


@given(st.integers(0, 999))
def test_frauds_do_what_they_say(seed):
    kwh = readings(28, 24)
    kept = {name: FRAUDS[name](kwh, np.random.default_rng(seed)) / kwh for name in FRAUDS}
    assert not kept["full_bypass"].any()
    assert kept["near_bypass"].mean() < 0.17
    assert (kept["weekend_bypass"][0::7] < 1).all()
    assert (kept["weekend_bypass"][3::7] == 1).all()
    assert (kept["night_bypass"][:, 13] == 1).mean() > 0.9
    assert set(kept["loose_link"].ravel()) == {0, 1}
    assert len(np.unique(kept["odd_hours_bypass"] < 1, axis=0)) > 10
    assert (kept["reversed_meter"][0] < 0).all()
    assert (kept["creeping_fault"][-1] < kept["creeping_fault"][0]).all()
    for name in ("magnet", "heavy_load"):
        assert kept[name][kwh > 1].mean() < kept[name][kwh < 0.2].mean()
