"""The visit list: written for crews, and read back once they have filled it in.

Spreadsheets drop leading zeros, round long numbers and turn `3-12` into a date. Each row therefore
carries a ticket, one ASCII word that they leave alone, with the meter's id and the prediction.
"""

import datetime
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pandas as pd
from pydantic import ValidationError

from etd.errors import EtdError
from etd.field.outcomes import Visit
from etd.field.spreadsheet import meter_column, unescape, write_spreadsheet
from etd.read.cells import names
from etd.read.cells.dates import is_date
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.tables import parse_dates, parse_numbers, read_table

FILE_NAME = "visits.csv"
HEADERS_TO_FILL = {
    "outcome": ("outcome", "result", "finding"),
    "visit_date": ("visit date", "date", "visited on", "inspection date", "inspected on"),
    "recovered_kwh": ("recovered kwh", "kwh recovered", "recovered", "kwh"),
    "note": ("note", "notes", "comment", "comments"),
}
PREDICTIONS = [
    *("chosen_by", "probability", "missing_kwh", "missing_kwh_low", "missing_kwh_high"),
    *("expected_gain", "start_date", "kind", "reasons"),
]
ON_TICKET = ("plan", "meter_id", "chosen_by", "probability", "missing_kwh")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def write_visit_list(visits: pd.DataFrame, attributes: pd.DataFrame, plan: str, path: Path) -> None:
    rows = visits.assign(plan=plan, **dict.fromkeys(HEADERS_TO_FILL, ""))
    rows = rows.round({"probability": 4, "expected_gain": 2})
    tickets = [urlencode(row) for row in rows[list(ON_TICKET)].to_dict("records")]
    rows = rows[["visit", "meter_id", *HEADERS_TO_FILL, *PREDICTIONS]]
    taken = {*map(names.words, rows), *sum(HEADERS_TO_FILL.values(), ()), "ticket"}
    attributes = attributes.rename(
        columns=lambda name: f"attribute_{name}" if names.words(name) in taken else name
    )
    write_spreadsheet(rows.join(attributes).assign(ticket=tickets), path, "utf-8-sig")


def refuse_to_overwrite_findings(path: Path) -> None:
    """A list that was filled in where it lies may be the only copy of a week's work."""
    if not path.exists():
        return
    with suppress(EtdError, KeyError):
        if (read_table(path)[list(HEADERS_TO_FILL)] == "").all(axis=None):
            return
    raise EtdError(f"{path}: has been filled in or edited. Write the new plan to another folder.")


def _column(table: pd.DataFrame, headers: tuple[str, ...]) -> pd.Series:
    by_words = {names.words(name): name for name in table}
    found = [by_words[header] for header in headers if header in by_words]
    return table[found[0]] if found else pd.Series("", table.index, name=headers[0], dtype="str")


def _could_be_shown_as(meter_id: str, shown: str) -> bool:
    """Whether a spreadsheet may have made `shown` of the id, or else someone typed another id."""
    if shown.casefold() in ("", meter_id.casefold()) or not meter_id.isascii():
        return True
    if meter_id.isdigit() and shown.isdigit():
        return math.isclose(float(meter_id), float(shown), rel_tol=1e-14 * (len(meter_id) > 15))
    is_word = re.match(r"[a-z]|\w*[a-z]{2}", meter_id, re.IGNORECASE)
    return not is_word or is_date(shown) or is_date(f"{shown} 2000")


def _planned(ticket: str, shown_id: str) -> dict[str, str]:
    """The meter, and what the plan said of it if the row has a ticket."""
    if not ticket:
        if not shown_id or _ROUNDED_ID.fullmatch(shown_id):
            raise ValueError(f"the meter id '{shown_id}' is empty or was rounded by a spreadsheet")
        return {"meter_id": shown_id}
    fields = dict(parse_qsl(ticket))
    if tuple(fields) != ON_TICKET:
        raise ValueError("the ticket is damaged. Copy it from the plan, or empty it")
    if not _could_be_shown_as(fields["meter_id"], shown_id):
        raise ValueError(
            f"the ticket is for meter {fields['meter_id']}, not {shown_id}. "
            "For a meter that was not on the list, empty the ticket"
        )
    return {name: text for name, text in fields.items() if name == "meter_id" or text != "nan"}


def _visit_dates(
    cells: pd.Series, planned: np.ndarray, path: Path, order: str | None
) -> np.ndarray:
    """A week's dates seldom tell day from month, but visits lie between the plan and today."""
    try:
        return parse_dates(cells, path, order)
    except EtdError:
        possible = []
        for guess in () if order else ("dmy", "mdy"):
            with suppress(EtdError):
                dates = parse_dates(cells, path, guess)
                if not ((dates < planned) | (dates > np.datetime64(_latest_date()))).any():
                    possible.append(dates)
        if len(possible) != 1:
            raise
        return possible[0]


def _latest_date() -> datetime.date:
    """Tomorrow, as the crews may be in a time zone ahead."""
    return datetime.date.today() + datetime.timedelta(days=1)


def _visit(row: Mapping, source: str) -> Visit:
    outcome = names.words(row["outcome"])
    if not outcome:
        raise ValueError("a date or kWh is filled in, but no outcome")
    if pd.isna(row["date"]) or row["date"].date() > _latest_date():
        raise ValueError("the visit's date is missing or in the future")
    try:
        return Visit.model_validate(
            _planned(row["ticket"], unescape(row["meter_id"]))
            | {"date": row["date"].date(), "outcome": outcome, "source": source}
            | {"recovered_kwh": None if np.isnan(row["kwh"]) else row["kwh"], "note": row["note"]}
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Input ")
        raise ValueError(f"{first['loc'][0]} '{first['input']}' {cause}") from None


def read_filled_list(path: Path, options: ReadOptions = DEFAULTS) -> list[Visit]:
    """The filled rows, by date. One bad row refuses the whole file, naming its line."""
    table = read_table(path, options.encoding)
    if not set(map(names.words, table)) & set(HEADERS_TO_FILL["outcome"]):
        raise EtdError(f"{path}: has no `outcome` column. Fill in the plan's {FILE_NAME}.")
    outcome, date, kwh, note = (_column(table, headers) for headers in HEADERS_TO_FILL.values())
    rows = pd.DataFrame({"outcome": outcome, "note": note, "ticket": _column(table, ("ticket",))})
    # "Not visited" is recorded where it can be placed: it takes back a result on the wrong row.
    is_unmade = outcome.map(names.words) == "not visited"
    is_filled = (date + rows["ticket"] != "").where(is_unmade, outcome + date + kwh != "")
    rows = rows.assign(meter_id=table[meter_column(table, path)])[is_filled]
    if rows.empty:
        return []
    planned = rows["ticket"].str.extract(r"^plan=(\d{4}-\d\d-\d\d)")[0]
    planned = pd.to_datetime(planned, errors="coerce").to_numpy("M8[D]")
    dates = _visit_dates(date[is_filled], planned, path, options.date_order)
    rows["date"] = np.where(np.isnat(dates) & is_unmade[is_filled], planned, dates)
    rows["kwh"] = parse_numbers(kwh[is_filled], path, options.decimal)
    visits: dict[tuple[datetime.date, str], Visit] = {}
    for line, row in rows.to_dict("index").items():
        try:
            visit = _visit(row, path.name)
            if visits.setdefault((visit.date, visit.meter_id), visit).finding != visit.finding:
                raise ValueError(f"meter {visit.meter_id} has another result for the same day")
        except ValueError as error:
            raise EtdError(f"{path}, line {line}: {error}. Nothing was imported.") from None
    return [visits[key] for key in sorted(visits)]
