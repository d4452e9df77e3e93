"""A meter's standing says why it is, or is not, on a list. Earlier work can bar a meter."""

import numpy as np
import pandas as pd

from etd.detector.lookout import TOO_LITTLE_DATA
from etd.field.feeders import ESTIMATES

CANDIDATE = ""
LISTED, DRAWN = "listed", "drawn by lot"
UNLIKELY, UNPROFITABLE, NO_ROOM = "too unlikely", "would not pay", "no room"
RESTING, CLEARED, PENDING, LEFT_OUT = "inspected lately", "found clean", "pending", "left out"
BARS = (RESTING, CLEARED, PENDING, LEFT_OUT, TOO_LITTLE_DATA)
"""The standings that keep a meter off any list, however long."""
PASSED_OVER = (UNLIKELY, UNPROFITABLE, NO_ROOM, TOO_LITTLE_DATA)
"""The standings of the meters that nobody has visited lately, or is about to."""
EXPLANATIONS = {
    LISTED: "it is on the list, as one of the best visits by {rank_by}.",
    DRAWN: "it is on the list because it was drawn by lot.",
    UNLIKELY: "it is not on the list, because its probability is under the least for a visit.",
    UNPROFITABLE: "it is not on the list, because a visit is expected to cost more than it brings.",
    NO_ROOM: "it is not on the list, because others rank higher and fill its {visits:,} visits.",
    RESTING: "it is not on the list, because it was inspected in the last {revisit_days} days.",
    CLEARED: "it is not on the list, because a crew found it clean after its readings changed.",
    PENDING: "it is not on the list, because a visit to it was issued and has no result yet.",
    LEFT_OUT: "it is not on the list, because it was among the meters to leave out.",
    TOO_LITTLE_DATA: "it is not on the list, because it has too few readings to judge.",
}
"""Each standing as a sentence, to be filled in with the plan's settings."""


def bar(meters: pd.DataFrame, is_barred: pd.Series, standing: str) -> pd.DataFrame:
    """Keep some candidates off the list. A meter that is barred already keeps its first reason."""
    is_new = is_barred & (meters["standing"] == CANDIDATE)
    return meters.assign(standing=meters["standing"].mask(is_new, standing))


def _with_latest_visits(meters: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Take the store's last inspection where it is later than the exports'."""
    seen = outcomes[outcomes["outcome"] != "no access"].drop_duplicates("meter_id", keep="last")
    seen = seen.set_index("meter_id").reindex(meters["meter_id"]).set_axis(meters.index)
    is_later = seen["date"].notna() & ~(meters["inspected_on"] > seen["date"])
    return meters.assign(
        inspected_on=meters["inspected_on"].mask(is_later, seen["date"]),
        last_outcome=meters["last_outcome"].astype(object).mask(is_later, seen["outcome"]),
    )


def after_inspections(
    meters: pd.DataFrame, outcomes: pd.DataFrame | None, last_day: np.datetime64, rest_days: int
) -> pd.DataFrame:
    """Bar the meters that were inspected lately, or found clean since their readings changed.

    Energy from before a meter's last inspection was settled then, so it moves from the estimates
    to `settled_kwh`. A visit with no access or no result is no inspection.
    """
    if outcomes is not None:
        meters = _with_latest_visits(meters, outcomes)
    seen_on, start = meters["inspected_on"], meters["start_date"]
    meters = bar(meters, seen_on > last_day - np.timedelta64(rest_days, "D"), RESTING)
    meters = bar(meters, (meters["last_outcome"] == "clean") & (seen_on >= start), CLEARED)
    end = meters["last_read"].clip(upper=last_day)
    unsettled = ((end - seen_on) / (end - start)).clip(0, 1).fillna(1)
    estimates = meters[ESTIMATES].astype(float).mul(unsettled, axis=0).round(1)
    settled_kwh = (meters["missing_kwh"] * (1 - unsettled)).round(1)
    return meters.assign(settled_kwh=settled_kwh, **estimates)
