"""The cells of a table with a row for each meter."""

from collections.abc import Callable

from etd.read.cells import columns
from etd.read.cells.channels import id_columns
from etd.read.cells.facts import fact_columns
from etd.read.files.table import Block, Table
from etd.read.layouts.base.cells import Cells, When, find_unit, meaning_of, unit_column
from etd.read.options import ReadOptions


def meter_cells(
    table: Table,
    options: ReadOptions,
    values: list[int],
    time_columns: list[int],
    when: Callable[[Block], When],
    step_s: int,
) -> Cells:
    spare = sorted(set(range(len(table.names))) - set(values))
    id_column = columns.id_column(table, options, spare)
    if id_column is None:
        id_column = columns.row_id_column(table, spare)
    if id_column is None and len(table.sample) > 1:
        raise table.error(
            "has a row for each meter, but no column of ids. Name it with --id-column."
        )
    ids, units = id_columns(table, options, id_column, spare), unit_column(table, spare)
    spare = [column for column in spare if column not in (*ids.wanted, units)]
    facts = fact_columns(table, options, spare, True)
    meaning = meaning_of("dated columns", options, None)
    unit = find_unit(table, options, table.names[values[0]], "kWh")
    return Cells(
        table, options, ids, facts, values, time_columns, when, meaning, unit, units, step_s, True
    )
