import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

FORMATS = Path(__file__).parent / "formats"
"""A small file of each stored format, which every later release must still open."""

# Test workers run side by side; libraries that each take every core crawl.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARING_MODELS = ("unit/detector", "integration/test_field", "unit/field/test_backtest")
"""The tests under each of these paths go to one worker, so that their fixtures train once."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for path in SHARING_MODELS:
            if item.nodeid.startswith(f"tests/{path}"):
                item.add_marker(pytest.mark.xdist_group(path.replace("/", "_")))


@pytest.fixture
def few_trees(monkeypatch):
    """Quicker training, for tests that do not judge its accuracy."""
    from etd.detector import days, loss, simulated, unlabelled_theft

    for module in (days, loss, simulated, unlabelled_theft):
        monkeypatch.setattr(module, "RECIPE", module.RECIPE._replace(trees=5))
    monkeypatch.setattr("etd.detector.meter_examples.MIN_EPISODES", 400)


@pytest.fixture(scope="session")
def real_data():
    if "ETD_REAL_DATA" not in os.environ:
        pytest.skip("set ETD_REAL_DATA to the folder of real meter files")
    return Path(os.environ["ETD_REAL_DATA"])
