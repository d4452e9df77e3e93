"""The one ordered list of layouts, and the search of some files for tables that fit them."""

from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path

from etd.errors import EtdError
from etd.read.columns import choose
from etd.read.files.containers import open_tables
from etd.read.files.inputs import InputFile, find_files
from etd.read.files.table import CellTable
from etd.read.layouts import dataset, day_rows, green_button, long, meter_list, meter_rows, nem
from etd.read.options import ReadOptions
from etd.read.readings import ParsedTable
from etd.read.tally import Tally

LAYOUTS: list[Callable[[CellTable, ReadOptions], ParsedTable | None]] = [
    dataset.recognise,
    nem.recognise,
    meter_rows.recognise_dates,
    meter_rows.recognise_months_before,
    day_rows.recognise,
    long.recognise,
]
"""Each gives None for a table that is not its own. The first that fits reads the table."""


def _unrecognised(table: CellTable, is_given: bool) -> EtdError:
    if not table.sample:
        return table.error("has no rows below its header.")
    columns = choose.listed(table, choose.every(table))
    if is_given:
        return table.ask(f"none of the columns {columns} holds the meters' ids", "--id-column")
    return table.ask(
        f"found no time and reading among the columns {columns}", "--time-column and --value-column"
    )


class TableSearch:
    """Run through `with_readings` first: the other tables are matched to the meters in those."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions, tally: Tally) -> None:
        self._options, self._tally = options, tally
        self._given = find_files(options.side_files).data
        given = {file.path.resolve() for file in self._given}
        found = find_files(paths)
        self._files = [file for file in found.data if file.path.resolve() not in given]
        unknown = [file for file in found.unknown if file.path.resolve() not in given]
        tally.note("skipped_files", len(unknown), map(str, unknown))
        tally.note("hidden_files", len(found.notes), map(str, found.notes))
        self._others: list[tuple[list[CellTable], bool]] = []
        """Each file's tables that hold no readings, and whether another of its tables did."""

    def _tables(self, file: InputFile) -> list[CellTable]:
        tables, hidden = open_tables(file, self._options.encoding)
        self._tally.note("hidden_files", len(hidden), (f"{file}, sheet {name}" for name in hidden))
        return tables

    def _parse_readings(self, table: CellTable) -> ParsedTable | None:
        return next(filter(None, (layout(table, self._options) for layout in LAYOUTS)), None)

    def with_readings(self) -> Iterator[ParsedTable]:
        for file in self._files:
            if file.is_green_button:
                if feed := green_button.parse(file, self._options):
                    yield feed
                else:
                    self._tally.note("skipped_files", 1, [str(file)])
                continue
            tables, others = self._tables(file), []
            for table in tables:
                if parsed := self._parse_readings(table):
                    yield parsed
                else:
                    others.append(table)
            if others:
                self._others.append((others, len(others) < len(tables)))

    def without_readings(self, loose_ids: Callable[[], Set[str]]) -> Iterator[ParsedTable]:
        """`loose_ids` gives those of the meters that have been read."""
        if not self._others and not self._given:
            return
        ids, options = loose_ids(), self._options
        given = [(self._tables(file), False) for file in self._given]
        for tables, is_file_used in self._others + given:
            path, skipped = tables[0].file.path, []
            is_listed = path in (options.labels, options.attributes)
            for table in tables:
                parsed = None
                if not is_listed:
                    parsed = meter_list.recognise_events(
                        table, options, ids, path == options.events
                    )
                if parsed is None and path != options.events:
                    parsed = meter_list.recognise_list(table, options, ids, is_listed, is_file_used)
                if parsed is None:
                    skipped.append(table)
                    continue
                if path == options.labels and "label" not in parsed.descriptions[0]:
                    raise table.ask("no column is known as the label", "--label-column")
                yield parsed
            is_empty_log = path == options.events and not any(table.sample for table in tables)
            if len(skipped) == len(tables) and not is_file_used and not is_empty_log:
                raise _unrecognised(max(tables, key=lambda table: len(table.sample)), is_listed)
            places = (table.place(file=str(table.file)) for table in skipped)
            self._tally.note("skipped_files", len(skipped), places)
