"""The back-bill's error, on simulated frauds in real homes.

ETD_REAL_DATA=... python -m benchmarks.field.back_bills

Every second home was used to choose the method. The others are billed here, one at a time, with
all the other homes of their source as the unsuspected meters.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from etd.detector.features.totals import IDLE_KWH, totals_kwh
from etd.field.back_bill import BillTerms, back_bill
from etd.meters import DAY, Meters
from etd.read.load import read_meters
from etd.simulate.frauds import FRAUDS

SOURCES = ("sgsc", "precon")
KINDS = ("full_bypass", "near_bypass", "shunt", "one_phase", "heavy_load", "magnet", "night_bypass")
THEFT_DAYS = (60, 180)
HISTORY_DAYS = 56
EARLY_DAYS = 14


def bills(homes: Meters, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """A theft every 60 days in each home that was lived in and read, before it and during it."""
    totals = totals_kwh(homes.by_day)
    is_read = np.isfinite(totals)
    starts = range(int((is_read.mean(axis=0) >= 0.5).argmax()) + 70, totals.shape[1], 60)
    for row, start, days in product(range(1, len(homes), 2), starts, THEFT_DAYS):
        before, during = slice(start - HISTORY_DAYS, start), slice(start, start + days)
        is_usable = is_read[row, before.start : during.stop].sum() > 0.9 * (HISTORY_DAYS + days)
        if not is_usable or np.nanmean(totals[row, before]) < IDLE_KWH:
            continue
        home, shown = homes.take([row]), homes.by_day[row].copy()
        shown[during] = FRAUDS[rng.choice(KINDS)](shown[during], rng)
        recorded = totals_kwh(shown[None])[0]
        stolen_kwh = np.nansum(totals[row, during] - recorded[during])
        tampered, first = replace(home, kwh=shown.reshape(1, -1)), homes.dates[start]
        others = np.delete(totals, row, axis=0)
        trials = {
            "back-bill": (tampered, others, first),
            "with no other meters": (tampered, others[:0], first),
            f"start given {EARLY_DAYS} days early": (tampered, others, first - EARLY_DAYS * DAY),
            "no theft at all": (home, others, first),
        }
        for name, (meter, pool, given) in trials.items():
            terms = BillTerms(theft_start=given.item(), theft_end=(first + days * DAY).item())
            bill = back_bill(meter, pool, terms, tariff=1)
            true_kwh = stolen_kwh if meter is tampered else 0
            yield {
                "trial": name,
                "days": days,
                "billed": bill.missing_kwh,
                "stolen": true_kwh,
                "used": np.nansum(totals[row, during]),
                "in range": bill.missing_kwh_low - 1 <= true_kwh <= bill.missing_kwh_high + 1,
                "low end too high": bill.missing_kwh_low - 1 > true_kwh,
            }


def figures(rows: pd.DataFrame) -> pd.Series:
    error = rows["billed"] - rows["stolen"]
    relative = error / rows["stolen"].where(rows["stolen"] > 0)
    return pd.Series(
        {
            "bills": len(rows),
            "median error / stolen": relative.abs().median(),
            "median bias": relative.median(),
            "over 50% too high": (relative.dropna() > 0.5).mean(),
            "all billed / all stolen": rows["billed"].sum() / (rows["stolen"].sum() or np.nan),
            "mean error / used": (error.abs().sum() / rows["used"].sum()),
            "in range": rows["in range"].mean(),
            "low end too high": rows["low end too high"].mean(),
        }
    )


def main() -> None:
    folder, rng = Path(os.environ["ETD_REAL_DATA"]), np.random.default_rng(0)
    rows = pd.DataFrame(row for name in SOURCES for row in bills(read_meters([folder / name]), rng))
    print(rows.groupby(["trial", "days"], sort=False).apply(figures).round(3).to_string())


if __name__ == "__main__":
    main()
