"""The ticket that ties a crew's finding to its meter and to what the plan predicted.

Spreadsheets drop leading zeros, round long numbers and turn `3-12` into a date. Each row therefore
carries a ticket, one ASCII word that they leave alone.
"""

import math
import re
from urllib.parse import parse_qsl, urlencode

import pandas as pd

from etd.field.outcomes import PREDICTED
from etd.read.cells.dates import is_date

FIELDS = ("plan", "meter_id", *PREDICTED[1:])
REQUIRED = FIELDS[: FIELDS.index("missing_kwh") + 1]
"""All that the tickets on older printed lists have."""
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def make_tickets(meters: pd.DataFrame, plan: str) -> list[str]:
    """A ticket for each row. A meter with no `chosen_by` is an unplanned visit."""
    rows = meters.assign(plan=plan, chosen_by=meters.get("chosen_by", "unplanned"))
    rows = rows[list(FIELDS)].astype({"probability": float, "missing_kwh": float})
    rows = rows.round({"probability": 4, "missing_kwh": 1})
    return [urlencode(row) for row in rows.to_dict("records")]


def _could_be_shown_as(meter_id: str, shown: str) -> bool:
    """Whether a spreadsheet may have made `shown` of the id, or else someone typed another id."""
    if shown.casefold() in ("", meter_id.casefold()) or not meter_id.isascii():
        return True
    if meter_id.isdigit() and shown.isdigit():
        return math.isclose(float(meter_id), float(shown), rel_tol=1e-14 * (len(meter_id) > 15))
    is_word = re.match(r"[a-z]|\w*[a-z]{2}", meter_id, re.IGNORECASE)
    return not is_word or is_date(shown) or is_date(f"{shown} 2000")


def read_ticket(ticket: str, shown_id: str) -> dict[str, str]:
    """The row's meter, and what the plan said of it if there is a ticket. Raises ValueError."""
    if not ticket:
        if not shown_id or _ROUNDED_ID.fullmatch(shown_id):
            raise ValueError(f"the meter id '{shown_id}' is empty or was rounded by a spreadsheet")
        return {"meter_id": shown_id}
    fields = dict(parse_qsl(ticket, keep_blank_values=True))
    if tuple(fields) not in (FIELDS, REQUIRED):
        raise ValueError("the ticket is damaged. Copy it from the plan, or empty it")
    if not _could_be_shown_as(fields["meter_id"], shown_id):
        raise ValueError(
            f"the ticket is for meter {fields['meter_id']}, not {shown_id}. "
            "For a meter that was not on the list, empty the ticket"
        )
    return {name: text for name, text in fields.items() if name == "meter_id" or text != "nan"}
