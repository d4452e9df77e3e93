"""The store of what crews found, and the labels that follow from it.

The store is one JSON file that only grows: a correction is a new record that names the one it
corrects.
"""

import datetime
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from pydantic import NonNegativeFloat, NonNegativeInt

from etd.errors import EtdError
from etd.field.spreadsheet import write_spreadsheet
from etd.files import write_json
from etd.meters import Meters
from etd.settings import Frozen

FORMAT = "etd-outcomes"
FORMAT_VERSION = 1
LOCK_SECONDS = 60
# A faulty meter is no theft, but its readings are no example of honest use either.
LABEL_OF_OUTCOME = {"theft": 1.0, "clean": 0.0}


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
            if content["format_version"] > FORMAT_VERSION:
                raise EtdError(f"{store}: written by a newer etd. Upgrade etd to open it.")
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


def labelled_visits(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The visit that labels each meter, by id: its latest theft, or else its latest clean visit.

    Theft comes first because the readings before a later, clean visit still hold that theft.
    """
    labelled = outcomes.assign(label=outcomes["outcome"].map(LABEL_OF_OUTCOME).astype(float))
    labelled = labelled.dropna(subset="label").sort_values(["label", "date"])
    return labelled.drop_duplicates("meter_id", keep="last").set_index("meter_id").sort_index()


def label_meters(meters: Meters, outcomes: pd.DataFrame) -> Meters:
    """Label the visited meters, and hide each one's readings from the day of its visit on."""
    visits = labelled_visits(outcomes).reindex(meters.ids)
    is_visited = visits["label"].notna().to_numpy()
    if not is_visited.any():
        return meters
    dates = visits["date"].to_numpy("M8[D]")
    ends = meters.start + np.arange(1, meters.kwh.shape[1] + 1) * meters.interval
    return replace(
        meters,
        kwh=np.where(ends > dates[:, None], np.float32("nan"), meters.kwh),
        labels=np.where(is_visited, visits["label"], meters.labels).astype(np.float32),
        inspected_on=np.where(is_visited, dates, meters.inspected_on),
    )


def apply_outcomes(meters: Meters, outcomes_path: Path) -> Meters:
    """`label_meters` with the visits in a store."""
    return label_meters(meters, read_outcomes(outcomes_path))
