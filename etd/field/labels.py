"""What crews found, as labels to learn from."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from etd.field.outcomes import read_outcomes
from etd.meters import Meters

# A faulty meter is no theft, but its readings are no example of honest use either.
LABEL_OF_OUTCOME = {"theft": 1.0, "clean": 0.0}


def labelled_visits(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The visit that labels each meter, by id: its latest theft, or else its latest clean visit.

    Theft comes first because the readings before a later, clean visit still hold that theft.
    """
    labelled = outcomes.assign(label=outcomes["outcome"].map(LABEL_OF_OUTCOME).astype(float))
    labelled = labelled.dropna(subset="label").sort_values(["label", "date"])
    return labelled.drop_duplicates("meter_id", keep="last").set_index("meter_id").sort_index()


def label_meters(meters: Meters, outcomes: pd.DataFrame) -> Meters:
    """Label the visited meters, and hide each one's readings from the day of its visit on."""
    visits = labelled_visits(outcomes).reindex(meters.ids)
    is_visited = visits["label"].notna().to_numpy()
    if not is_visited.any():
        return meters
    dates = visits["date"].to_numpy("M8[D]")
    return replace(
        meters.before(dates),
        labels=np.where(is_visited, visits["label"], meters.labels).astype(np.float32),
        inspected_on=np.where(is_visited, dates, meters.inspected_on),
    )


def labeller(store: Path | None) -> Callable[[Meters], Meters] | None:
    """`label_meters` with the visits in a store, if there is one."""
    return partial(label_meters, outcomes=read_outcomes(store)) if store else None
