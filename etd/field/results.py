"""How the visits went: against the random share, and against what was predicted."""

from math import nan
from typing import Any

import pandas as pd

from etd.evaluate.intervals import wilson_interval

GROUPS = ("gain", "random", "unplanned")


def _rounded(value: float) -> float | None:
    return None if pd.isna(value) else round(float(value), 4)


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
    }


def _by_group(visits: pd.DataFrame) -> dict[str, dict[str, Any]]:
    groups = {group: visits[visits["chosen_by"] == group] for group in GROUPS}
    return {group: _figures(rows) for group, rows in groups.items() if len(rows)}


def outcome_results(outcomes: pd.DataFrame) -> dict[str, Any]:
    """JSON-ready figures by how the visits were chosen: over `all`, and for each of the `plans`."""
    planned = outcomes[outcomes["plan"] != ""]
    return {
        "all": _by_group(outcomes),
        "plans": {plan: _by_group(visits) for plan, visits in planned.groupby("plan")},
    }


def _line(title: str, figures: dict[str, Any]) -> str:
    def shown(name: str, style: str) -> str:
        return "-" if figures[name] is None else format(figures[name], style)

    interval = f"({shown('hit_rate_low', '.0%')} to {shown('hit_rate_high', '.0%')})"
    return (
        f"  {title:<10}{figures['visits']:>7,}{figures['no_access']:>11,}{figures['faults']:>8,}"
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
