import pytest

from etd.datasets.demo import demo_homes
from etd.detector.lookout import Lookout


@pytest.fixture(scope="session")
def hourly_model():
    return Lookout.train(demo_homes(24, 56, 24, seed=1))


@pytest.fixture(scope="session")
def daily_model():
    return Lookout.train(demo_homes(80, 100, 1, seed=1))
