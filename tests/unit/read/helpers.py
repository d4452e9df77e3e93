import numpy as np
import pandas as pd


def table(header, *columns):
    """CSV text from columns; a plain string stands for a column of that one value."""
    rows = max(len(column) for column in columns if not isinstance(column, str))
    cells = [[column] * rows if isinstance(column, str) else column for column in columns]
    lines = (",".join(map(str, row)) for row in zip(*cells, strict=True))
    return "\n".join([header, *lines]) + "\n"


def stamps(first, count, every="30min", spelling="%Y-%m-%d %H:%M:%S", zone=None):
    return list(pd.date_range(first, periods=count, freq=every, tz=zone).strftime(spelling))


def noise(count, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 2, count).round(3)


def findings(quality):
    return {finding.name: finding.count for finding in quality.findings}


def assert_same(one, other):
    assert (list(one.ids), one.start, one.interval) == (
        list(other.ids),
        other.start,
        other.interval,
    )
    np.testing.assert_allclose(one.kwh, other.kwh, rtol=1e-6)
    np.testing.assert_array_equal(one.labels, other.labels)
    np.testing.assert_array_equal(one.inspected_on, other.inspected_on)
    pd.testing.assert_frame_equal(one.attributes, other.attributes)
    np.testing.assert_array_equal(one.estimate_mask(), other.estimate_mask())
    for name in ("facts", "events", "inspections"):
        tables = (getattr(meters, name).astype(object).fillna("") for meters in (one, other))
        pd.testing.assert_frame_equal(*tables)
