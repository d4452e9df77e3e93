"""Files ingested one by one, then joined, with the same result as ingesting them together."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from etd.errors import EtdError
from etd.files import write_text
from etd.read.collection import IntervalError
from etd.read.columns.ids import folded
from etd.read.files.inputs import InputFile
from etd.read.files.parquet_table import ParquetTable
from etd.read.layouts import dataset
from etd.read.load import ingest
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.quality.account import Quality

_NO_SIDE_FILES = {"labels": None, "attributes": None, "events": None}


def ingest_part(file: Path, part: Path, options: ReadOptions) -> None:
    """The part is left empty if the file alone does not show its meters' interval."""
    try:
        ingest([file], part, options.model_copy(update=_NO_SIDE_FILES), is_part=True)
    except IntervalError:
        write_text(part, "")


def _contents(part: Path) -> dict[str, Any]:
    parsed = dataset.recognise(ParquetTable(InputFile(part)), DEFAULTS)
    if parsed is None:
        raise EtdError(f"{part}: is not a part that etd wrote. Delete it, and run again.")
    return parsed.stored.contents


def _are_independent(joinings: list[dict[str, Any] | None]) -> bool:
    """Whether the parts that hold one meter were read just as they would be together."""
    known = sorted(filter(None, joinings), key=lambda joining: joining["first"])
    return len(joinings) == 1 or (
        len(known) == len(joinings)
        and all(a["reading"] == b["reading"] and a["last"] < b["first"] for a, b in pairwise(known))
    )


def join_parts(part_of: Mapping[Path, Path], out: Path, options: ReadOptions) -> Quality:
    """Files that share a meter are read again, unless each stands on its own.

    A new week of interval data does. Registers and bills do not, as a period may span two files.
    Tables without readings are always read again, to be matched with all the meters.
    """
    if not all(part.stat().st_size for part in part_of.values()):
        return ingest(list(part_of), out, options)
    joining_of, files_of_meter = {}, defaultdict(list)
    for file, part in part_of.items():
        contents = _contents(part)
        for meter_id in contents["ids"][: contents["meter_count"]]:
            files_of_meter[folded(meter_id)].append(file)
            joining_of[file] = contents.get("joining")
    reusable = set(joining_of)
    for files in set(map(tuple, files_of_meter.values())):
        if not _are_independent([joining_of[file] for file in files]):
            reusable -= set(files)
    return ingest(
        [part if file in reusable else file for file, part in part_of.items()], out, options
    )
