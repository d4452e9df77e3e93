"""Tables without readings: customers, labels, inspections and events."""

from collections.abc import Callable, Set
from dataclasses import replace

import numpy as np

from etd.read.arrays import distinct
from etd.read.cells import codes, names
from etd.read.cells.numbers import MISSING_WORDS
from etd.read.cells.stamps import NO_TIME
from etd.read.columns import choose, ids
from etd.read.columns.details import DetailColumns, detail_columns, label_column
from etd.read.columns.times import one_date_column, time_columns
from etd.read.files.table import Block, CellTable
from etd.read.options import ReadOptions
from etd.read.readings import Batch, DetailRows, ParsedTable
from etd.read.tally import Tally

ATTRIBUTES_LAYOUT, INSPECTIONS_LAYOUT, EVENTS_LAYOUT = (
    "labels and attributes",
    "inspections",
    "events",
)
ReadDetails = Callable[[Block, np.ndarray, np.ndarray, Tally], DetailRows | None]


def _parsed(
    table: CellTable,
    options: ReadOptions,
    id_column: int,
    columns: list[int],
    description: dict[str, str],
    read_details: ReadDetails,
) -> ParsedTable:
    def read(block: Block) -> Batch:
        for line, cells in block.ragged:
            if sum(map(bool, cells)) > 1:
                raise table.error(f"{table.misfit(cells)}.", line)
        meters, keys = distinct(block.columns[id_column])
        not_meters = {"", table.names[id_column], *names.TOTALS}
        is_id = np.array([text not in not_meters for text in meters], bool)[keys]
        batch = Batch(["" if text in not_meters else text for text in meters], are_meters=False)
        batch.details = read_details(block, keys, is_id, batch.tally)
        return batch

    used = {"--id-column"} if choose.by_option(table, options.id_column) == id_column else set()
    return ParsedTable(
        table.place(file=str(table.file)),
        [{"file": table.place(), "layout": "", "id": table.name(id_column)} | description],
        table.map_blocks(sorted({id_column, *columns}), read),
        Tally(used_options=used | ({"--label-column"} if "label" in description else set())),
        has_readings=False,
    )


def _note_unknown(
    table: CellTable, texts: list[str], known: codes.Vocabulary, tally: Tally
) -> None:
    unknown = sorted({t for t in texts if t not in known and t.lower() not in MISSING_WORDS})
    tally.note("unknown_codes", len(unknown), (f"{table.place()}: '{t[:40]}'" for t in unknown))


def recognise_events(
    table: CellTable, options: ReadOptions, loose_ids: Set[str], is_given: bool
) -> ParsedTable | None:
    """`is_given` says that this is the file of --events."""
    every = choose.every(table)
    named = choose.named(table, names.EVENT, every)
    if not named and not is_given:
        return None
    id_column = ids.matching_id_column(table, options, loose_ids)
    others = choose.without(every, [id_column])
    times = time_columns(table, options.model_copy(update={"time_column": None}), others)
    others = choose.without(others, times.wanted if times else [])
    known = [
        column
        for column in others
        if any(codes.name_of(text, codes.EVENTS, options.code) for text in table.texts(column))
    ]
    candidates = choose.narrowed(named or known or others, known)
    if id_column is None or times is None or not (len(candidates) == 1 or named):
        if not table.sample:
            return None
        raise table.error("a table of events needs the columns meter_id, timestamp and event.")
    event = candidates[0]

    def read(block: Block, keys: np.ndarray, is_id: np.ndarray, tally: Tally) -> DetailRows:
        texts, positions = distinct(block.columns[event])
        events = [codes.name_of(text, codes.EVENTS, options.code) or text for text in texts]
        _note_unknown(table, events, codes.EVENTS, tally)
        is_event, seconds = is_id & np.array(events, bool)[positions], times.read(block).seconds
        if (undated := block.lines[is_event & (seconds == NO_TIME)]).size:
            raise table.error(f"the event has no readable time under '{times.name}'.", undated[0])
        rows = DetailRows(keys[is_event], event_s=seconds[is_event])
        return replace(rows, events=(events, positions[is_event]))

    description = {"layout": EVENTS_LAYOUT, "time": times.name, "event": table.name(event)}
    return _parsed(table, options, id_column, [event, *times.wanted], description, read)


def _as_inspections(details: DetailColumns, options: ReadOptions, id_column: int) -> DetailColumns:
    """A table of labels with a date is one of inspections, whose columns are never attributes."""
    table = details.table
    if details.inspection is None:
        dates = choose.named(table, names.PLAIN_TIME, details.date_orders)
        if not dates and not choose.is_unique(table, id_column):
            dates = list(details.date_orders)
        if dates:
            details = replace(details, inspection=one_date_column(table, dates[0], options))
    is_history = details.inspection is not None or not choose.is_unique(table, id_column)
    if table.file.path == options.attributes:
        return replace(details, attributes=choose.without(details.attributes, details.roles))
    return replace(details, attributes=[]) if is_history else details


def recognise_list(
    table: CellTable, options: ReadOptions, loose_ids: Set[str], is_given: bool, is_sheet: bool
) -> ParsedTable | None:
    """`is_given` says that this is the file of --labels or --attributes.

    `is_sheet` says that it lies beside readings in a workbook, where it may be a cover page.
    """
    every = choose.every(table)
    if is_sheet and not any(ids.loose(cell) in loose_ids for row in table.sample for cell in row):
        return None
    id_column = ids.matching_id_column(table, options, loose_ids)
    if id_column is None or len(every) < 2 or not table.names[id_column]:
        return None
    spare = choose.without(every, [id_column])
    label = label_column(table, options, spare, is_per_meter=True)
    if label is None and table.file.path != options.attributes:
        outcomes = choose.named(table, names.OUTCOME, spare)
        label = choose.only_one(table, outcomes, "the label", "--label-column")
    if label is None and not is_given and not choose.is_unique(table, id_column):
        return None
    details = detail_columns(table, options, spare, label)
    if label is not None:
        details = _as_inspections(details, options, id_column)

    def read(block: Block, keys: np.ndarray, is_id: np.ndarray, tally: Tally) -> DetailRows | None:
        rows = details.read(block, keys, is_id)
        if rows and "status" in rows.attributes:
            _note_unknown(table, rows.attributes["status"][0], codes.STATUSES, tally)
        return rows

    is_history = label is not None and details.inspection and not details.attributes
    description = {"layout": INSPECTIONS_LAYOUT if is_history else ATTRIBUTES_LAYOUT}
    description |= details.describe()
    if unused := choose.without(spare, details.wanted):
        description["not used"] = choose.listed(table, unused)
    return _parsed(table, options, id_column, details.wanted, description, read)
