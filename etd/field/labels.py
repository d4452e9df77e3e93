"""What crews found, as labels to learn from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from etd.detector.batch import MeterChunks, Population
from etd.detector.features.peers import Peers
from etd.detector.lookout import Lookout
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
    """The meters with the crews' findings among their inspections.

    No reading is cut here: the detector sees each inspection as of its own date.
    """
    found = outcomes.assign(label=outcomes["outcome"].map(LABEL_OF_OUTCOME).astype(float))
    return meters.with_inspections(pd.concat([found, meters.inspections], ignore_index=True))


def labeller(store: Path | None) -> Callable[[Meters], Meters] | None:
    """`label_meters` with the visits in a store, if there is one."""
    return partial(label_meters, outcomes=read_outcomes(store)) if store else None


def labelled_population(
    model: Lookout, source: MeterChunks, outcomes: pd.DataFrame | None, peers: Peers | None = None
) -> Population:
    """The meters as the model scores them: at its interval, and with the crews' findings."""

    def prepare(chunk: Meters) -> Meters:
        chunk = model.convert(chunk)
        return chunk if outcomes is None else label_meters(chunk, outcomes)

    return Population(source, prepare, peers)
