"""Reading meter files: into memory, as a stream of chunks, or into a parquet dataset."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from etd.errors import EtdError
from etd.files import atomic_path
from etd.read.collect.spill import Shelf
from etd.read.collection import Collection
from etd.read.files.sources import refuse_to_overwrite
from etd.read.layouts.dataset import DatasetWriter
from etd.read.limits import MAX_CELLS_IN_MEMORY
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.quality.account import Quality

if TYPE_CHECKING:
    from etd.meters import Meters
    from etd.read.chunks import MeterSource


@contextmanager
def open_meters(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> Iterator["MeterSource"]:
    """Files of any size, read once into temporary files and then served in chunks."""
    # Imported here because it needs pandas, which would double the time of a short ingest.
    from etd.read.chunks import MeterSource

    with closing(Shelf()) as results:
        with closing(Shelf()) as shelf:
            collection = Collection(paths, options, shelf)
            source = MeterSource(collection, results)
        # A dataset's warnings were given when it was written.
        if not collection.is_one_dataset:
            source.quality.warn()
        del collection
        yield source


def read_meters(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> "Meters":
    with open_meters(paths, options) as source:
        if len(source) * source.columns > MAX_CELLS_IN_MEMORY:
            raise EtdError(
                f"{paths[0]}: {len(source):,} meters from {source.quality.first} to "
                f"{source.quality.last} do not fit in memory. Use a longer --interval."
            )
        return next(source.chunks(MAX_CELLS_IN_MEMORY))


def check(paths: Sequence[Path], options: ReadOptions = DEFAULTS) -> Quality:
    """Read everything and keep only the account of it."""
    with closing(Shelf()) as shelf:
        collection = Collection(paths, options, shelf)
        for _ in collection.groups():
            pass
        collection.require_readings()
        return collection.quality()


def ingest(
    paths: Sequence[Path],
    out: Path,
    options: ReadOptions = DEFAULTS,
    *,
    is_part: bool = False,
) -> Quality:
    """Write the files as one parquet dataset, which reads back as they do.

    A part is one of several to be joined: it may have no readings, and the join gives its warnings.
    """
    refuse_to_overwrite(out, [*paths, *options.side_files])
    with closing(Shelf()) as shelf:
        collection = Collection(paths, options, shelf)
        with atomic_path(out) as scratch:
            writer = DatasetWriter(scratch, collection.census, collection.calendar)
            with writer.file:
                writer.write(collection.groups())
                if not is_part:
                    collection.require_readings()
                writer.write_footer(collection.timezone, *collection.provenance())
    quality = collection.quality()
    if not is_part:
        quality.warn()
    return quality
