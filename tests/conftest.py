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


@pytest.fixture(scope="session")
def real_data():
    if "ETD_REAL_DATA" not in os.environ:
        pytest.skip("set ETD_REAL_DATA to the folder of real meter files")
    return Path(os.environ["ETD_REAL_DATA"])
