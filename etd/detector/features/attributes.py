"""Customer attributes as numbers: a category's theft rate and size, and flags for common ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.windows import Features

PRIOR_METERS = 20
MIN_METERS = 5
"""Rarer values, such as names and addresses, are neither learnt nor stored."""
FOLDS = 10
COMMON_VALUES = 14


def as_text(column: pd.Series) -> pd.Series:
    """Codes spelt the same whether their column was read as text or as numbers."""
    if pd.api.types.is_numeric_dtype(column):
        column = column.map("{:.15g}".format, na_action="ignore")
    return column.astype("str").fillna("")


def _is_serial_number(column: pd.Series) -> bool:
    values = column.dropna()
    return bool((values % 1 == 0).all()) and values.nunique() > 0.95 * len(values)


@dataclass(frozen=True)
class AttributeCoder:
    """`categories` maps a column and a value to the labelled meters and the thefts among them."""

    numbers: list[str]
    categories: dict[str, dict[str, list[int]]]
    theft_rate: float

    @classmethod
    def fit(cls, attributes: pd.DataFrame, labels: np.ndarray) -> Self:
        numbers, categories = [], {}
        for name in sorted(attributes):
            column = attributes[name]
            if pd.api.types.is_numeric_dtype(column):
                numbers += [] if _is_serial_number(column) else [name]
                continue
            counts = pd.Series(labels).groupby(as_text(column).to_numpy()).agg(["size", "sum"])
            counts = counts[counts["size"] >= MIN_METERS].astype(int)
            if len(counts) > 1:
                categories[name] = dict(zip(counts.index, counts.to_numpy().tolist(), strict=True))
        return cls(numbers, categories, float(labels.mean()))

    def features(self, attributes: pd.DataFrame, labels: np.ndarray | None = None) -> Features:
        """Give the `labels` that were fitted, so that no meter's rate holds its own label."""
        if absent := sorted({*self.numbers, *self.categories} - set(attributes)):
            raise EtdError(
                f"The model was trained with the attributes {', '.join(absent)}, which these "
                "meters lack. Supply them, or train a model without them."
            )
        features = {f"number_{name}": _as_number(attributes[name]) for name in self.numbers}
        for name, known in self.categories.items():
            codes = pd.Index(list(known)).get_indexer(as_text(attributes[name]))
            meters, thefts = np.array([*known.values(), [0, 0]])[codes].T
            features[f"size_{name}"] = np.log1p(meters)
            commonest = np.argsort([-size for size, _ in known.values()], kind="stable")
            features |= {f"is{code}_{name}": codes == code for code in commonest[:COMMON_VALUES]}
            if labels is not None:
                groups = (codes + 1) * FOLDS + np.arange(len(codes)) % FOLDS
                meters = meters - np.bincount(groups)[groups] * (codes >= 0)
                thefts = thefts - np.bincount(groups, labels)[groups] * (codes >= 0)
            rate = (thefts + PRIOR_METERS * self.theft_rate) / (meters + PRIOR_METERS)
            features[f"risk_{name}"] = np.log(rate / self.theft_rate)
        return features


def _as_number(column: pd.Series) -> np.ndarray:
    try:
        return pd.to_numeric(column.replace("", None)).to_numpy(np.float32, na_value=np.nan)
    except ValueError as error:
        raise EtdError(
            f"The attribute {column.name} held numbers in training, but not here: {error}"
        ) from error
