"""How much of the stolen energy 20 visits capture, on real homes with one in five attacked.

ETD_REAL_DATA=... python -m benchmarks.field.visits
"""

import numpy as np
import pandas as pd

from benchmarks.field import towns
from benchmarks.field.towns import VISITS, Region, captured, planned
from etd.detector.features.totals import totals_kwh
from etd.meters import Meters
from etd.simulate.attacks import SIX_ATTACKS
from etd.windows import mean, ratio

TRIALS = {
    "16 weeks, six attacks": (112, SIX_ATTACKS),
    "16 weeks, slowed by a fixed factor": (112, (towns.STEADY,)),
}


def _drops(meters: Meters) -> dict[str, np.ndarray]:
    """The rule that needs no model: the last 28 days against the first half of the record."""
    totals = totals_kwh(meters.by_day)
    before, lately = mean(totals[:, : totals.shape[1] // 2]), mean(totals[:, -28:])
    return {"drop_share": 1 - ratio(lately, before), "drop_kwh": before - lately}


def draw_town(
    regions: list[Region], days: int, attacks: tuple[str, ...], seed: int
) -> pd.DataFrame:
    """Every stretch of every home, each scored beside the homes of its own source and dates."""
    rng, parts = np.random.default_rng([seed, days]), []
    for region in regions:
        for homes in towns.windows(region.homes, days):
            meters, truth = towns.attacked(homes, attacks, 0, rng)
            scores = towns.surveyed(region.model, meters).assign(**_drops(meters))
            parts.append(scores.merge(truth, on="meter_id"))
    # Shuffled, so that no tie is broken by source or id.
    return pd.concat(parts, ignore_index=True).sample(frac=1, random_state=rng)


def figures(town: pd.DataFrame, seed: int) -> dict[str, float]:
    visits, is_attacked = planned(town), town["attack"] != ""
    hits = visits[visits["stolen_kwh"] > 1]
    lists = {
        "plan": visits,
        "plan, 10% random": planned(town, 0.1, seed),
        "plan, told each attack's kWh": planned(
            town.assign(missing_kwh=town["stolen_kwh"].where(is_attacked, town["missing_kwh"]))
        ),
        "probability alone": town.nlargest(VISITS, "probability"),
        "largest % drop": town.nlargest(VISITS, "drop_share"),
        "largest kWh drop": town.nlargest(VISITS, "drop_kwh"),
        "random": town.head(VISITS),
    }
    return {f"captured: {name}": captured(rows, town) for name, rows in lists.items()} | {
        "plan's visits to honest homes": (visits["attack"] == "").sum(),
        "estimated over stolen kWh (median)": (hits["missing_kwh"] / hits["stolen_kwh"]).median(),
        "stolen kWh inside the range": hits["stolen_kwh"]
        .between(hits["missing_kwh_low"], hits["missing_kwh_high"])
        .mean(),
    }


def main() -> None:
    given = towns.arguments(__doc__)
    regions = towns.regions(given)
    for name, (days, attacks) in TRIALS.items():
        drawn = [draw_town(regions, days, attacks, seed) for seed in range(given.draws)]
        attacked = (drawn[0]["attack"] != "").sum()
        title = f"{len(drawn[0])} stretches of {name}, {attacked} attacked, {given.draws} draws"
        towns.print_draws(title, [figures(town, seed) for seed, town in enumerate(drawn)])


if __name__ == "__main__":
    main()
