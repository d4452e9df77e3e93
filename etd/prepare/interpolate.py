"""The first step of an experiment: cut at the inspections, and then fill short gaps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from etd.meters import Meters, count_and_unit
from etd.prepare.settings import InterpolateSettings
from etd.prepare.table import StepTable
from etd.windows import tail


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


def known_before_inspection(datasets: Sequence[Meters]) -> list[Meters]:
    """The datasets at the longest of their intervals, with each meter cut at its inspection.

    What a meter reads after a visit shows what the crew found. Everything that a model sees is
    therefore made from this function's result.
    """
    interval = max((meters.interval for meters in datasets), key=lambda each: each.astype("m8[s]"))
    return [meters.before(meters.inspected_on).to_interval(interval) for meters in datasets]


def interpolate(datasets: Sequence[Meters], settings: InterpolateSettings) -> StepTable:
    """A row for each meter, with the series `kwh` and `is_filled`. Longer gaps stay NaN.

    `datasets` holds the experiment's dataset and then, if it has one, its test dataset. The rows
    of the one with the shorter calendar are padded in front.
    """
    datasets = known_before_inspection(
        [meters.take(slice(settings.max_meters)) for meters in datasets]
    )
    frames = [
        pd.DataFrame(
            {
                "meter_id": meters.ids,
                "label": meters.labels,
                "inspected_on": meters.inspected_on,
                "dataset": position,
            }
        )
        for position, meters in enumerate(datasets)
    ]
    width = max(meters.kwh.shape[1] for meters in datasets)
    read = np.concatenate([tail(meters.kwh, width) for meters in datasets])
    kwh = fill_gaps(read, settings.max_gap)
    about = {
        "interval": count_and_unit(datasets[0].interval),
        "max_gap": settings.max_gap,
        "max_readings": settings.max_readings,
        "calendars": [
            {"start": str(meters.start), "length": meters.kwh.shape[1]} for meters in datasets
        ],
    }
    series = {"kwh": kwh, "is_filled": np.isnan(read) & ~np.isnan(kwh)}
    return StepTable(pd.concat(frames, ignore_index=True), series, about)


def unfilled_meters(filled: StepTable, dataset: int = 0) -> Meters:
    """One dataset of an interpolated table, with its gaps open again. It has no attributes."""
    rows, calendar = (filled.frame["dataset"] == dataset).to_numpy(), filled.about["calendars"]
    frame, cells = filled.frame[rows], np.s_[rows, -calendar[dataset]["length"] :]
    return Meters.from_array(
        frame["meter_id"].to_numpy(),
        np.datetime64(calendar[dataset]["start"]),
        np.timedelta64(*filled.about["interval"]),
        np.where(filled.series["is_filled"][cells], np.nan, filled.series["kwh"][cells]),
        labels=frame["label"].to_numpy(),
        inspected_on=frame["inspected_on"].to_numpy(),
    )


def filled_datasets(filled: StepTable) -> list[tuple[Meters, np.ndarray]]:
    """Each dataset's meters as they were read, and their kWh with the short gaps filled."""
    return [
        (
            unfilled_meters(filled, dataset),
            filled.series["kwh"][filled.frame["dataset"] == dataset, -calendar["length"] :],
        )
        for dataset, calendar in enumerate(filled.about["calendars"])
    ]
