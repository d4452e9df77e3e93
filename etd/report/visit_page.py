"""A plan as one self-contained page."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from etd.field.cases import Case
from etd.field.plan import Plan
from etd.report.pages import NOTHING, templates

ROWS_SHOWN = 200
"""Of the tables beside the visits. Their CSV files hold every row."""
LISTED_ATTRIBUTES, SHEET_ATTRIBUTES = 2, 9
PLACE = re.compile("addr|street|town|city|zone|district|post|zip|transformer", re.IGNORECASE)
"""The attributes that get a crew to the door come first."""


def _number(value: float) -> str:
    return NOTHING if pd.isna(value) else f"{round(value):,}".replace("-", "\N{MINUS SIGN}")


def _percent(share: float) -> str:
    """Readings never prove theft or honesty, so neither end is rounded to certainty."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def _date(date: Any) -> str:
    return NOTHING if pd.isna(date) else str(np.datetime64(date, "D"))


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _series(values: np.ndarray | None) -> list[float | None] | None:
    if values is None or not np.isfinite(values).any():
        return None
    return [None if value != value else float(f"{value:.3g}") for value in values.tolist()]


def _chart(case: Case, is_monthly: bool) -> dict[str, Any]:
    series = ("recorded", "expected", "peer_low", "peer_high", "day_before", "day_after")
    return {
        "first": str(case.dates[0]),
        "step": case.periods_per_point,
        "is_monthly": is_monthly,
        "peer_count": case.peer_count,
        **{name: _series(getattr(case, name)) for name in series},
    }


def _sheet(visit: Mapping[Any, Any], attributes: Mapping[Any, Any], first: str) -> dict[str, Any]:
    """A household drawn by lot is not shown as suspected on the strength of a low score."""
    is_suspected = visit["chosen_by"] == "gain" or visit["probability"] >= 0.5
    suspicion = {
        "start": _date(visit["start_date"]).replace(first, "before the data"),
        "missing": _number(visit["missing_kwh"]),
        "range": f"{_number(visit['missing_kwh_low'])} to {_number(visit['missing_kwh_high'])}",
        "kind": visit["kind"],
        "reasons": visit["reasons"],
    }
    return {
        "visit": visit["visit"],
        "meter_id": visit["meter_id"],
        "is_random": visit["chosen_by"] == "random",
        "is_suspected": is_suspected,
        "stamp": "Suspected tampering" if visit["probability"] >= 0.25 else "Weakly suspected",
        "probability": _percent(visit["probability"]),
        "gain": _number(visit["expected_gain"]),
        "attributes": [[str(name), _text(value)] for name, value in attributes.items()],
        **(suspicion if is_suspected else dict.fromkeys(suspicion, NOTHING)),
    }


def render_page(plan: Plan) -> str:
    """Users' text reaches the page only through autoescaping, or as JSON shown by textContent."""
    environment = templates().overlay(trim_blocks=True)
    environment.filters |= {"number": _number, "percent": _percent, "date": _date}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    visits = plan.visits.to_dict("records")
    names = sorted(plan.attributes.columns, key=lambda name: not PLACE.search(name))
    attributes = plan.attributes[names[:SHEET_ATTRIBUTES]].to_dict("index")
    sheets = [
        _sheet(visit, attributes[row], plan.summary["first_reading"])
        | {"chart": _chart(case, plan.is_monthly)}
        for row, (visit, case) in enumerate(zip(visits, plan.cases, strict=True))
    ]
    transformers = plan.feeders.transformers if plan.feeders else pd.DataFrame()
    apart = plan.apart.groupby("category", sort=False).head(ROWS_SHOWN // 4)
    return environment.get_template("visit_page.html").render(
        summary=plan.summary,
        settings=plan.summary["settings"],
        rows=list(zip(visits, sheets, strict=True)),
        listed=names[:LISTED_ATTRIBUTES],
        apart=apart.to_dict("records"),
        apart_count=len(plan.apart),
        transformers=transformers.head(ROWS_SHOWN).to_dict("records"),
        transformer_count=len(transformers),
        data={
            "sheets": sheets,
            "curve": {name: plan.curve[name].tolist() for name in ("visits", "expected_gain")},
            "chosen": plan.summary["visits"] - plan.summary["random_visits"],
            "paying": plan.summary["paying_visits"],
        },
    )
