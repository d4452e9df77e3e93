"""A week's plan: the shortlist, with its case sheets, its crews and its totals."""

import hashlib
from dataclasses import dataclass
from typing import Any

import pandas as pd

from etd.detector.batch import MeterChunks
from etd.detector.lookout import Lookout
from etd.field import standing
from etd.field.background import NO_BACKGROUND, Background, InputFiles
from etd.field.cases import Case, collect_readings, make_cases
from etd.field.choose import gain_by_visits, likely_enough
from etd.field.crews import assign_crews
from etd.field.customers import is_demo_town
from etd.field.feeders import FeederReport
from etd.field.outcomes import SYNTHETIC
from etd.field.settings import PlanSettings
from etd.field.shortlist import Shortlist, shortlist
from etd.field.triage import CATEGORIES, DEAD, FAULT
from etd.files import sha256
from etd.meters import is_among

MAX_REPAIR_SHEETS = 5000


@dataclass(frozen=True)
class Plan:
    meters: pd.DataFrame
    """A row for every meter, best first."""
    visits: pd.DataFrame
    apart: pd.DataFrame
    """The meters with a likelier cause than theft that got no visit, by category."""
    repairs: pd.DataFrame
    """Those of them that need a technician, the largest loss first."""
    attributes: pd.DataFrame
    """Indexed by meter id, for the visits and the meters set apart."""
    cases: dict[str, Case]
    """By meter id, for the visits and the repairs."""
    curve: pd.DataFrame
    feeders: FeederReport | None
    summary: dict[str, Any]
    """JSON-ready, and the same whenever the inputs are."""


def described_attributes(chosen: Shortlist, ids: list[str], background: Background) -> pd.DataFrame:
    """These meters' attributes, and their transformers where there is a feeder map."""
    attributes = chosen.survey.attributes[is_among(chosen.survey.attributes.index, ids)]
    if not background.network:
        return attributes
    return attributes.assign(
        transformer=background.network.transformer_of.reindex(attributes.index)
    )


def describe_readings(model: Lookout, chosen: Shortlist, is_synthetic: bool) -> dict[str, Any]:
    """What every page says of the data behind it."""
    return {
        "meters": len(chosen.meters),
        "first_reading": str(chosen.survey.dates[0]),
        "last_reading": str(chosen.survey.last_day),
        "is_monthly": chosen.survey.is_monthly,
        "cautions": model.cautions(chosen.population.peers),
        "readings_sha256": chosen.survey.readings_sha256,
        **({"data": SYNTHETIC} if is_synthetic else {}),
    }


def _name(chosen: Shortlist, is_synthetic: bool) -> str:
    """The last day of readings, and a digest that differs for any other list."""
    content = chosen.visits[["meter_id", "chosen_by", "probability"]].round(4).to_csv()
    digest = hashlib.sha256((chosen.survey.readings_sha256 + content).encode()).hexdigest()
    name = f"{chosen.survey.last_day}-{digest[:6]}"
    return f"{name}-{SYNTHETIC}" if is_synthetic else name


def _totals(chosen: Shortlist, settings: PlanSettings) -> dict[str, float]:
    visits, gains = chosen.visits, likely_enough(chosen.candidates, settings)["expected_gain"]
    is_random = visits["chosen_by"] == "random"
    return {
        "visits": len(visits),
        "random_visits": int(is_random.sum()),
        "expected_thefts": round(float(visits["probability"].sum()), 2),
        "expected_kwh": round(float(visits["expected_kwh"].sum()), 1),
        "cost": round(float(visits["visit_cost"].sum()), 2),
        "expected_gain": round(float(visits["expected_gain"].sum()), 2),
        "gain_of_random_visits": round(float(visits["expected_gain"][is_random].sum()), 2),
        "paying_visits": int((gains > 0).sum()),
        "gain_of_paying_visits": round(float(gains[gains > 0].sum()), 2),
        "least_probability": round(chosen.least_probability, 4),
    }


def _left_out(chosen: Shortlist, apart: pd.DataFrame, background: Background) -> dict[str, Any]:
    standings, outcomes = chosen.meters["standing"], background.outcomes
    scored = chosen.meters["meter_id"]
    unknown = 0 if outcomes is None else (~is_among(outcomes["meter_id"], scored)).sum()
    return {
        "inspected_lately": int(standings.isin([standing.RESTING, standing.CLEARED]).sum()),
        "pending": int((standings == standing.PENDING).sum()),
        "left_out": int((standings == standing.LEFT_OUT).sum()),
        "unknown_to_leave_out": chosen.unknown_to_leave_out,
        "set_apart": {name: int((apart["category"] == name).sum()) for name in CATEGORIES},
        "outcomes_of_unknown_meters": int(unknown),
    }


def make_plan(
    model: Lookout,
    source: MeterChunks,
    settings: PlanSettings,
    background: Background = NO_BACKGROUND,
    is_synthetic: bool = False,
) -> Plan:
    """Memory holds a chunk of readings, a row for each meter, and the chosen meters' readings."""
    chosen = shortlist(model, source, settings, background)
    meters, visits = chosen.meters, chosen.visits
    unvisited = meters[meters["standing"].isin(standing.PASSED_OVER)]
    apart = pd.concat([unvisited[unvisited["category"] == name] for name in CATEGORIES])
    repairs = apart[apart["category"].isin([DEAD, FAULT])]
    repairs = repairs.sort_values("missing_kwh", ascending=False, kind="stable")[:MAX_REPAIR_SHEETS]
    with_sheets = [*visits["meter_id"], *repairs["meter_id"]]
    readings = collect_readings(chosen.population, meters, with_sheets, settings.seed)
    attributes = described_attributes(chosen, [*with_sheets, *apart["meter_id"]], background)
    is_synthetic = is_synthetic or is_demo_town(attributes)
    summary = {
        "plan": _name(chosen, is_synthetic),
        **_totals(chosen, settings),
        **_left_out(chosen, apart, background),
        **describe_readings(model, chosen, is_synthetic),
        "assumed_prevalence": round(float(model.prevalence), 4),
        "settings": settings.model_dump(),
    }
    if settings.crews:
        places = attributes.loc[visits["meter_id"]]
        stops, summary["crews_by"] = assign_crews(places, settings.crews, settings.area_column)
        visits = visits.join(stops)
    return Plan(
        meters=meters,
        visits=visits,
        apart=apart,
        repairs=repairs,
        attributes=attributes,
        cases=make_cases(model, chosen.population, readings, meters),
        curve=gain_by_visits(chosen.candidates, settings),
        feeders=chosen.feeders,
        summary=summary,
    )


def plan_files(files: InputFiles, settings: PlanSettings, is_synthetic: bool = False) -> Plan:
    """`make_plan` from files. The command and the pipeline both call this."""
    with files.open() as (model, source, background):
        plan = make_plan(model, source, settings, background, is_synthetic)
    plan.summary["model_sha256"] = sha256(files.model)
    return plan
