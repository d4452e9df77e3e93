"""Every inspection as an example to learn from, with only what was known when its day began."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from etd.detector.description import Describer, Description
from etd.detector.evidence.record import Record, own_readings
from etd.detector.evidence.weights import find_signs, sign_table
from etd.detector.features.peers import Peers
from etd.detector.features.totals import totals_kwh
from etd.detector.simulated import SimulatedModel
from etd.meters import Meters
from etd.windows import joined


def every_inspection(meters: Meters) -> pd.DataFrame:
    """The `row` of the meter, the `date` (or NaT) and the `label` of each inspection.

    A meter whose label is unknown has none, whatever its table of inspections holds: callers hide
    a meter's results by hiding its label.
    """
    own = pd.DataFrame(
        {"row": np.arange(len(meters)), "date": meters.inspected_on, "label": meters.labels}
    )
    listed = meters.inspections[["date", "label"]].assign(row=meters.rows_of(meters.inspections))
    table = pd.concat([own, listed], ignore_index=True).drop_duplicates(["row", "date"])
    table = table[np.isfinite(meters.labels)[table["row"]]]
    return table.sort_values(["row", "date"], ignore_index=True)


def as_inspected(meters: Meters) -> Iterator[Meters]:
    """The meters as they were at their first inspections, then at their second ones, and so on.

    Each has that inspection's label and date. One with no earlier reading is left out.
    """
    table = every_inspection(meters)
    for _, visits in table.groupby(table.groupby("row").cumcount()):
        dates = visits["date"].to_numpy("M8[D]")
        visited = replace(
            meters.take(visits["row"].to_numpy()).before(dates),
            labels=visits["label"].to_numpy(np.float32),
            inspected_on=dates,
        )
        is_read = np.isfinite(totals_kwh(visited.by_day)).any(axis=1)
        if is_read.any():
            yield visited if is_read.all() else visited.take(is_read)


class Examples(NamedTuple):
    """A row for each inspection."""

    description: Description
    ids: np.ndarray
    labels: np.ndarray
    dates: np.ndarray
    simulated_odds: np.ndarray
    signs: np.ndarray


def examples_of(
    meters: Meters, peers: Peers, simulated: SimulatedModel, describer: Describer
) -> list[Examples]:
    """The examples of a block of meters, in the rounds of `as_inspected`."""
    found = []
    for visited in as_inspected(meters):
        visited = own_readings(visited, peers)
        record, verdict = Record(visited, peers), simulated.judge(visited, peers)
        examples = Examples(
            description=describer.describe(record, verdict),
            ids=visited.ids,
            labels=visited.labels,
            dates=visited.inspected_on,
            simulated_odds=verdict.odds,
            signs=sign_table(find_signs(record, verdict.change), len(visited)),
        )
        found.append(examples)
    return found


def join_examples(parts: list[Examples]) -> Examples:
    descriptions, *arrays = zip(*parts, strict=True)
    features, outlines, attributes, today = zip(*descriptions, strict=True)
    description = Description(
        features=joined(features),
        outlines=np.concatenate(outlines),
        attributes=pd.concat(attributes, ignore_index=True),
        today=np.concatenate(today),
    )
    return Examples(description, *map(np.concatenate, arrays))
