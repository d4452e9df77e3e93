"""Features that are derived from labels never hold a held-out label, or a meter's own."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from etd.detector.features.attributes import AttributeCoder
from etd.detector.features.crossfit import FOLDS, draw_parts
from etd.detector.features.neighbours import neighbour_tallies


@settings(max_examples=15, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), fold=st.integers(0, FOLDS - 1), meter=st.integers(0, 59))
def test_counts_ignore_the_held_out_labels_and_a_meters_own(seed, fold, meter):
    rng = np.random.default_rng(seed)
    meter_of = np.append(np.arange(60), rng.integers(0, 60, 40))
    labels = (rng.random(100) < 0.4).astype(float)
    parts = draw_parts(meter_of, labels, seed)
    zones = pd.DataFrame({"zone": rng.choice(["a", "b", "c"], 100)})
    outlines = rng.normal(0, 0.01, (100, 8)).astype("f4")

    def counts(labels):
        tallies = AttributeCoder.fit(zones, labels).tallies(zones, labels, parts)
        tallies |= neighbour_tallies(outlines, labels, parts)
        return np.hstack([tally.without(fold) for tally in tallies.values()])

    def flipped(is_flipped):
        return counts(np.where(is_flipped, 1 - labels, labels))

    is_own, known = meter_of == meter, counts(labels)
    np.testing.assert_array_equal(flipped(parts % FOLDS == fold), known)
    np.testing.assert_allclose(flipped(is_own)[is_own], known[is_own], atol=1e-3)
    assert np.abs(flipped(parts % FOLDS != fold) - known).max() > 1
