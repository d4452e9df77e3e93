"""How the visits went: against the random share, and against what was predicted."""

from math import nan
from typing import Any

import pandas as pd

from etd.evaluate.intervals import wilson_interval

GROUPS = ("gain", "probability", "random", "unplanned")
NOT_GIVEN = "not given"


def _rounded(value: float) -> float | None:
    return None if pd.isna(value) else round(float(value), 4)


def _money(visits: pd.DataFrame, predicted_kwh: pd.Series) -> dict[str, Any]:
    """Over the visits that have prices. A closed door costs as much as any other visit."""
    priced = visits.dropna(subset=["tariff", "visit_cost"])
    value = (priced["recovered_kwh"].fillna(0) * priced["tariff"]).sum(min_count=1)
    cost = priced["visit_cost"].sum(min_count=1)
    predicted_value = (predicted_kwh * priced["tariff"]).sum(min_count=1)
    return {
        "visits_without_prices": len(visits) - len(priced),
        "recovered_value": _rounded(value),
        "predicted_value": _rounded(predicted_value),
        "cost": _rounded(cost),
        "gain": _rounded(value - cost),
    }


def _figures(visits: pd.DataFrame) -> dict[str, Any]:
    """Rates are over the meters that a crew saw: a closed door is neither a hit nor a miss."""
    seen = visits[visits["outcome"] != "no access"]
    is_theft = seen["outcome"] == "theft"
    low, high = wilson_interval(is_theft.mean(), len(seen)) if len(seen) else (nan, nan)
    # A theft whose energy is not yet assessed is unknown, not zero.
    is_assessed = ~is_theft | seen["recovered_kwh"].notna()
    recovered_kwh = seen["recovered_kwh"].fillna(0)[is_assessed]
    predicted_kwh = (seen["probability"] * seen["missing_kwh"].fillna(0))[is_assessed]
    return {
        "visits": len(visits),
        "no_access": len(visits) - len(seen),
        "thefts": int(is_theft.sum()),
        "faults": int((seen["outcome"] == "fault").sum()),
        "hit_rate": _rounded(is_theft.mean()),
        "hit_rate_low": _rounded(low),
        "hit_rate_high": _rounded(high),
        "predicted_hit_rate": _rounded(seen["probability"].mean()),
        "thefts_without_kwh": int((~is_assessed).sum()),
        "kwh_per_visit": _rounded(recovered_kwh.mean()),
        "predicted_kwh_per_visit": _rounded(predicted_kwh.mean()),
        "recovered_kwh": _rounded(recovered_kwh.sum()),
        "predicted_kwh": _rounded(predicted_kwh.sum(min_count=1)),
        **_money(visits, predicted_kwh),
    }


def _by_group(visits: pd.DataFrame) -> dict[str, dict[str, Any]]:
    groups = {group: visits[visits["chosen_by"] == group] for group in GROUPS}
    return {group: _figures(rows) for group, rows in groups.items() if len(rows)}


def _split(visits: pd.DataFrame, keys: pd.Series) -> dict[str, dict[str, dict[str, Any]]]:
    return {str(key): _by_group(rows) for key, rows in visits.groupby(keys)}


def _as_first_spelt(typed: pd.Series) -> pd.Series:
    """Words that crews typed, with one spelling for those that differ only in letter case."""
    typed = typed.astype("str").replace("", NOT_GIVEN)
    return typed.groupby(typed.str.casefold()).transform("first")


def outcome_results(outcomes: pd.DataFrame) -> dict[str, Any]:
    """JSON-ready figures, each split by how the visits were chosen.

    They are given for `all` visits, and for each of the `plans`, `months`, `crews`, `patterns` that
    the detector saw, and `frauds` that crews found. `total` has every visit together.
    """
    planned = outcomes[outcomes["plan"] != ""]
    suspected = planned[(planned["kind"] != "") & (planned["chosen_by"] != "random")]
    thefts = outcomes[outcomes["outcome"] == "theft"]
    return {
        "all": _by_group(outcomes),
        "plans": _split(planned, planned["plan"]),
        "months": _split(outcomes, outcomes["date"].dt.strftime("%Y-%m")),
        "crews": _split(outcomes, _as_first_spelt(outcomes["crew"])),
        "patterns": _split(suspected, suspected["kind"]),
        "frauds": _split(thefts, _as_first_spelt(thefts["fraud_kind"])),
        "total": _figures(outcomes),
    }


def _line(title: str, figures: dict[str, Any]) -> str:
    def shown(name: str, style: str) -> str:
        return "-" if figures[name] is None else format(figures[name], style)

    interval = f"({shown('hit_rate_low', '.0%')} to {shown('hit_rate_high', '.0%')})"
    return (
        f"  {title:<11}{figures['visits']:>6,}{figures['no_access']:>11,}{figures['faults']:>8,}"
        f"{figures['thefts']:>8,}{shown('hit_rate', '.0%'):>7} {interval:<14}"
        f"{shown('predicted_hit_rate', '.0%'):>10}{shown('kwh_per_visit', ',.0f'):>11}"
        f"{shown('predicted_kwh_per_visit', ',.0f'):>11}"
    )


def results_text(results: dict[str, Any]) -> str:
    """`outcome_results` as a table for the terminal."""
    if not results["all"]:
        return "No visits are recorded yet."
    sections = {f"Plan {plan}": groups for plan, groups in results["plans"].items()}
    if list(sections.values()) != [results["all"]]:
        sections["All visits"] = results["all"]
    lines = [
        "  chosen by  visits  no access  faults  thefts   hit rate (95% CI)"
        "   predicted  kWh/visit  predicted"
    ]
    for title, groups in sections.items():
        lines += [title, *(_line(group, figures) for group, figures in groups.items())]
    if waiting := sum(figures["thefts_without_kwh"] for figures in results["all"].values()):
        lines.append(f"Thefts with no kWh yet, and so left out of kWh/visit: {waiting}.")
    return "\n".join(lines)
