"""What a case sheet says, as JSON. The page's script lays it out, and draws its charts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from etd.detector.lookout import SCORED
from etd.detector.patterns import PATTERNS
from etd.field import customers
from etd.field.cases import Case
from etd.field.tickets import make_tickets
from etd.report.pages import NOTHING, day, number, percent

OTHER_ATTRIBUTES, OTHER_CHARACTERS = 6, 60
"""Limits on the attributes that are neither a place nor the account. The CSV has them whole."""
ROUTINE_CHECK = "Check the seals, the cover and the wiring, and test the meter under a known load."


def chance(probability: float) -> str:
    """Readings never prove theft or honesty, so neither end is rounded to certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else percent(probability)


def _series(values: np.ndarray | None) -> list[float | None] | None:
    if values is None or not np.isfinite(values).any():
        return None
    return [None if value != value else float(f"{value:.3g}") for value in values.tolist()]


def chart_data(case: Case) -> dict[str, Any]:
    series = ("recorded", "expected", "peer_low", "peer_high", "day_before", "day_after")
    return {
        "first": str(case.dates[0]),
        "step": case.periods_per_point,
        "peer_count": case.peer_count,
        "estimated": np.flatnonzero(case.is_estimated).tolist(),
        "events": case.events,
        **{name: _series(getattr(case, name)) for name in series},
    }


def shown_attributes(attributes: pd.DataFrame) -> pd.DataFrame:
    """As text, in a sheet's order: the account's status and class, the place, then a few others."""
    places = customers.address_columns(attributes) + customers.area_columns(attributes)
    whole = list(dict.fromkeys(customers.account_columns(attributes) + places))
    others = attributes.columns.drop([*whole, *customers.COORDINATES], errors="ignore")
    texts = attributes[[*whole, *others[:OTHER_ATTRIBUTES]]].astype(object).map(customers.as_text)
    for name in others[:OTHER_ATTRIBUTES]:
        texts[name] = [
            text if len(text) <= OTHER_CHARACTERS else f"{text[:OTHER_CHARACTERS]}…"
            for text in texts[name]
        ]
    return texts


def _stamp(meter: Mapping[Any, Any]) -> tuple[str, bool]:
    """The words at the top of a sheet, and whether it shows a suspicion.

    A household drawn by lot is not shown as suspected on the strength of a low score.
    """
    chosen_by, probability = meter.get("chosen_by"), meter["probability"]
    if chosen_by == "random" and probability < 0.5:
        return "Random check", False
    if meter.get("is_repair"):
        return "Needs a technician", True
    if meter["status"] != SCORED:
        return "Too few readings to judge", False
    if probability >= 0.25:
        return "Suspected tampering", True
    return ("Weakly suspected", True) if chosen_by else ("Not suspected", False)


def _sums(meter: Mapping[Any, Any], case: Case) -> str:
    """How the chart adds up to the missing kWh."""
    if (pattern := PATTERNS.get(meter["kind"])) and pattern.is_recorded:
        return "The missing kWh were recorded, but the account was not being billed."
    if not case.expected_kwh > case.recorded_kwh:
        return ""
    text = (
        f"Since the likely start, {number(case.expected_kwh)} kWh were expected and "
        f"{number(case.recorded_kwh)} recorded."
    )
    if meter["settled_kwh"] > 0:
        text += (
            f" Of the difference, about {number(meter['settled_kwh'])} kWh date from before the "
            f"inspection of {day(meter['inspected_on'])}, and are not counted again."
        )
    return text


def _suspicion(meter: Mapping[Any, Any], case: Case, first_reading: str) -> dict[str, Any]:
    pattern, start = PATTERNS.get(meter["kind"]), day(meter["start_date"])
    reasons = (
        f"{meter['evidence']} {meter['reasons']}" if meter.get("is_repair") else meter["reasons"]
    )
    return {
        "start": "before the data" if start == first_reading else start,
        "missing": number(meter["missing_kwh"]),
        "range": f"{number(meter['missing_kwh_low'])} to {number(meter['missing_kwh_high'])}",
        "sums": _sums(meter, case),
        "kind": meter["category"] if meter.get("is_repair") else meter["kind"],
        "reasons": re.split(r"(?<=\.) (?=[A-Z0-9])", reasons.strip()),
        "meaning": pattern.meaning if pattern else "",
        "check": pattern.check if pattern else ROUTINE_CHECK,
    }


NO_SUSPICION = {
    **dict.fromkeys(("start", "missing", "range"), NOTHING),
    **dict.fromkeys(("sums", "kind", "meaning"), ""),
    "reasons": [],
    "check": ROUTINE_CHECK,
}


def sheets_data(
    meters: pd.DataFrame,
    texts: pd.DataFrame,
    cases: Mapping[str, Case],
    summary: Mapping[str, Any],
    plan: str = "",
) -> list[dict[str, Any]]:
    """A sheet for each row of `meters`. `texts` comes from `shown_attributes`."""
    attributes: Sequence[Any] = texts.loc[meters["meter_id"]].to_numpy().tolist()
    sheets = []
    for meter, shown, ticket in zip(
        meters.to_dict("records"), attributes, make_tickets(meters, plan), strict=True
    ):
        stamp, is_suspected = _stamp(meter)
        case = cases[meter["meter_id"]]
        sheets.append(
            {
                **{name: meter.get(name, "") for name in ("meter_id", "visit", "crew", "stop")},
                "ticket": ticket,
                "stamp": stamp,
                "is_suspected": is_suspected,
                "is_random": meter.get("chosen_by") == "random",
                "is_from_balance": meter["is_from_balance"],
                "probability": chance(meter["probability"]),
                "gain": number(meter["expected_gain"]),
                "order": {
                    "probability": round(meter["probability"], 6),
                    "missing": round(np.nan_to_num(meter["missing_kwh"])) if is_suspected else 0,
                    "gain": round(meter["expected_gain"], 2),
                },
                **{f"attribute_{position}": text for position, text in enumerate(shown)},
                **(
                    _suspicion(meter, case, summary["first_reading"])
                    if is_suspected
                    else NO_SUSPICION
                ),
            }
        )
    return sheets
