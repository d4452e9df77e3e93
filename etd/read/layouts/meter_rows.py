"""A row for each meter: with a column for each date, or for each month before an inspection."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from etd.read import names
from etd.read.arrays import text_array
from etd.read.dates import DateOrderError, is_date
from etd.read.layouts import columns
from etd.read.layouts.cells import Cells, When, find_unit, meaning_of, unit_column
from etd.read.layouts.channels import id_columns
from etd.read.layouts.facts import fact_columns
from etd.read.layouts.times import TimeColumns, check_years, date_order, time_columns
from etd.read.options import DAY_S, MONTH_S, ReadOptions
from etd.read.readings import Understood
from etd.read.stamps import NO_TIME, parse_stamps, settle_date_order
from etd.read.steps import nearest_step
from etd.read.table import Block, Table


def _cells(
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


def recognise_dates(table: Table, options: ReadOptions) -> Understood | None:
    plain = [names.without_unit(name) for name in table.names]
    dated = [column for column, name in enumerate(plain) if is_date(name)]
    if len(dated) < 2:
        return None
    headers = text_array([plain[column] for column in dated])
    try:
        order = options.date_order or settle_date_order([headers])
    except DateOrderError as error:
        raise table.error(error) from None
    stamp_s = parse_stamps(headers, order, options.timezone)
    for at in np.flatnonzero(stamp_s == NO_TIME)[:1]:
        raise table.error(
            f"the column '{table.name(dated[at])}' is not a date in the order {order}."
        )
    check_years(table, None, stamp_s)
    values, stamp_s = [dated[at] for at in np.argsort(stamp_s, kind="stable")], np.sort(stamp_s)
    apart_s = np.diff(np.unique(stamp_s))
    step_s = (
        int(nearest_step(np.quantile(apart_s, [0.2], method="lower"))[0]) if len(apart_s) else DAY_S
    )
    cells = _cells(table, options, values, [], lambda _: When(stamp_s[None, :]), step_s)
    return cells.understood("a row for each meter", "the columns' names")


def recognise_months_before(table: Table, options: ReadOptions) -> Understood | None:
    matches = [names.MONTHS_BEFORE.match(names.words(name)) for name in table.names]
    before = {column: int(match[1]) for column, match in enumerate(matches) if match}
    if len(before) < 2:
        return None
    spare = [column for column in range(len(table.names)) if column not in before]
    inspections = [
        c for c in columns.named(table, names.INSPECTION, spare) if columns.holds_dates(table, c)
    ]
    if inspections and options.time_column is None:
        order = date_order(table, inspections[0], options)
        times: TimeColumns | None = TimeColumns(
            table, inspections[:1], None, order, options.timezone
        )
    else:
        times = time_columns(table, options, spare)
    if times is None:
        raise table.error(
            "has numbered months, but no inspection date. Name it with --time-column."
        )
    values = sorted(before, key=before.__getitem__, reverse=True)
    months_back = np.array([before[column] for column in values], "m8[M]")

    def when(block: Block) -> When:
        # NO_TIME is NaT, which stays NaT.
        months = times.read(block)[0].view("M8[s]").astype("M8[M]")[:, None] - months_back
        stamp_s = months.astype("M8[s]").view(np.int64)
        check_years(table, block, stamp_s[:, 0])
        return When(stamp_s)

    cells = _cells(table, options, values, times.wanted, when, MONTH_S)
    attributes = [column for column in cells.facts.attributes if column not in times.wanted]
    facts = replace(
        cells.facts, inspection=times.date[0], inspection_order=times.order, attributes=attributes
    )
    cells = replace(cells, facts=facts, meaning=replace(cells.meaning, stamps="start"))
    return cells.understood("months before an inspection", times.name)
