"""The visit list: written for crews, and read back once they have filled it in."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from etd.errors import EtdError
from etd.field.meter_ids import KnownMeters
from etd.field.outcomes import Visit
from etd.field.spreadsheet import meter_column, unescape
from etd.field.tickets import make_tickets, read_ticket
from etd.read.cells import codes, names
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.tables import parse_dates, parse_numbers, read_table

FILE_NAME = "visits.csv"
HEADERS_TO_FILL = {
    "outcome": ("outcome", "result", "finding"),
    "visit_date": ("visit date", "date", "visited on", "inspection date", "inspected on"),
    "recovered_kwh": ("recovered kwh", "kwh recovered", "recovered", "kwh"),
    "note": ("note", "notes", "comment", "comments"),
    "fraud_kind": ("fraud kind", "kind of fraud", "fraud type"),
}
HEADERS = HEADERS_TO_FILL | {"crew": ("crew", "team", "inspector"), "ticket": ("ticket",)}
PREDICTIONS = [
    *("chosen_by", "probability", "missing_kwh", "missing_kwh_low", "missing_kwh_high"),
    *("expected_gain", "start_date", "kind", "reasons"),
]


def with_attributes(rows: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """Add each row's attributes. One with the name of a column of ours gets a prefix."""
    taken = {*map(names.words, rows), *(name for each in HEADERS.values() for name in each)}
    attributes = attributes.rename(
        columns=lambda name: f"attribute_{name}" if names.words(name) in taken else name
    )
    return rows.join(attributes, on="meter_id")


def visit_list(visits: pd.DataFrame, attributes: pd.DataFrame, plan: str) -> pd.DataFrame:
    """The list, with empty columns for the crews. `attributes` is indexed by meter id."""
    rows = visits.assign(**dict.fromkeys(HEADERS_TO_FILL, ""))
    rows = rows.round({"probability": 4, "expected_gain": 2})
    rows = rows.filter(["visit", "meter_id", *HEADERS_TO_FILL, "crew", "stop", *PREDICTIONS])
    return with_attributes(rows, attributes).assign(ticket=make_tickets(visits, plan))


def is_blank_list(path: Path) -> bool:
    """A list that was filled in where it lies may be the only copy of a week's work."""
    with suppress(EtdError):
        table = read_table(path)
        return "ticket" in table and bool((table.filter(HEADERS_TO_FILL) == "").all(axis=None))
    return False


def _column(table: pd.DataFrame, headers: tuple[str, ...]) -> pd.Series:
    by_words = {names.words(name): name for name in table}
    found = [by_words[header] for header in headers if header in by_words]
    return table[found[0]] if found else pd.Series("", table.index, name=headers[0], dtype="str")


@contextmanager
def _naming_line(path: Path, line: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise EtdError(f"{path}, line {line}: {error}. Nothing was recorded.") from None


def _read_tickets(
    table: pd.DataFrame, is_wanted: pd.Series, path: Path, known: KnownMeters | None
) -> dict[object, dict[str, str]]:
    """By line, each wanted row's meter and prediction. Ids that have no ticket are checked."""
    tickets, shown = _column(table, HEADERS["ticket"]), table[meter_column(table, path)]
    planned = {}
    for line in table.index[is_wanted]:
        with _naming_line(path, line):
            planned[line] = read_ticket(tickets[line], unescape(shown[line]))
    typed = {line: fields["meter_id"] for line, fields in planned.items() if not tickets[line]}
    if typed and known and (known.tables or (tickets != "").any()):
        matches = known.match(typed.values(), also=shown[tickets != ""].map(unescape))
        for line, name in typed.items():
            with _naming_line(path, line):
                if len(matches[name]) != 1:
                    raise ValueError(
                        f"no plan or export knows the meter '{name}'. Correct the id or, if it "
                        "is right, give a table that has it with --known-meters"
                    )
            planned[line]["meter_id"] = matches[name][0]
    return planned


def listed_meters(path: Path, options: ReadOptions, known: KnownMeters) -> list[str]:
    """The meters on a list, which a supervisor may have shortened or added to."""
    table = read_table(path, options.encoding)
    is_visit = table[meter_column(table, path)] + _column(table, HEADERS["ticket"]) != ""
    return [fields["meter_id"] for fields in _read_tickets(table, is_visit, path, known).values()]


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


def _outcome(cell: str, own_codes: Sequence[str]) -> str:
    """Our word for a crew's. One that is unknown stays as it is, to be refused by its line."""
    name = codes.name_of(cell, codes.OUTCOMES, own_codes)
    return name.replace("_", " ") if name else cell


def _visit(row: Mapping, planned: dict[str, str], source: str) -> Visit:
    if not row["outcome"]:
        raise ValueError("a date or kWh is filled in, but no outcome")
    if pd.isna(row["date"]) or row["date"].date() > _latest_date():
        raise ValueError("the visit's date is missing or in the future")
    found = {
        "date": row["date"].date(),
        "outcome": row["outcome"],
        "recovered_kwh": None if np.isnan(row["kwh"]) else row["kwh"],
        **{name: unescape(row[name]) for name in ("note", "crew", "fraud_kind")},
    }
    try:
        return Visit.model_validate(planned | found | {"source": source})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Input ")
        if first["loc"] == ("outcome",):
            cause += f", or be mapped with --code '{first['input']}=theft' or the like"
        raise ValueError(f"{first['loc'][0]} '{first['input']}' {cause}") from None


def read_filled_list(
    path: Path, options: ReadOptions = DEFAULTS, known: KnownMeters | None = None
) -> list[Visit]:
    """The filled rows, by date. One bad row refuses the whole file, naming its line."""
    table = read_table(path, options.encoding)
    if not set(map(names.words, table)) & set(HEADERS["outcome"]):
        raise EtdError(f"{path}: has no `outcome` column. Fill in the plan's {FILE_NAME}.")
    cells = {name: _column(table, headers) for name, headers in HEADERS.items()}
    outcome, date, kwh = cells["outcome"], cells["visit_date"], cells["recovered_kwh"]
    rows = pd.DataFrame(cells).assign(outcome=[_outcome(cell, options.code) for cell in outcome])
    # "Not visited" is recorded where it can be placed: it takes back a result on the wrong row.
    is_unmade = rows["outcome"] == "not visited"
    is_filled = (date + rows["ticket"] != "").where(is_unmade, outcome + date + kwh != "")
    planned, rows = _read_tickets(table, is_filled, path, known), rows[is_filled]
    if rows.empty:
        return []
    planned_on = rows["ticket"].str.extract(r"^plan=(\d{4}-\d\d-\d\d)")[0]
    planned_on = pd.to_datetime(planned_on, errors="coerce").to_numpy("M8[D]")
    dates = _visit_dates(date[is_filled], planned_on, path, options.date_order)
    rows["date"] = np.where(np.isnat(dates) & is_unmade[is_filled], planned_on, dates)
    rows["kwh"] = parse_numbers(kwh[is_filled], path, options.decimal)
    visits: dict[tuple[datetime.date, str], Visit] = {}
    for line, row in rows.to_dict("index").items():
        with _naming_line(path, line):
            visit = _visit(row, planned[line], path.name)
            if visits.setdefault((visit.date, visit.meter_id), visit).finding != visit.finding:
                raise ValueError(f"meter {visit.meter_id} has another result for the same day")
    return [visits[key] for key in sorted(visits)]
