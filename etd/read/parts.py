"""Files ingested one by one, then joined, with the same result as ingesting them together."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from etd.files import write_text
from etd.read.collect.roster import folded
from etd.read.collection import IntervalError
from etd.read.layouts.dataset import meter_ids
from etd.read.load import ingest
from etd.read.options import ReadOptions
from etd.read.quality.account import Quality


def ingest_part(file: Path, part: Path, options: ReadOptions) -> None:
    """The part is left empty if the file alone does not show its meters' interval."""
    try:
        ingest([file], part, options, is_part=True)
    except IntervalError:
        write_text(part, "")


def join_parts(part_of: Mapping[Path, Path], out: Path, options: ReadOptions) -> Quality:
    """Files that share a meter are read again: a register's step or an interval may span them."""
    if not all(part.stat().st_size for part in part_of.values()):
        return ingest(list(part_of), out, options)
    meters = {file: set(map(folded, meter_ids(part))) for file, part in part_of.items()}
    files_with = Counter(meter for own in meters.values() for meter in own)
    sources = [
        file if any(files_with[meter] > 1 for meter in meters[file]) else part
        for file, part in part_of.items()
    ]
    return ingest(sources, out, options)
