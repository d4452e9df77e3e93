"""A plan as the files of its folder."""

import json
from pathlib import Path

import pandas as pd

from etd.field import customers
from etd.field.plan import Plan
from etd.field.plan_folder import ALL_METERS, replace_plan
from etd.field.spreadsheet import spreadsheet_bytes
from etd.field.visit_list import FILE_NAME, visit_list, with_attributes
from etd.report.visit_page import PlanPages

APART_COLUMNS = ["category", "meter_id", "evidence", "probability", "missing_kwh", "start_date"]
METER_COLUMNS = ["meter_id", "standing", "probability", "expected_gain"]
DECIMALS = {"probability": 4, "expected_gain": 2}


def _route_geojson(visits: pd.DataFrame, attributes: pd.DataFrame, name: str) -> bytes:
    """A point for each stop in order, with no geometry if it has no coordinates (RFC 7946)."""
    visits = visits.sort_values("stop")
    attributes = attributes.loc[visits["meter_id"]]
    places = customers.coordinates(attributes)[["longitude", "latitude"]].to_numpy().tolist()
    addresses = attributes[customers.address_columns(attributes)].to_numpy().tolist()
    stops = visits[["crew", "stop", "visit", "meter_id"]].to_dict("records")
    features = [
        {
            "type": "Feature",
            "geometry": None if pd.isna(place[0]) else {"type": "Point", "coordinates": place},
            "properties": {
                "name": f"{stop['stop']}. {stop['meter_id']}",
                "address": ", ".join(filter(None, map(customers.as_text, address))),
                **stop,
            },
        }
        for stop, place, address in zip(stops, places, addresses, strict=True)
    ]
    collection = {"type": "FeatureCollection", "name": name, "features": features}
    return json.dumps(collection, indent=1, allow_nan=False).encode()


def _crew_files(plan: Plan, pages: PlanPages) -> dict[str, bytes]:
    files = {}
    has_map = customers.coordinates(plan.attributes).notna().any(axis=None)
    for crew in sorted(set(plan.visits.get("crew", []))):
        files[f"crew_{crew}.html"] = pages.for_crew(crew).encode()
        if has_map:
            visits = plan.visits[plan.visits["crew"] == crew]
            name = f"Visit plan {plan.summary['plan']}, crew {crew}"
            files[f"crew_{crew}.geojson"] = _route_geojson(visits, plan.attributes, name)
    return files


def write_plan(plan: Plan, folder: Path) -> None:
    """Write the list, the pages and the tables. Every file of a synthetic plan says so."""
    mark = {"data": plan.summary["data"]} if "data" in plan.summary else {}
    attributes, pages = plan.attributes.assign(**mark), PlanPages(plan)
    tables = {
        ALL_METERS: plan.meters[METER_COLUMNS].round(DECIMALS),
        "set_apart.csv": with_attributes(plan.apart[APART_COLUMNS].round(DECIMALS), attributes),
        "gain_by_visits.csv": plan.curve,
        **(plan.feeders.tables() if plan.feeders else {}),
    }
    visits = visit_list(plan.visits, attributes, plan.summary["plan"])
    files = {
        FILE_NAME: spreadsheet_bytes(visits, "utf-8-sig"),
        "index.html": pages.whole().encode(),
        **{name: spreadsheet_bytes(table.assign(**mark)) for name, table in tables.items()},
        **_crew_files(plan, pages),
    }
    replace_plan(folder, files, plan.summary)
