"""Short gaps filled, with a mask that gives the readings back."""

import numpy as np
import pandas as pd

from etd.meters import Meters, count_and_unit
from etd.prepare.settings import InterpolateSettings
from etd.prepare.table import Table

ATTRIBUTE_PREFIX = "attribute."


def fill_gaps(kwh: np.ndarray, max_gap: int) -> np.ndarray:
    """Bridge each gap of at most `max_gap` readings with a straight line between its neighbours."""
    edges = np.diff(np.isnan(kwh).view(np.int8), axis=1, prepend=np.int8(0), append=np.int8(0))
    (meter, first), (_, stop) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    is_short = (stop - first <= max_gap) & (first > 0) & (stop < kwh.shape[1])
    meter, first, stop = meter[is_short], first[is_short], stop[is_short]
    filled = kwh.copy()
    while len(first):
        before, after = filled[meter, first - 1], kwh[meter, stop]
        filled[meter, first] = before + (after - before) / (stop - first + 1)
        is_open = first + 1 < stop
        meter, first, stop = meter[is_open], first[is_open] + 1, stop[is_open]
    return filled


def interpolate(meters: Meters, settings: InterpolateSettings) -> Table:
    """A row for each meter, with series `kwh` and `is_filled`. Longer gaps stay NaN."""
    meters = meters.take(slice(settings.max_meters))
    kwh = fill_gaps(meters.kwh, settings.max_gap)
    frame = pd.DataFrame(
        {"meter_id": meters.ids, "label": meters.labels, "inspected_on": meters.inspected_on}
    ).join(meters.attributes.add_prefix(ATTRIBUTE_PREFIX))
    calendar = {"start": str(meters.start), "interval": count_and_unit(meters.interval)}
    return Table(frame, {"kwh": kwh, "is_filled": np.isnan(meters.kwh) & ~np.isnan(kwh)}, calendar)


def unfilled_meters(filled: Table) -> Meters:
    """The readings that `interpolate` was given."""
    frame = filled.frame
    attributes = frame.loc[:, frame.columns.str.startswith(ATTRIBUTE_PREFIX)]
    return Meters.from_array(
        frame["meter_id"].to_numpy(),
        np.datetime64(filled.about["start"]),
        np.timedelta64(*filled.about["interval"]),
        np.where(filled.series["is_filled"], np.nan, filled.series["kwh"]),
        frame["label"].to_numpy(),
        attributes.rename(columns=lambda name: name.removeprefix(ATTRIBUTE_PREFIX)),
        frame["inspected_on"].to_numpy(),
    )
