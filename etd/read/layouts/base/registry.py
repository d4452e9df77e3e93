"""Each module directly under etd/read/layouts/ is a layout.

It exports `recognise(table, options)`, and an `ORDER`: the lowest is tried first.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

import etd.read.layouts
from etd.read.cells import columns
from etd.read.files.containers import open_tables
from etd.read.files.sources import Source
from etd.read.files.table import Table
from etd.read.layouts import meter_list
from etd.read.options import ReadOptions
from etd.read.readings import Understood

LAYOUTS = sorted(
    (
        import_module(module.name)
        for module in pkgutil.iter_modules(etd.read.layouts.__path__, "etd.read.layouts.")
        if not module.ispkg
    ),
    key=lambda layout: layout.ORDER,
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
    layouts = [meter_list] if is_facts else LAYOUTS
    is_recognised = False
    for table in tables:
        attempts = (layout.recognise(table, options) for layout in layouts)
        if understood := next(filter(None, attempts), None):
            is_recognised = True
            yield table, understood
    if is_recognised:
        return
    if is_facts:
        raise tables[0].error("found no column of meter ids. Name it with --id-column.")
    raise _unrecognised(max(tables, key=lambda table: len(table.sample)))
