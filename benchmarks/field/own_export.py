"""The visit list of a utility that trains and plans on its own export, thieves and all.

ETD_REAL_DATA=... python -m benchmarks.field.own_export [--days 182] [--homes develop]
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.accuracy import datasets, trials
from benchmarks.field.exports import THEFT_SHARE, InMemory, stretches_as_homes, with_thieves
from benchmarks.field.towns import print_draws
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


def kept_in_top(first: pd.DataFrame, second: pd.DataFrame, order: str) -> int:
    """How many of the best 20 meters two plans share."""
    return len(
        set.intersection(*(set(rows.nlargest(20, order)["meter_id"]) for rows in (first, second)))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", choices=["all", "develop"], default="all")
    parser.add_argument("--days", type=int, default=182, help="the export's length, in whole weeks")
    parser.add_argument("--one-season", action="store_true", help="stretches a year apart")
    parser.add_argument("--theft-share", type=float, default=THEFT_SHARE)
    parser.add_argument("--draws", type=int, default=3, help="sets of thieves")
    parser.add_argument("--daily", action="store_true", help="sum the export to days")
    parser.add_argument("--reseed", action="store_true", help="train again with another seed")
    given = parser.parse_args()
    split = datasets.homes("sgsc")
    homes = Meters.concat(split) if given.homes == "all" else split.develop
    homes, draws, tables = stretches_as_homes(homes, given.days, given.one_season), [], []
    for draw in range(given.draws):
        export, truth = with_thieves(homes, 1000 + draw, given.theft_share)
        export = export.to_interval("1d") if given.daily else export
        tables.append(rows := planned(export, truth, seed=0))
        draws.append(figures(rows))
        if given.reseed and draw == 0:
            again = planned(export, truth, seed=1)
            for order in ("expected_gain", "probability"):
                draws[0][f"top 20 kept, by {order}"] = kept_in_top(rows, again, order)
    print_draws(f"{given.homes} homes, {given.days} days", draws)
    rows = pd.concat(tables).assign(is_likely=lambda rows: rows["score"] >= 0.5)
    if given.homes == "all":
        reported = figures(rows[rows["home"].isin(split.report.ids)])
        print_draws("the homes that nothing was chosen on, all draws together", [reported])
    columns = {"count": ("score", "size"), "score of 0.5 or more": ("is_likely", "mean")}
    print(rows.groupby("story").agg(**columns, stolen_kwh=("stolen_kwh", "mean")).round(2))
    bands = pd.cut(rows["score"], [0, 0.02, 0.1, 0.5, 0.9, 1], include_lowest=True)
    print(rows.groupby(bands)[["score", "is_theft"]].agg(["size", "mean"]).round(3))


if __name__ == "__main__":
    main()
