"""Dividing the visits into even, compact groups, and putting each group's visits in order."""

import re

import numpy as np
import pandas as pd

from etd.field import customers

DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
"""Those along which a map may be cut. Places are complex numbers: east + north * 1j."""


def _places(degrees: pd.DataFrame) -> np.ndarray:
    """Points on a flat map around the first place, which is true enough within one utility."""
    latitude, longitude = degrees.to_numpy().T
    east = (longitude - longitude[0] + 180) % 360 - 180
    return east * np.cos(np.radians(latitude.mean())) + 1j * (latitude - latitude[0])


def _compact_groups(places: np.ndarray, rows: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    """Recursive bisection: cut the map along the line that leaves the two tightest parts."""
    if len(sizes) == 1:
        return [rows]
    half = len(sizes) // 2
    cuts = (
        np.split(rows[np.argsort((places[rows] * turn).real, kind="stable")], [sum(sizes[:half])])
        for turn in DIRECTIONS
    )
    first, second = min(cuts, key=lambda parts: sum(len(p) * places[p].var() for p in parts))
    return _compact_groups(places, first, sizes[:half]) + _compact_groups(
        places, second, sizes[half:]
    )


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.abs(first - second))


def route(places: np.ndarray) -> np.ndarray:
    """The positions of the places along a short path, by nearest neighbours and then 2-opt."""
    order = np.argsort(-np.abs(places - places.mean()), kind="stable")
    for stop in range(1, len(order)):
        nearest = stop + np.abs(places[order[stop:]] - places[order[stop - 1]]).argmin()
        order[[stop, nearest]] = order[[nearest, stop]]
    # A crew may start and end anywhere, so both ends are at no distance from any place.
    path, order = np.r_[np.nan, places[order], np.nan], np.r_[-1, order, -1]
    is_improving = True
    while is_improving:
        is_improving = False
        for first in range(1, len(path) - 2):
            # What is saved by driving the stops from `first` to each later one in reverse.
            lasts, nexts = path[first:-1], path[first + 1 :]
            saved = _apart(path[first - 1], path[first]) + _apart(lasts, nexts)
            saved -= _apart(path[first - 1], lasts) + _apart(path[first], nexts)
            if saved.max() > 1e-9:
                turned = slice(first, first + saved.argmax() + 1)
                order[turned], path[turned] = order[turned][::-1], path[turned][::-1]
                is_improving = True
    return order[1:-1]


def _routes_on_map(degrees: pd.DataFrame, crews: int) -> list[np.ndarray]:
    """Visits without coordinates go last, to the crews that have the fewest."""
    is_placed = degrees.notna().all(axis=1).to_numpy()
    placed, unplaced = np.flatnonzero(is_placed), np.flatnonzero(~is_placed)
    places = _places(degrees[is_placed])
    sizes = [len(part) for part in np.array_split(placed, min(crews, len(placed)))]
    groups = _compact_groups(places, np.arange(len(placed)), sizes)
    routes = [placed[group[route(places[group])]] for group in groups]
    routes += [placed[:0]] * (crews - len(routes))
    return [
        np.append(rows, unplaced[(crew - len(placed)) % crews :: crews])
        for crew, rows in enumerate(routes)
    ]


def _street_order(cells: tuple[object, ...]) -> list[str]:
    """A key that sorts 9 before 10, and "12 High Street" by its street before its number."""
    texts = (customers.as_text(cell).casefold() for cell in cells)
    texts = (re.sub(r"^(\d\S*)\s+(.*)", r"\2 \1", text) for text in texts)
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(12), text) for text in texts]


def assign_crews(
    attributes: pd.DataFrame, crews: int, area_column: str | None = None
) -> tuple[pd.DataFrame, str]:
    """Each visit's `crew` and `stop`, both counted from 1, and what the visits were divided by.

    `attributes` has a row for each visit, indexed by meter id. No two crews' numbers of visits
    differ by more than one.
    """
    degrees, crews = customers.coordinates(attributes), max(min(crews, len(attributes)), 1)
    if area_column is None and 2 * degrees["latitude"].count() > len(degrees):
        routes, basis = _routes_on_map(degrees, crews), "coordinates"
    else:
        areas = customers.area_columns(attributes)[:1]
        if area_column is not None:
            areas = [str(customers.named_column(attributes, area_column).name)]
        columns = areas + customers.address_columns(attributes)
        keys = [_street_order((*row[1:], row[0])) for row in attributes[columns].itertuples()]
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)
        routes, basis = np.array_split(order, crews), next(iter(columns), "meter id")
    stops = np.zeros((len(attributes), 2), dtype=int)
    for crew, rows in enumerate(routes, start=1):
        stops[rows, 0], stops[rows, 1] = crew, np.arange(1, len(rows) + 1)
    return pd.DataFrame(stops, columns=["crew", "stop"]), basis
