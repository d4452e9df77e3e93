"""Stop training when one column all but gives the label away.

Such a column was nearly always filled in after the inspection, as a fine or a result code is. A
model that leans on it looks perfect, and finds nothing among meters that nobody has visited.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from etd.detector.description import Description
from etd.detector.features.attributes import MIN_METERS, as_text, holds_codes, is_serial_number
from etd.detector.features.facts import DERIVED
from etd.errors import EtdError
from etd.meters import Meters

MAX_EXAMPLES = 10_000
MAX_CORRELATION = 0.9
MAX_BALANCED_ACCURACY = 0.97


def _splits_cleanly(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether some threshold has nearly all thefts on one side and all the honest on the other."""
    order = np.argsort(values)
    is_threshold = values[order][1:] > values[order][:-1]
    count, thefts = len(labels), labels.sum(dtype=float)
    below = np.arange(1, count)[is_threshold]
    thefts_below = labels[order].cumsum()[:-1][is_threshold]
    # Youden's index: the share of thefts below the threshold, less the share of the honest.
    youden = np.abs(thefts_below / thefts - (below - thefts_below) / (count - thefts))
    correlation = youden * np.sqrt(thefts * (count - thefts) / (below * (count - below)))
    return bool(((correlation > MAX_CORRELATION) | (youden > 2 * MAX_BALANCED_ACCURACY - 1)).any())


def _as_numbers(column: pd.Series, labels: np.ndarray) -> list[np.ndarray]:
    """Ways to order the rows: by value with gaps at either end, or by a category's theft rate."""
    if pd.api.types.is_numeric_dtype(column) and not holds_codes(column):
        return [np.nan_to_num(column.to_numpy(float), nan=gap) for gap in (-np.inf, np.inf)]
    text = as_text(column).reset_index(drop=True)
    # Rare values are pooled, or every name and address would seem to give its label away.
    pooled = text.where(text.map(text.value_counts()) >= MIN_METERS)
    return [pd.Series(labels).groupby(pooled, dropna=False).transform("mean").to_numpy()]


def _columns(meters: Meters, description: Description) -> Iterator[tuple[str, pd.Series]]:
    """The user's own columns, by name. Events and places may honestly predict theft well."""
    for name in meters.attributes.columns.difference(["latitude", "longitude"]):
        column = description.attributes[name]
        # Of a serial number, only its absence could be learnt.
        yield name, column.isna().astype(int) if is_serial_number(column) else column
    for name in meters.facts.columns.difference(list(DERIVED)):
        for key, values in description.features.items():
            if key.startswith(f"{name}:"):
                yield name, pd.Series(values)


def refuse_giveaways(meters: Meters, description: Description, labels: np.ndarray) -> None:
    """`description` has a row for each label, and `meters` tells which columns are the user's."""
    step = len(labels) // MAX_EXAMPLES + 1
    rows = np.concatenate([np.flatnonzero(labels == label)[::step] for label in (0, 1)])
    for name, column in _columns(meters, description):
        orders = _as_numbers(column.iloc[rows], labels[rows])
        if any(_splits_cleanly(values, labels[rows]) for values in orders):
            raise EtdError(
                f"The column {name} all but gives the label away, so it was probably filled in "
                "after the inspections. A model that learnt it would find nothing among meters "
                f"that nobody has visited. Remove {name} from the input, and train again."
            )
