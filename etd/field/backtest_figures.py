"""What each list of a back-test would have found, with 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd

from etd.detector.features.attributes import as_text, holds_codes
from etd.evaluate.intervals import wilson_interval
from etd.evaluate.ranking import Ranking
from etd.field.backtest import Backtest
from etd.field.customers import is_demo_town

DRAWS = 1000
BANDS = [0, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 1]
MIN_GROUP, MAX_GROUPS = 10, 20
OTHERS, BLANK = "(all others)", "(blank)"
CAUTION = (
    "Past inspections are not a random sample: the utility chose whom to visit, and only those "
    "meters could be tested. Among all customers, hit rates may be higher or lower than these."
)


def _hit_rate(share: float, visits: int) -> dict[str, float | None]:
    figures = (share, *wilson_interval(share, visits)) if visits else (None, None, None)
    names = ("hit_rate", "hit_rate_low", "hit_rate_high")
    return {
        name: None if value is None else round(float(value), 4)
        for name, value in zip(names, figures, strict=True)
    }


def _found(rows: pd.DataFrame) -> dict[str, Any]:
    thefts = int(rows["label"].sum())
    return {
        "visits": len(rows),
        "thefts": thefts,
        **_hit_rate(thefts / max(len(rows), 1), len(rows)),
    }


def _list_figures(rows: pd.DataFrame, visits: int, rng: np.random.Generator) -> dict[str, Any]:
    """What `visits` visits to meters like these bring. Money has a bootstrap interval."""
    scale = visits / max(len(rows), 1)
    # Every list values a theft alike: at what was recovered, or else at the detector's estimate.
    kwh = rows["label"] * rows["recovered_kwh"].fillna(rows["missing_kwh"]).fillna(0)
    gains = (kwh * rows["tariff"] - rows["visit_cost"]).to_numpy(float)
    draws = [rng.choice(gains, visits).sum() for _ in range(DRAWS)]
    thefts, share = rows["label"].sum() * scale, float(rows["label"].mean())
    low, high = np.multiply(wilson_interval(share, visits), visits) if visits else (0, 0)
    sums = {
        "thefts_low": low,
        "thefts_high": high,
        "expected_thefts": rows["probability"].sum() * scale,
        "kwh": kwh.sum() * scale,
        "cost": rows["visit_cost"].sum() * scale,
        "gain": gains.sum() * scale,
        "gain_low": np.quantile(draws, 0.025),
        "gain_high": np.quantile(draws, 0.975),
    }
    return {
        "visits": visits,
        "thefts": int(thefts) if visits == len(rows) else round(float(thefts), 1),
        **_hit_rate(share, visits),
        **{name: round(float(value), 1) for name, value in sums.items()},
    }


def _calibration(scored: pd.DataFrame) -> list[dict[str, Any]]:
    bands = pd.cut(scored["probability"], BANDS, labels=False, include_lowest=True)
    return [
        {
            "from": BANDS[band],
            "to": BANDS[band + 1],
            "mean_probability": round(float(rows["probability"].mean()), 4),
            **_found(rows),
        }
        for band, rows in scored.groupby(bands)
    ]


def _groups(column: pd.Series) -> pd.Series:
    """Quartiles of a quantity, or else the commonest values. Rare values are never named."""
    values = as_text(column)
    if pd.api.types.is_numeric_dtype(column) and not holds_codes(column):
        quartile = pd.qcut(column, 4, labels=False, duplicates="drop")
        low, high = (column.groupby(quartile).transform(end) for end in ("min", "max"))
        values = (low.map("{:g} to ".format) + high.map("{:g}".format)).where(low.notna(), "")
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    is_named = values.isin(counts.index[counts >= MIN_GROUP][:MAX_GROUPS])
    return values.replace("", BLANK).where(is_named, OTHERS)


def _by_attribute(test: Backtest) -> dict[str, list[dict[str, Any]]]:
    columns = {"month of inspection": test.inspected["date"].dt.strftime("%Y-%m")}
    tables = {}
    for name, column in (columns | dict(test.attributes.items())).items():
        groups = test.inspected.groupby(_groups(column))
        if len(groups) > 1:
            tables[str(name)] = [
                {
                    "value": value,
                    "inspected": _found(rows),
                    "plan": _found(rows[rows.index.isin(test.lists["plan"])]),
                }
                for value, rows in sorted(groups, key=lambda group: group[0] == OTHERS)
            ]
    return tables


def backtest_figures(test: Backtest) -> dict[str, Any]:
    """What backtest.json holds. It names no meter."""
    inspected, rng = test.inspected, np.random.default_rng(test.settings.seed)
    lists = {
        name: _list_figures(inspected.loc[ids], len(ids), rng) for name, ids in test.lists.items()
    }
    lists["random"] = _list_figures(inspected, min(test.settings.visits, len(inspected)), rng)
    ranking = Ranking.of(*(inspected[name].to_numpy(float) for name in ("label", "probability")))
    has_both, thefts = ranking.has_both_classes, inspected[inspected["label"] == 1]
    return {
        "backtest_from": str(test.start),
        "caution": CAUTION,
        "is_synthetic": is_demo_town(test.attributes),
        "lists": lists,
        "utility_list": "own list" if test.has_own_list else "first inspections",
        "inspected": {
            **_found(inspected),
            "last_date": f"{inspected['date'].max():%Y-%m-%d}",
            "too_little_data": int((~inspected["is_scored"]).sum()),
            "thefts_with_recovered_kwh": int(thefts["recovered_kwh"].notna().sum()),
            "roc_auc": round(ranking.roc_auc(), 4) if has_both else None,
            "pr_auc": round(ranking.pr_auc(), 4) if has_both else None,
        },
        "training": test.model.data | {"has_label_model": test.model.labelled is not None},
        "calibration": _calibration(inspected[inspected["is_scored"]]),
        "by_attribute": _by_attribute(test),
        "settings": test.settings.model_dump(),
    }
