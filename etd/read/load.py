"""Reading meter files: into memory, as a stream of chunks, or into a parquet dataset."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from etd.errors import EtdError
from etd.files import atomic_path, check_output
from etd.read.collect.intake import Intake
from etd.read.collect.roster import MeterIndex
from etd.read.collect.scratch import ScratchFile
from etd.read.collection import Collection
from etd.read.dataset_file import DATASET, DatasetWriter, stored_summary
from etd.read.limits import MAX_CELLS_IN_MEMORY
from etd.read.options import DEFAULTS, ReadOptions
from etd.read.quality.account import Quality, account, require_energy
from etd.read.quality.findings import Summary
from etd.read.tally import Tally
from etd.workers import one_ahead

if TYPE_CHECKING:
    import pandas as pd

    from etd.meters import Meters
    from etd.read.chunks import MeterSource

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def _listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def _as_stored(intake: Intake) -> tuple[MeterIndex, Summary] | None:
    """The meters of a dataset that can be served as it lies, without interpreting it again."""
    stored, asked, respelled = intake.stored, intake.options.interval, Tally()
    if stored is None or asked not in (None, stored.contents["interval"]):
        return None
    index, summary = (
        intake.roster.index(intake.options.exact_ids, respelled),
        stored_summary(stored),
    )
    return (index, summary) if summary and "respelled_ids" not in respelled.findings else None


@contextmanager
def open_meters(paths: Paths, options: ReadOptions = DEFAULTS) -> Iterator["MeterSource"]:
    """Files of any size, served in chunks. Raw files are read once, into temporary files."""
    # Imported here because it needs pandas, which would double the time of a short ingest.
    from etd.read.chunks import MeterSource, dataset_groups, save_group

    with closing(ScratchFile()) as results:
        with closing(ScratchFile()) as scratch:
            intake = Intake(_listed(paths), options, scratch)
            intake.require_readings()
            if intake.stored and (found := _as_stored(intake)):
                index, summary = found
                groups = dataset_groups(intake.stored, summary)
            else:
                collection = Collection(intake)
                index, summary = collection.index, collection.summary
                made = one_ahead(collection.groups())
                groups = [save_group(group, summary.calendar, results) for group in made]
                del collection
        require_energy(intake, summary)
        quality = account(intake, index, summary)
        # A dataset's warnings were given when it was written.
        if [table.is_dataset for table in intake.tables] != [True]:
            quality.warn()
        source = MeterSource(groups, index, summary, quality)
        del intake, index
        yield source


def read_meters(data: "Paths | pd.DataFrame", options: ReadOptions = DEFAULTS) -> "Meters":
    """All the meters in a file or folder, in several, or in a DataFrame of any known layout."""
    import pandas as pd

    with ExitStack() as stack:
        if isinstance(data, pd.DataFrame):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "DataFrame.parquet")
            _save_frame(data, path)
            data = path
        source = stack.enter_context(open_meters(data, options))
        if len(source) * source.columns > MAX_CELLS_IN_MEMORY:
            raise EtdError(
                f"{_listed(data)[0]}: {len(source):,} meters from {source.quality.first} to "
                f"{source.quality.last} do not fit in memory. Use a longer --interval."
            )
        return source.take(0, len(source))


def _save_frame(frame: "pd.DataFrame", path: Path) -> None:
    """A frame is read as a file would be. Its index is a column, unless it only numbers rows."""
    import pandas as pd

    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index()
    frame = frame.rename(columns=str)
    loose = [
        name for name, kind in frame.dtypes.items() if kind == "object" or "period" in str(kind)
    ]
    frame.astype(dict.fromkeys(loose, "str")).to_parquet(path, index=False, compression=None)


def check(paths: Paths, options: ReadOptions = DEFAULTS) -> Quality:
    """Read everything and keep only the account of it."""
    with closing(ScratchFile()) as scratch:
        intake = Intake(_listed(paths), options, scratch)
        intake.require_readings()
        collection = Collection(intake)
        for _ in collection.groups():
            pass
        require_energy(intake, collection.summary)
        return account(intake, collection.index, collection.summary)


def ingest(
    paths: Paths, out: Path, options: ReadOptions = DEFAULTS, *, is_part: bool = False
) -> Quality:
    """Write the files as one parquet dataset, which reads back as they do.

    A part is one of several to be joined: it may have no readings, and the join gives its warnings.
    """
    check_output(out, DATASET, [*_listed(paths), *options.side_files])
    with closing(ScratchFile()) as scratch:
        intake = Intake(_listed(paths), options, scratch, is_part)
        if not is_part:
            intake.require_readings()
        collection = Collection(intake)
        index, summary = collection.index, collection.summary
        with atomic_path(out) as partial, DatasetWriter(partial, index, summary) as writer:
            writer.write(one_ahead(collection.groups()))
            if not is_part:
                require_energy(intake, summary)
            writer.write_footer(intake, collection.joining() if is_part else None)
    quality = account(intake, index, summary)
    if not is_part:
        quality.warn()
    return quality
