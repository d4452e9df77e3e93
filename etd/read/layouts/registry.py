"""The layouts, in the order that they are tried. A new one is a module and a line here."""

from collections.abc import Iterator

from etd.read import dataset
from etd.read.containers import open_tables
from etd.read.layouts import columns, day_rows, facts, long, meter_rows, nem12
from etd.read.options import ReadOptions
from etd.read.readings import Understood
from etd.read.sources import Source
from etd.read.table import Table

LAYOUTS = (
    dataset.recognise,
    nem12.recognise,
    meter_rows.recognise_dates,
    meter_rows.recognise_months_before,
    day_rows.recognise,
    long.recognise,
    facts.recognise,
)


def _unrecognised(table: Table) -> Exception:
    if not table.sample:
        return table.error("has no rows below its header.")
    return table.error(
        f"found no time and reading among the columns {columns.listed(table)}. "
        "Name them with --time-column and --value-column."
    )


def understand(
    source: Source, options: ReadOptions, is_facts: bool = False
) -> Iterator[tuple[Table, Understood]]:
    """Each of the file's tables that a layout recognises. Other sheets are taken for notes."""
    tables = open_tables(source, options.encoding)
    layouts = (facts.recognise,) if is_facts else LAYOUTS
    is_recognised = False
    for table in tables:
        if understood := next(filter(None, (layout(table, options) for layout in layouts)), None):
            is_recognised = True
            yield table, understood
    if is_recognised:
        return
    if is_facts:
        raise tables[0].error("found no column of meter ids. Name it with --id-column.")
    raise _unrecognised(max(tables, key=lambda table: len(table.sample)))
