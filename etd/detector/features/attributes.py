"""Customer attributes as numbers.

A number stays as it is, and a date becomes its age. A category is target encoded: it gives its
theft rate ("risk"), its size, and a flag for each of the commonest values. Coordinates become
categories too, as squares of several sizes, which gives the theft rate nearby.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.features.crossfit import PARTS, Tally
from etd.errors import EtdError
from etd.windows import Features

PRIOR_METERS = 20
MIN_METERS = 5
"""Rarer values, such as names and addresses, are neither learnt nor stored."""
COMMON_VALUES = 14
MAX_CODES = 50
"""A column of whole numbers with no more different values than this may hold codes."""
MAX_LATER_SHARE = 0.02
SQUARE_METRES = (100, 300, 1000, 3000)
METRES_PER_DEGREE = 111_000


def as_text(column: pd.Series) -> pd.Series:
    """Codes spelt the same whether their column was read as text or as numbers."""
    positions, values = pd.factorize(column)
    is_numeric = pd.api.types.is_numeric_dtype(column)
    spellings = [f"{value:.15g}" if is_numeric else str(value) for value in values]
    return pd.Series(np.array([*spellings, ""], dtype=object)[positions], column.index, "str")


def as_dates(column: pd.Series) -> np.ndarray:
    """datetime64[D] from text such as 2024-01-31, which is how the reader stores a date."""
    positions, values = pd.factorize(as_text(column))
    days = pd.to_datetime(values.str[:10], format="%Y-%m-%d", errors="coerce")
    return days.to_numpy("M8[D]")[positions]


def holds_codes(column: pd.Series) -> bool:
    """Whether a numeric column could be a list of categories, such as regions 101 to 399."""
    values = column.dropna().unique()
    return len(values) <= MAX_CODES and bool((values % 1 == 0).all())


def map_squares(attributes: pd.DataFrame) -> pd.DataFrame:
    """A column for each size of square, which names the square that each meter lies in."""
    squares = pd.DataFrame(index=attributes.index)
    if {"latitude", "longitude"} <= set(attributes):
        latitude, longitude = (
            pd.to_numeric(attributes[name], errors="coerce") for name in ("latitude", "longitude")
        )
        for metres in SQUARE_METRES:
            degrees = metres / METRES_PER_DEGREE
            row = latitude // degrees
            column = longitude * np.cos(np.radians(row * degrees)) // degrees
            name = as_text(row) + " " + as_text(column)
            squares[f"{metres} m square of the map"] = name.where(column.notna(), "")
    return squares


def is_serial_number(column: pd.Series) -> bool:
    """Whole numbers that are nearly all different. Their order can leak how a file was made."""
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.dropna()
    return bool((values % 1 == 0).all()) and values.nunique() > 0.95 * len(values)


def _holds_dates(column: pd.Series) -> bool:
    filled = column[as_text(column) != ""]
    return bool((~np.isnat(as_dates(filled))).sum() > 0.9 * len(filled))


def without_hindsight(
    attributes: pd.DataFrame, labels: np.ndarray, inspected_on: np.ndarray
) -> pd.DataFrame:
    """Without the columns that were changed after the inspections, as their dates show.

    A customer table describes today. If thieves were disconnected once they were caught, then
    `status` predicts past thefts and no future ones.
    """
    changed = []
    for name in attributes.select_dtypes(exclude="number"):
        is_later = pd.Series(as_dates(attributes[name]) >= inspected_on)
        if is_later.groupby(labels).mean().max() > MAX_LATER_SHARE:
            changed += [name, name.removesuffix("_date")]
    return attributes.drop(columns=changed, errors="ignore")


@dataclass(frozen=True)
class AttributeCoder:
    """`categories` maps a column and a value to the labelled meters and the thefts among them."""

    numbers: list[str]
    categories: dict[str, dict[str, list[int]]]
    theft_rate: float
    dates: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, attributes: pd.DataFrame, labels: np.ndarray) -> Self:
        numbers, categories, dates = [], {}, []
        for name in sorted(attributes):
            column = attributes[name]
            if pd.api.types.is_numeric_dtype(column):
                numbers += [] if is_serial_number(column) else [name]
                if not holds_codes(column):
                    continue
            elif _holds_dates(column):
                dates.append(name)
                continue
            counts = pd.Series(labels).groupby(as_text(column).to_numpy()).agg(["size", "sum"])
            counts = counts[counts["size"] >= MIN_METERS].astype(int)
            # One common value among rare ones, such as a blank, still divides the meters in two.
            if len(counts) and counts["size"].max() <= len(labels) - MIN_METERS:
                categories[name] = dict(zip(counts.index, counts.to_numpy().tolist(), strict=True))
        return cls(numbers, categories, float(labels.mean()), dates)

    def codes(self, attributes: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each column of categories, each row's position among the known values, or -1."""
        if absent := sorted({*self.numbers, *self.categories, *self.dates} - set(attributes)):
            raise EtdError(
                f"The model was trained with the attributes {', '.join(absent)}, which these "
                "meters lack. Supply them, or train a model without them."
            )
        return {
            name: pd.Index(list(known)).get_indexer(as_text(attributes[name]))
            for name, known in self.categories.items()
        }

    def features(self, attributes: pd.DataFrame, today: np.ndarray) -> Features:
        """The features that use no labels. `today` is the day from which each row's ages count."""
        features = {}
        for name, codes in self.codes(attributes).items():
            sizes = np.array([size for size, _ in self.categories[name].values()])
            features[f"size_{name}"] = np.log1p(np.append(sizes, 0)[codes])
            commonest = np.argsort(-sizes, kind="stable")[:COMMON_VALUES]
            features |= {f"is{code}_{name}": codes == code for code in commonest}
        features |= {f"number_{name}": _as_number(attributes[name]) for name in self.numbers}
        for name in self.dates:
            features[f"age_{name}"] = (today - as_dates(attributes[name])) / np.timedelta64(1, "D")
        return features

    def counts(self, attributes: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each column, rows by (thefts, honest) among the labelled meters with that value."""
        counts = {}
        for name, codes in self.codes(attributes).items():
            meters, thefts = np.array([*self.categories[name].values(), [0, 0]])[codes].T
            counts[name] = np.column_stack([thefts, meters - thefts])
        return counts

    def tallies(
        self, attributes: pd.DataFrame, labels: np.ndarray, parts: np.ndarray
    ) -> dict[str, Tally]:
        """`counts` for the fitted rows themselves, kept apart so that they can be cross-fitted."""
        tallies = {}
        for name, codes in self.codes(attributes).items():
            counts = np.zeros((len(self.categories[name]) + 1, PARTS, 2))
            np.add.at(counts, (codes, parts, (labels == 0).astype(int)), codes >= 0)
            tallies[name] = Tally(counts, codes, parts)
        return tallies

    def risks(self, counts: dict[str, np.ndarray]) -> Features:
        """Each category's log theft rate over everyone's, shrunk where it has few meters."""
        risks = {}
        for name, pairs in counts.items():
            rate = (pairs[:, 0] + PRIOR_METERS * self.theft_rate) / (pairs.sum(1) + PRIOR_METERS)
            risks[f"risk_{name}"] = np.log(rate / self.theft_rate)
        return risks


def _as_number(column: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(column.replace("", None)).to_numpy(np.float32, na_value=np.nan)
    except ValueError as error:
        raise EtdError(
            f"The attribute {column.name} held numbers in training, but not here: {error}"
        ) from error
