"""The visit list of a utility that trains and plans on its own export, thieves and all.

ETD_REAL_DATA=... python -m benchmarks.field.own_export [--days 112] [--homes develop]
"""

import numpy as np
import pandas as pd

from benchmarks.accuracy import trials
from benchmarks.field.exports import THEFT_SHARE, InMemory
from etd.detector.lookout import Lookout
from etd.field.settings import PlanSettings
from etd.field.shortlist import shortlist
from etd.meters import Meters

TARIFF, VISIT_COST = 0.25, 30


def planned(export: Meters, truth: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Every meter's row of the plan, with its truth. There is a visit for each of 50 in 525."""
    visits = max(truth["is_theft"].sum(), round(THEFT_SHARE * len(export)))
    settings = PlanSettings(visits=visits, tariff=TARIFF, visit_cost=VISIT_COST)
    model = Lookout.train(export, seed)
    chosen = shortlist(model, InMemory(export), settings)
    rows = chosen.meters.merge(truth).assign(prevalence=model.prevalence)
    return rows.assign(
        score=rows["probability"], is_visited=rows["meter_id"].isin(chosen.visits["meter_id"])
    )


def figures(rows: pd.DataFrame) -> dict[str, float]:
    visits, thefts = rows[rows["is_visited"]], rows[rows["is_visited"] & rows["is_theft"]]
    stolen = rows["stolen_kwh"]
    return {
        "meters": len(rows),
        "thieves": rows["is_theft"].sum(),
        "estimated share of thieves": rows["prevalence"].mean(),
        "visits": len(visits),
        "stolen kWh on the list": visits["stolen_kwh"].sum() / stolen.sum(),
        "stolen kWh that pays for a visit": stolen[stolen * TARIFF > VISIT_COST].sum()
        / stolen.sum(),
        "visits that find theft": visits["is_theft"].mean(),
        "caught at 1.5% false alarms": trials.caught(rows) if rows["is_theft"].any() else np.nan,
        "missing over stolen kWh, median": (thefts["missing_kwh"] / thefts["stolen_kwh"]).median(),
        "stolen kWh inside the range": thefts["stolen_kwh"]
        .between(thefts["missing_kwh_low"], thefts["missing_kwh_high"])
        .mean(),
        "start within a week": (thefts["start_date"] - thefts["true_start"])
        .abs()
        .dt.days.le(7)
        .mean(),
    }
