"""What feeder balance adds, on feeders assembled from real homes with hidden attacks.

ETD_REAL_DATA=... python -m benchmarks.field.feeders

The homes are real. The transformers are simulated, with losses and errors that etd is not told of.
"""

import numpy as np
import pandas as pd

from benchmarks.field import towns
from benchmarks.field.towns import STEADY, Region, captured, planned
from etd.field.feeders import feeder_report, raise_suspects
from etd.field.network import FeederNetwork
from etd.field.settings import PlanSettings
from etd.meters import Meters

WINDOW_DAYS = 112
FEEDERS_EACH = 2
OLD_SHARE = 0.5
ATTACK_SETS = {
    "meters slowed by a fixed factor": (STEADY,),
    "all attacks that hide energy": (STEADY, "scale", "cut_window", "random_scale", "random_mean"),
}


def _supplied(homes: Meters, rng: np.random.Generator) -> np.ndarray:
    """True load, 1% iron loss, 1.5 to 3.5% line loss at mean load, and a meter up to 1% off."""
    load = np.nansum(homes.kwh, axis=0)
    technical = 0.01 * load.mean() + rng.uniform(0.015, 0.035) * load**2 / load.mean()
    return (load + technical) * rng.uniform(0.99, 1.01) * rng.normal(1, 0.005, len(load))


def _network(homes: Meters, rng: np.random.Generator) -> FeederNetwork:
    names = np.array([f"T{number}{homes.ids[0]}" for number in range(FEEDERS_EACH)])
    feeder = rng.permutation(len(homes)) % FEEDERS_EACH
    kwh = [_supplied(homes.take(feeder == number), rng) for number in range(FEEDERS_EACH)]
    transformers = Meters.from_array(names, homes.start, homes.interval, np.array(kwh))
    return FeederNetwork(pd.Series(names[feeder], homes.ids, name="transformer"), transformers)


def draw(regions: list[Region], attacks: tuple[str, ...], seed: int) -> dict[str, float]:
    rng, parts = np.random.default_rng(seed), []
    technical_loss = PlanSettings.model_fields["technical_loss"].default
    for region in regions:
        for homes in towns.windows(region.homes, WINDOW_DAYS):
            meters, truth = towns.attacked(homes, attacks, OLD_SHARE, rng)
            network, alone = _network(homes, rng), towns.surveyed(region.model, meters)
            report = feeder_report([region.model.convert(meters)], network, technical_loss)
            both = raise_suspects(alone, report.suspects)
            truth["transformer"] = network.transformer_of.to_numpy()
            parts.append((alone, both, report.suspects, report.transformers, truth))
    alone, both, suspects, transformers, truth = map(pd.concat, zip(*parts, strict=True))
    alone, both = (table.merge(truth, on="meter_id") for table in (alone, both))
    is_named = truth["meter_id"].isin(suspects["meter_id"][suspects["probability"] >= 0.5])
    stolen = truth.groupby("transformer")["stolen_kwh"].sum()[transformers["transformer"]]
    estimated = (transformers["unexplained_kwh"] / transformers["coverage"]).set_axis(stolen.index)
    return {
        "captured: readings alone": captured(planned(alone), alone),
        "captured: with feeders": captured(planned(both), both),
        "older attacks found: readings alone": (alone["probability"] >= 0.5)[
            alone["is_old"]
        ].mean(),
        "older attacks found: with feeders": (both["probability"] >= 0.5)[both["is_old"]].mean(),
        "honest homes named by the balance": is_named[truth["attack"] == ""].mean(),
        "transformers' rank correlation": estimated.corr(stolen, method="spearman"),
        "unexplained kWh: error over stolen": (estimated - stolen).abs().sum() / stolen.sum(),
        "homes": len(truth),
        "transformers": len(transformers),
    }


def main() -> None:
    given = towns.arguments(__doc__)
    regions = towns.regions(given)
    for title, attacks in ATTACK_SETS.items():
        towns.print_draws(title, [draw(regions, attacks, seed) for seed in range(given.draws)])


if __name__ == "__main__":
    main()
