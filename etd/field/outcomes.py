"""The store of what crews found.

The store is one JSON file that only grows: a correction is a new record that names the one it
corrects.
"""

import datetime
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import NonNegativeFloat, NonNegativeInt

from etd.errors import EtdError, refuse_newer
from etd.field.spreadsheet import write_spreadsheet
from etd.files import write_json
from etd.settings import Frozen

FORMAT = "etd-outcomes"
FORMAT_VERSION = 1
LOCK_SECONDS = 60


class Visit(Frozen):
    """One crew's finding, with what the plan had predicted."""

    meter_id: str
    date: datetime.date
    outcome: Literal["theft", "fault", "clean", "no access", "not visited"]
    recovered_kwh: NonNegativeFloat | None = None
    note: str = ""
    plan: str = ""
    chosen_by: Literal["gain", "random", "unplanned"] = "unplanned"
    probability: NonNegativeFloat | None = None
    missing_kwh: NonNegativeFloat | None = None
    source: str = ""
    corrects: NonNegativeInt | None = None
    """The position in the store of the record that this one replaces."""

    @property
    def finding(self) -> tuple[object, ...]:
        return self.date, self.outcome, self.recovered_kwh, self.note

    def is_same_visit(self, other: "Visit") -> bool:
        """For records of one meter: a plan sends one crew, and no meter is seen twice a day."""
        return self.date == other.date or (self.plan != "" and self.plan == other.plan)


def read_history(store: Path) -> list[Visit]:
    """Every record, oldest first. Truncated, foreign and newer files are refused."""
    try:
        content = json.loads(store.read_bytes())
        if content["format"] == FORMAT:
            refuse_newer(store, content["format_version"], FORMAT_VERSION)
            return [Visit.model_validate(record) for record in content["records"]]
    except FileNotFoundError:
        raise EtdError(f"{store}: no such store. `etd outcomes FILLED_LIST` makes one.") from None
    except (KeyError, TypeError, ValueError):
        pass
    raise EtdError(
        f"{store}: not a store of outcomes, or a damaged one. "
        "A filled list goes into a store with `etd outcomes FILLED_LIST --store FILE`."
    )


def write_history(store: Path, history: Iterable[Visit]) -> None:
    records = [visit.model_dump(mode="json", exclude_defaults=True) for visit in history]
    write_json(store, {"format": FORMAT, "format_version": FORMAT_VERSION, "records": records})


def visit_table(history: Sequence[Visit]) -> pd.DataFrame:
    """A row for each record, numbered from 0, with `is_current` false once it is corrected."""
    table = pd.DataFrame([dict(visit) for visit in history], columns=list(Visit.model_fields))
    numbers = dict.fromkeys(["recovered_kwh", "probability", "missing_kwh"], "float64")
    table = table.astype({"meter_id": "str", "date": "M8[s]", "corrects": "Int64", **numbers})
    return table.assign(is_current=~table.index.isin(table["corrects"].dropna()))


def read_outcomes(store: Path) -> pd.DataFrame:
    """The visits that were made, as they stand after corrections, by date."""
    table = visit_table(read_history(store))
    is_made = table["is_current"] & (table["outcome"] != "not visited")
    return table[is_made].sort_values("date", kind="stable")


def write_history_table(store: Path, path: Path) -> None:
    table = visit_table(read_history(store)).rename_axis("record").reset_index()
    write_spreadsheet(table, path, "utf-8-sig")


def _extend(history: list[Visit], visits: Iterable[Visit]) -> Counter[str]:
    counts = Counter({"new": 0, "corrected": 0, "unchanged": 0, "outdated": 0})
    positions = defaultdict(list)
    for position, visit in enumerate(history):
        positions[visit.meter_id].append(position)
    for visit in visits:
        own = positions[visit.meter_id]
        replaced = {history[position].corrects for position in own}
        same = [position for position in own if history[position].is_same_visit(visit)]
        known = {position for position in same if history[position].finding == visit.finding}
        current = [position for position in same if position not in replaced]
        if known:
            counts["unchanged" if known - replaced else "outdated"] += 1
            continue
        if current:
            earlier = history[current[-1]]
            kept = ["plan", "chosen_by", "probability", "missing_kwh"] if earlier.plan else []
            inherited = {name: getattr(earlier, name) for name in kept}
            visit = visit.model_copy(update={**inherited, "corrects": current[-1]})
        counts["corrected" if current else "new"] += 1
        own.append(len(history))
        history.append(visit)
    return counts


def record_visits(store: Path, visits: Iterable[Visit]) -> dict[str, int]:
    """Add all of the visits or none, and count the new, corrected, unchanged and outdated ones.

    An outdated visit is one that the store holds and has since corrected: an old list that is
    imported again undoes nothing.
    """
    store = store.resolve()  # two names of one store must share a lock
    store.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(store.with_name(f".{store.name}.lock"), timeout=LOCK_SECONDS):
            history = read_history(store) if store.exists() else []
            counts = _extend(history, visits)
            if counts["new"] or counts["corrected"] or not store.exists():
                write_history(store, history)
    except Timeout:
        raise EtdError(f"{store}: another import is still running. Try again.") from None
    return dict(counts)
