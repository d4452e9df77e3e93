"""From a model and readings to a week's visits."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etd.detector.batch import MeterChunks, Population, score_chunks
from etd.detector.features.panel import reading_ends
from etd.detector.features.totals import totals_kwh
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.cases import Case, collect_cases
from etd.field.choose import choose_visits, gain_by_visits, with_gain
from etd.field.feeders import ESTIMATES, FeederReport, feeder_report, raise_suspects
from etd.field.network import FeederNetwork
from etd.field.settings import PlanSettings
from etd.field.triage import CATEGORIES, set_apart, with_silent_apart

RECENT = "inspected lately"
APART_COLUMNS = ["category", "meter_id", "evidence", "probability", "missing_kwh", "start_date"]


@dataclass(frozen=True)
class Plan:
    visits: pd.DataFrame
    attributes: pd.DataFrame
    """A row for each visit, as are `cases`."""
    cases: list[Case]
    apart: pd.DataFrame
    curve: pd.DataFrame
    feeders: FeederReport | None
    is_monthly: bool
    summary: dict[str, Any]
    """JSON-ready, and the same whenever the inputs are."""


@dataclass(frozen=True)
class Survey:
    """A row for every meter, without its readings."""

    meters: pd.DataFrame
    first_day: np.datetime64
    last_day: np.datetime64
    is_monthly: bool
    readings_sha256: str


def survey(model: Lookout, source: MeterChunks, population: Population) -> Survey:
    tables, id_hash, kwh_hash = [], hashlib.sha256(), hashlib.sha256()
    for chunk, scores in score_chunks(model, source, population=population):
        scores = scores.set_index("meter_id").loc[chunk.ids].rename_axis("meter_id").reset_index()
        last_read = chunk.dates[reading_ends(totals_kwh(chunk.by_day)) - 1]
        table = scores.join(set_apart(chunk, scores))
        table = table.assign(last_read=last_read, inspected_on=chunk.inspected_on)
        tables.append(table.drop(columns=["rank", "status"]))
        id_hash.update("".join(f"{name}\n" for name in chunk.ids).encode())
        kwh_hash.update(np.ascontiguousarray(chunk.kwh).data)
    if not tables:
        raise EtdError("There are no readings to plan from.")
    kwh_hash.update(id_hash.digest() + str(chunk.start).encode())
    meters = pd.concat(tables, ignore_index=True).rename(columns={"score": "probability"})
    meters = with_silent_apart(meters, chunk.is_monthly)
    end = (chunk.start + chunk.kwh.shape[1] * chunk.interval).astype("M8[D]")
    last_day = end - np.timedelta64(1, "D")
    return Survey(meters, chunk.dates[0], last_day, chunk.is_monthly, kwh_hash.hexdigest())


def after_inspections(
    meters: pd.DataFrame, outcomes: pd.DataFrame | None, last_day: np.datetime64, rest_days: int
) -> pd.DataFrame:
    """Leave out meters inspected lately, or found clean since their readings changed.

    Energy from before a meter's last inspection was settled then, so it is no longer a gain.
    A crew that got no access inspected nothing.
    """
    since = last_day - np.timedelta64(rest_days, "D")
    is_left_out, estimates = meters["inspected_on"] > since, meters[ESTIMATES]
    if outcomes is not None:
        seen = outcomes[outcomes["outcome"] != "no access"].drop_duplicates("meter_id", keep="last")
        seen = seen.set_index("meter_id").reindex(meters["meter_id"]).set_axis(meters.index)
        is_cleared = (seen["outcome"] == "clean") & (seen["date"] >= meters["start_date"])
        is_left_out |= (seen["date"] > since) | is_cleared
        unsettled = (last_day - seen["date"]) / (last_day - meters["start_date"])
        estimates = estimates.mul(unsettled.clip(0, 1).fillna(1), axis=0).round(1)
    return meters.assign(category=meters["category"].mask(is_left_out, RECENT), **estimates)


def _totals(visits: pd.DataFrame, settings: PlanSettings) -> dict[str, float]:
    return {
        "visits": len(visits),
        "random_visits": int((visits["chosen_by"] == "random").sum()),
        "expected_thefts": round(float(visits["probability"].sum()), 2),
        "expected_kwh": round(float(visits["expected_kwh"].sum()), 1),
        "cost": round(len(visits) * settings.visit_cost, 2),
        "expected_gain": round(float(visits["expected_gain"].sum()), 2),
    }


def _name(found: Survey, visits: pd.DataFrame) -> str:
    """The last day of readings, and a digest that differs for any other list."""
    content = visits[["meter_id", "chosen_by", "probability"]].round(4).to_csv()
    digest = hashlib.sha256((found.readings_sha256 + content).encode()).hexdigest()
    return f"{found.last_day}-{digest[:6]}"


def make_plan(
    model: Lookout,
    source: MeterChunks,
    settings: PlanSettings,
    outcomes: pd.DataFrame | None = None,
    network: FeederNetwork | None = None,
) -> Plan:
    """Memory holds a chunk of readings, a row for each meter, and the chosen meters' readings."""
    feeders = feeder_report(source.chunks(), network, settings.technical_loss) if network else None
    population = Population(source, model.convert)
    found = survey(model, source, population)
    meters = found.meters
    if network and feeders:
        # The transformers' own file may lie among the exports.
        is_transformer = meters["meter_id"].isin(network.transformers.ids)
        is_transformer &= ~meters["meter_id"].isin(network.transformer_of.index)
        meters = raise_suspects(meters[~is_transformer], feeders.suspects)
    meters = after_inspections(meters, outcomes, found.last_day, settings.revisit_days)
    meters = with_gain(meters, settings)
    candidates, categories = meters[meters["category"] == ""], meters["category"].value_counts()
    visits = choose_visits(candidates, settings, found.last_day)
    cases, attributes = collect_cases(model, population, meters, visits, settings.seed)
    if network:
        attributes["transformer"] = network.transformer_of.reindex(visits["meter_id"]).to_numpy()
    paying = candidates["expected_gain"][candidates["expected_gain"] > 0]
    summary = {
        "plan": _name(found, visits),
        **_totals(visits, settings),
        "paying_visits": len(paying),
        "gain_of_paying_visits": round(float(paying.sum()), 2),
        "meters": len(meters),
        "inspected_lately": int(categories.get(RECENT, 0)),
        "set_apart": {name: int(categories.get(name, 0)) for name in CATEGORIES},
        "outcomes_of_unknown_meters": (
            0 if outcomes is None else int((~outcomes["meter_id"].isin(meters["meter_id"])).sum())
        ),
        "first_reading": str(found.first_day),
        "last_reading": str(found.last_day),
        "assumed_prevalence": round(float(model.prevalence), 4),
        "settings": settings.model_dump(),
        "readings_sha256": found.readings_sha256,
    }
    apart = pd.concat([meters[meters["category"] == name] for name in CATEGORIES])[APART_COLUMNS]
    curve = gain_by_visits(candidates, settings)
    return Plan(visits, attributes, cases, apart, curve, feeders, found.is_monthly, summary)
