"""Peers and surveys as files, so that the next command need not work them out again.

Each file says what it was made from, and serves only those very inputs.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from etd.detector.batch import Shard
from etd.detector.features.peers import Peers
from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.survey import Survey, SurveyPart, join_parts
from etd.files import FileKind, sha256
from etd.prepare.table import StepTable
from etd.read.chunks import MeterSource

Basis = dict[str, str]
"""A digest of each input, under the words that a message uses for one that differs."""
FORMAT_VERSION = 1
ATTRIBUTE = "attribute:"


def peers_basis(model: Lookout, source: MeterSource) -> Basis:
    return {
        "another version of etd": str(FORMAT_VERSION),
        "other readings, side tables or reading options": source.fingerprint(),
        "a model of another interval": str(model.interval),
    }


def survey_basis(peers: Basis, model_path: Path, outcomes: pd.DataFrame | None) -> Basis:
    """`peers` is the `peers_basis`. Issuing a plan changes the store, but no outcome."""
    rows = [] if outcomes is None else outcomes[["meter_id", "date", "outcome"]].to_numpy().tolist()
    found = hashlib.sha256(str(rows).encode()).hexdigest()
    return peers | {"another model": sha256(model_path), "other --outcomes": found}


def _kind(name: str, has_scores: bool) -> FileKind:
    def matches(path: Path) -> bool:
        try:
            about = StepTable.read(path).about
        except EtdError:
            return False
        return "peers" in about and ("shard" in about) == has_scores

    return FileKind(name, matches)


PEERS, SURVEY = _kind("a file of peers", has_scores=False), _kind("a survey", has_scores=True)


def _about(peers: Peers, basis: Basis) -> dict[str, Any]:
    counts = {each.name: np.asarray(getattr(peers, each.name)).tolist() for each in fields(peers)}
    return {"basis": basis, "peers": counts}


def _peers_of(table: StepTable) -> Peers:
    counts: dict[str, Any] = {
        name: np.array(count, np.int64) if isinstance(count, list) else count
        for name, count in table.about["peers"].items()
    }
    return Peers(**counts)


def _checked(path: Path, basis: Basis, key: str, command: str) -> StepTable:
    try:
        table = StepTable.read(path)
    except EtdError:
        table = StepTable(pd.DataFrame())
    if key not in table.about:
        raise EtdError(f"{path}: was not written by `{command}`, or is damaged.")
    for other, digest in basis.items():
        if table.about["basis"].get(other) != digest:
            raise EtdError(
                f"{path}: was made with {other}. Run `{command}` again, with the inputs given here."
            )
    return table


def write_peers(peers: Peers, basis: Basis, path: Path, origin: dict[str, str]) -> None:
    StepTable(pd.DataFrame(), about=_about(peers, basis)).write(path, origin)


def read_peers(path: Path, basis: Basis) -> Peers:
    return _peers_of(_checked(path, basis, "peers", "etd peers"))


def write_part(
    part: SurveyPart, shard: Shard, peers: Peers, basis: Basis, path: Path, origin: dict[str, str]
) -> None:
    about = {"shard": shard, "dates": [*map(str, part.dates)], "is_monthly": part.is_monthly}
    frame = part.meters.join(part.attributes.add_prefix(ATTRIBUTE))
    StepTable(frame, about=about | _about(peers, basis)).write(path, origin)


def part_of(table: StepTable) -> SurveyPart:
    # Parquet has no times in seconds.
    frame = table.frame.astype(dict.fromkeys(table.frame.select_dtypes("datetime"), "M8[s]"))
    names = [name for name in frame if name.startswith(ATTRIBUTE)]
    return SurveyPart(
        meters=frame.drop(columns=names),
        attributes=frame[names].rename(columns=lambda name: name.removeprefix(ATTRIBUTE)),
        dates=np.array(table.about["dates"], "M8[D]"),
        is_monthly=table.about["is_monthly"],
    )


def read_survey(paths: Sequence[Path], basis: Basis) -> Survey:
    """One file, or one for each shard in any order."""
    tables = [_checked(path, basis, "shard", "etd score --survey") for path in paths]
    tables.sort(key=lambda table: table.about["shard"])
    shards = [table.about["shard"] for table in tables]
    if shards != [[number, len(shards)] for number in range(len(shards))]:
        given = ", ".join(f"{number} of {count}" for number, count in shards)
        raise EtdError(f"A plan needs the survey of every shard, once each. It was given {given}.")
    return join_parts([part_of(table) for table in tables], _peers_of(tables[0]))
