"""What the standard formats share, in which each run of readings has one meter and one channel."""

from dataclasses import replace

import numpy as np

from etd.read.cells.names import Quantity
from etd.read.readings import Batch, Meaning, Readings, constant, series_key
from etd.read.tally import Tally

SELF_DESCRIBING_OPTIONS = ("--stamps start", "--readings interval", "--unit kWh")
"""Options that say only what these formats, and etd's datasets, say themselves."""


def stream_batch(
    meter_id: str,
    channel: str,
    readings: Readings,
    tally: Tally,
    *,
    quantity: Quantity,
    meaning: Meaning,
    kwh_per_unit: float,
    where: str,
) -> Batch:
    """`tally` counts the readings as if they were consumption, and `where` is for its findings."""
    readings = replace(readings, value=readings.value * kwh_per_unit)
    if quantity == Quantity.CONSUMPTION:
        return Batch([series_key(meter_id, channel)], tally, [(meaning, readings)])
    excluded = Tally(used_options=tally.used_options)
    excluded.set_aside("excluded", "other_channels", tally.rows_by_category.total(), [where])
    if quantity == Quantity.OTHER:
        return Batch([], excluded)
    readings = replace(readings, rows=constant(np.int32(0), len(readings)))
    exports = [(replace(meaning, is_export=True), readings)]
    return Batch([series_key(meter_id, f"export {channel}")], excluded, exports, are_meters=False)
