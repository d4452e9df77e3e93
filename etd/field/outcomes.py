"""The store of which plans went out, and what crews found.

The store is one JSON file that only grows: a correction is a new record that names the one it
corrects.
"""

import datetime
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from etd.errors import EtdError, refuse_newer
from etd.files import write_json
from etd.settings import Frozen

FORMAT = "etd-outcomes"
FORMAT_VERSION = 2
LOCK_SECONDS = 60
SYNTHETIC = "synthetic"
"""The last word in the name of a plan for made-up meters."""
Outcome = Literal["theft", "fault", "clean", "no access", "not visited"]
PREDICTED = ("plan", "chosen_by", "probability", "missing_kwh", "kind", "tariff", "visit_cost")
"""The fields of a visit that its plan gives."""


class Visit(Frozen):
    """One crew's finding, with what the plan had predicted."""

    meter_id: str
    date: datetime.date
    outcome: Outcome
    recovered_kwh: NonNegativeFloat | None = None
    note: str = ""
    crew: str = ""
    fraud_kind: str = ""
    """How the theft was done, in the crew's words."""
    plan: str = ""
    chosen_by: Literal["gain", "probability", "random", "unplanned"] = "unplanned"
    probability: NonNegativeFloat | None = None
    missing_kwh: NonNegativeFloat | None = None
    kind: str = ""
    """The pattern that the detector saw."""
    tariff: NonNegativeFloat | None = None
    visit_cost: NonNegativeFloat | None = None
    source: str = ""
    corrects: NonNegativeInt | None = None
    """The position in the store of the record that this one replaces."""

    @property
    def finding(self) -> tuple[object, ...]:
        return self.date, self.outcome, self.recovered_kwh, self.note, self.crew, self.fraud_kind

    def is_same_visit(self, other: "Visit") -> bool:
        """For records of one meter: a plan sends one crew, and no meter is seen twice a day."""
        return self.date == other.date or (self.plan != "" and self.plan == other.plan)


class Issue(Frozen):
    """Visits of one plan that went out to the crews."""

    plan: str
    issued_on: datetime.date
    last_reading: datetime.date
    meter_ids: list[str]


class Store(Frozen):
    records: list[Visit]
    """Every visit and every correction, oldest first."""
    issued: list[Issue] = Field(default_factory=list)


def read_store(path: Path) -> Store:
    """Truncated, foreign and newer files are refused."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] == FORMAT:
            refuse_newer(path, content["format_version"], FORMAT_VERSION)
            return Store(records=content["records"], issued=content.get("issued", []))
    except FileNotFoundError:
        raise EtdError(f"{path}: no such store. `etd outcomes FILLED_LIST` makes one.") from None
    except (KeyError, TypeError, ValueError):
        pass
    raise EtdError(
        f"{path}: not a store of outcomes, or a damaged one. "
        "A filled list goes into a store with `etd outcomes FILLED_LIST --store FILE`."
    )


def read_history(store: Path) -> list[Visit]:
    return read_store(store).records


@contextmanager
def _growing(path: Path) -> Iterator[Store]:
    """The store under a lock. What the block adds to it is saved in one step, or not at all."""
    path = path.resolve()  # two names of one store must share a lock
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.with_name(f".{path.name}.lock")
    try:
        with FileLock(lock, timeout=LOCK_SECONDS):
            store = read_store(path) if path.exists() else Store(records=[])
            size = len(store.records) + len(store.issued)
            yield store
            if len(store.records) + len(store.issued) > size or not path.exists():
                content = store.model_dump(mode="json", exclude_defaults=True)
                write_json(path, {"format": FORMAT, "format_version": FORMAT_VERSION, **content})
    except Timeout:
        raise EtdError(f"{path}: another import is still running. Try again.") from None


def visit_table(history: Sequence[Visit]) -> pd.DataFrame:
    """A row for each record, numbered from 0, with `is_current` false once it is corrected."""
    table = pd.DataFrame([dict(visit) for visit in history], columns=list(Visit.model_fields))
    numbers = ["recovered_kwh", "probability", "missing_kwh", "tariff", "visit_cost"]
    types = {"meter_id": "str", "date": "M8[s]", "corrects": "Int64"}
    table = table.astype(types | dict.fromkeys(numbers, "float64"))
    return table.assign(is_current=~table.index.isin(table["corrects"].dropna()))


def read_outcomes(store: Path) -> pd.DataFrame:
    """The visits that were made, as they stand after corrections, by date."""
    table = visit_table(read_history(store))
    is_made = table["is_current"] & (table["outcome"] != "not visited")
    return table[is_made].sort_values("date", kind="stable")


def read_pending(store: Path) -> pd.DataFrame:
    """The `plan`, `meter_id` and `last_reading` of each issued visit that has no result yet.

    Any result counts, even "not visited", if it has the plan's ticket. One without a ticket counts
    if it is no older than the plan's readings.
    """
    stored = read_store(store)
    results = defaultdict(list)
    for visit in stored.records:
        results[visit.meter_id].append(visit)
    rows = [
        (issue.plan, name, issue.last_reading)
        for issue in stored.issued
        for name in issue.meter_ids
        if not any(
            visit.plan == issue.plan if visit.plan else visit.date >= issue.last_reading
            for visit in results[name]
        )
    ]
    table = pd.DataFrame(rows, columns=["plan", "meter_id", "last_reading"])
    return table.astype({"last_reading": "M8[s]"})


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
            kept = PREDICTED if earlier.plan else ()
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
    with _growing(store) as stored:
        return dict(_extend(stored.records, visits))


def record_issue(store: Path, issue: Issue) -> int:
    """Add the visits that were not issued under this plan before, and count them."""
    with _growing(store) as stored:
        earlier = (each.meter_ids for each in stored.issued if each.plan == issue.plan)
        if new := sorted(set(issue.meter_ids).difference(*earlier)):
            stored.issued.append(issue.model_copy(update={"meter_ids": new}))
    return len(new)


def merge_stores(store: Path, other: Path) -> None:
    """Add what the other store has and this one lacks, as if its lists were imported here.

    A store that is missing, or is an earlier state of the other, gets exactly the other's records.
    """
    theirs = read_store(other)
    with _growing(store) as ours:
        is_earlier = theirs.records[: len(ours.records)] == ours.records
        if is_earlier:
            ours.records.extend(theirs.records[len(ours.records) :])
        else:
            visits = (visit.model_copy(update={"corrects": None}) for visit in theirs.records)
            _extend(ours.records, visits)
        ours.issued.extend([issue for issue in theirs.issued if issue not in ours.issued])
