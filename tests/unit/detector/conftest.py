import pytest

from etd.detector.lookout import Lookout
from etd.read.demo import demo_homes


@pytest.fixture(scope="session")
def hourly_model():
    return Lookout.train(demo_homes(24, 56, 24, seed=1))


@pytest.fixture(scope="session")
def daily_model():
    return Lookout.train(demo_homes(80, 100, 1, seed=1))
