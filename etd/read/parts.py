"""Files ingested one by one, then joined, with the same result as ingesting them together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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


def _contents(part: Path) -> dict[str, Any] | None:
    parsed = (
        dataset.recognise(ParquetTable(InputFile(part)), DEFAULTS) if part.stat().st_size else None
    )
    return parsed.stored.contents if parsed else None


def _are_independent(one: dict[str, Any] | None, other: dict[str, Any] | None) -> bool:
    """Whether two parts that share a meter were read just as they would be together."""
    if not one or not other or one["reading"] != other["reading"]:
        return False
    return one["last"] < other["first"] or other["last"] < one["first"]


def join_parts(part_of: Mapping[Path, Path], out: Path, options: ReadOptions) -> Quality:
    """A file is read again if it shares a meter with another, unless each stands on its own.

    A new week of interval data does. Registers and bills do not, as a period may span two files.
    """
    contents = {file: _contents(part) for file, part in part_of.items()}
    if any(found is None for found in contents.values()):
        return ingest(list(part_of), out, options)
    parts = {file: found for file, found in contents.items() if found and found["meter_count"]}
    meters = {
        file: set(map(folded, part["ids"][: part["meter_count"]])) for file, part in parts.items()
    }

    def stands_alone(file: Path) -> bool:
        joining = parts[file].get("joining")
        return all(
            _are_independent(joining, other.get("joining")) or meters[file].isdisjoint(meters[name])
            for name, other in parts.items()
            if name != file
        )

    sources = [
        part if file in parts and stands_alone(file) else file for file, part in part_of.items()
    ]
    return ingest(sources, out, options)
