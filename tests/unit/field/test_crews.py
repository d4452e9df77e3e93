import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.errors import EtdError
from etd.field import customers
from etd.field.crews import assign_crews, route


def table(**columns):
    return pd.DataFrame(columns).rename(index=lambda row: f"m{row}")


@pytest.mark.parametrize("east", [0, 179.98])
def test_each_village_gets_one_crew_also_across_the_date_line(east):
    rng, village = np.random.default_rng(0), np.arange(50) % 5
    latitude = 50 + np.array([0, 0.1, 0.2, 0.05, 0.3])[village] + rng.normal(0, 0.003, 50)
    longitude = east + np.array([0, 0.3, 0.05, 0.6, 0.4])[village] + rng.normal(0, 0.003, 50)
    stops, basis = assign_crews(
        table(latitude=latitude, longitude=(longitude + 180) % 360 - 180), 5
    )
    assert basis == "coordinates"
    assert stops.groupby(village)["crew"].nunique().tolist() == [1] * 5


def test_a_route_goes_along_a_road_and_round_a_ring():
    along = np.random.default_rng(0).permutation(30) * (1 + 1j)
    assert np.abs(np.diff(along[route(along)])).sum() == pytest.approx(29 * np.sqrt(2))
    ring = np.exp(2j * np.pi * np.random.default_rng(1).random(40))
    assert np.abs(np.diff(ring[route(ring)])).sum() < 2 * np.pi


PLACES = st.tuples(st.sampled_from([np.nan, 0, 1, 1.5, 2, 999]), st.sampled_from([0, 1, 2]))


@given(st.lists(PLACES, max_size=12), st.integers(1, 14))
def test_crews_are_even_and_their_stops_count_from_one(places, crews):
    attributes = pd.DataFrame(places, columns=["latitude", "longitude"], dtype=float)
    stops, _ = assign_crews(attributes, crews)
    shares = stops.groupby("crew")["stop"].agg(sorted).tolist()
    sizes = [len(share) for share in shares]
    assert shares == [list(range(1, size + 1)) for size in sizes]
    assert sorted(set(stops["crew"])) == list(range(1, min(crews, len(places)) + 1))
    assert max(sizes, default=0) - min(sizes, default=0) <= 1


def test_without_coordinates_crews_get_areas_and_walk_their_streets():
    addresses = [
        "10 Oak Road",
        "1 Elm Road",
        "9 Oak Road",
        "5 Oak Road",
        "20 Elm Road",
        "2 Ash Way",
    ]
    attributes = table(Zone=list("ABABAB"), Address=addresses, round=list("xxxyyy"))
    stops, basis = assign_crews(attributes, 2)
    assert basis == "Zone"
    assert stops.sort_values(["crew", "stop"]).index.tolist() == [4, 2, 0, 5, 1, 3]
    assert assign_crews(attributes, 2, "Round")[0]["crew"].tolist() == [1, 1, 1, 2, 2, 2]


def test_prices_come_from_a_column_and_bad_ones_are_named():
    attributes = table(Rate=[0.3, np.nan], group=["home", "shop"], owed=[1, -1])
    assert customers.prices(attributes, "rate", 0.1).tolist() == [0.3, 0.1]
    for name, message in [("group", "'home'"), ("owed", "'-1'"), ("price", "Rate, group, owed")]:
        with pytest.raises(EtdError, match=message):
            customers.prices(attributes, name, 0.1)


def test_columns_that_only_sound_like_places_are_not_places():
    names = ["Email address", "unit_price", "Floor area", "Flat No", "ZIP", "Street", "Zone"]
    attributes = pd.DataFrame(columns=names)
    assert customers.address_columns(attributes) == ["Flat No", "Street"]
    assert customers.area_columns(attributes) == ["Zone", "ZIP"]
