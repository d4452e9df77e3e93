"""Meters that look faulty or empty.

This bars no meter from a visit. It describes those that were not chosen, since some of them still
need a technician.
"""

import numpy as np
import pandas as pd

from etd.detector.features.panel import DAY_PARTS, cut, reading_ends, spans_of
from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.detector.lookout import TOO_FEW_READINGS, TOO_LITTLE_DATA
from etd.faults import Fault, find_faults
from etd.intervals import as_seconds
from etd.meters import DAY, Meters
from etd.windows import mean, median, quantiles, spread
from etd.workers import blocks

DEAD, FAULT, EMPTY = "dead meter", "likely fault", "empty home"
CATEGORIES = (DEAD, FAULT, EMPTY, TOO_LITTLE_DATA)
STANDBY_KWH_PER_DAY = 2.0
SILENT_DAYS, SILENT_DAYS_IF_MONTHLY = 14, 89
Sign = tuple[str, str, np.ndarray]


def _has_only_base_load(recent: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Use fell to the always-on load and lost its daily rhythm.

    A slowed meter keeps its rhythm, made-up readings jump about, and capped ones repeat.
    """
    is_capped = mean((recent == np.fmax.reduce(recent, axis=2)[..., None]).mean(axis=2)) > 0.2
    rhythm, usual_rhythm = (spread(mean(kwh, axis=1)) for kwh in (recent, earlier))
    recent, earlier = (kwh.reshape(len(kwh), -1) for kwh in (recent, earlier))
    level, usual = mean(recent), mean(earlier)
    is_low = (level < 0.7 * usual) & (level < 1.3 * quantiles(earlier, 0.25)[0])
    has_lost_rhythm = (rhythm < 0.15 * level) & (rhythm * usual < 0.5 * usual_rhythm * level)
    is_calm = mean(np.abs(np.diff(recent))) < 0.4 * level
    return is_low & has_lost_rhythm & is_calm & ~is_capped


def _shown_by(fault: Fault, count: int) -> np.ndarray:
    return np.isin(np.arange(count), fault.meters)


def _signs(meters: Meters, start_date: np.ndarray) -> list[Sign]:
    """The first sign that a meter shows gives its category."""
    spans, count = spans_of(meters), len(meters)
    days_each = 30 if meters.is_monthly else 1
    rows, totals = np.arange(count), totals_kwh(meters.by_day)
    ends = reading_ends(totals)
    starts = np.minimum(np.searchsorted(meters.dates, start_date), ends)
    recent = cut(meters.by_day, rows, ends, max(spans.short, spans.least))
    earlier = cut(meters.by_day, rows, starts, spans.usual)
    # One half hour can honestly be far above the rest, so faults are sought in the totals.
    interval_s = as_seconds(meters.interval if meters.is_monthly else DAY)
    faults = find_faults(cut(totals, rows, ends, spans.year), interval_s)
    flat = recent.reshape(count, -1)
    lowest, highest = np.fmin.reduce(flat, axis=1), np.fmax.reduce(flat, axis=1)
    daily, usual = (totals_kwh(kwh) / days_each for kwh in (recent, earlier))
    is_idle = quantiles(daily, 0.8)[0] < np.fmax(
        IDLE_KWH, np.minimum(STANDBY_KWH_PER_DAY, 0.08 * median(usual))
    )
    signs = [
        (DEAD, "The latest readings are all zero.", _shown_by(faults.dead, count)),
        (
            FAULT,
            "The meter repeats one value.",
            _shown_by(faults.stuck, count) & (lowest == highest),
        ),
        (FAULT, "One reading is far above all the others.", _shown_by(faults.spiking, count)),
        (EMPTY, "Almost nothing is being used.", is_idle & (lowest >= 0)),
    ]
    if meters.slots_per_day >= DAY_PARTS:
        is_away = _has_only_base_load(recent, earlier)
        signs.append((EMPTY, "Only the always-on load is left, with no daily peaks.", is_away))
    return signs


def set_apart(meters: Meters, scores: pd.DataFrame) -> pd.DataFrame:
    """Each meter's `category` and `evidence`, both empty unless it is set apart.

    `scores` has the meters' rows, in their order.
    """
    category, evidence = (np.full(len(meters), "", dtype=object) for _ in range(2))
    is_unjudged = (scores["status"] == TOO_LITTLE_DATA).to_numpy()
    category[is_unjudged], evidence[is_unjudged] = TOO_LITTLE_DATA, TOO_FEW_READINGS
    start_date = scores["start_date"].to_numpy("M8[D]")
    for rows in blocks(len(meters), meters.kwh.shape[1]):
        for name, sentence, is_shown in _signs(meters.take(rows), start_date[rows]):
            is_first = is_shown & (category[rows] == "")
            category[rows][is_first], evidence[rows][is_first] = name, sentence
    return pd.DataFrame({"category": category, "evidence": evidence}, scores.index, dtype="str")


def with_silent_apart(meters: pd.DataFrame, is_monthly: bool) -> pd.DataFrame:
    """Also set apart the meters whose `last_read` is well before most others'.

    One that was suspect when it fell silent is still a suspect, and a record that comes with an
    inspection date may simply end there.
    """
    patience = pd.Timedelta(days=SILENT_DAYS_IF_MONTHLY if is_monthly else SILENT_DAYS)
    is_silent = meters["last_read"] <= meters["last_read"].median() - patience
    is_silent &= (meters["probability"] < 0.5) & meters["inspected_on"].isna()
    is_silent &= meters["category"] == ""
    return meters.assign(
        category=meters["category"].mask(is_silent, DEAD),
        evidence=meters["evidence"].mask(is_silent, "The meter has stopped sending readings."),
    )
