"""A row for each meter, with a column for each date, or for each month before an inspection."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S, nearest_step
from etd.read.arrays import text_array
from etd.read.cells import names
from etd.read.cells.dates import DateOrderError, is_date
from etd.read.cells.stamps import NO_TIME, Stamps, read_stamps, settle_date_order, within_years
from etd.read.columns import choose, ids
from etd.read.columns.channels import series_columns
from etd.read.columns.details import detail_columns, inspection_column, label_column
from etd.read.columns.times import LocalTimes, local_times, one_date_column, time_columns
from etd.read.columns.values import read_type_columns, value_columns
from etd.read.files.table import Block, CellTable
from etd.read.layouts.grid import Grid, When
from etd.read.options import ReadOptions
from etd.read.readings import ParsedTable


def _grid(
    table: CellTable,
    options: ReadOptions,
    columns: list[int],
    times: list[int],
    when: Callable[[Block], When],
) -> Grid:
    spare = choose.without(choose.every(table), columns + times)
    id_column = ids.id_column(table, options, spare)
    if id_column is None:
        id_column = ids.unique_id_column(table, spare)
    if id_column is None and len(table.sample) > 1:
        raise table.ask("has a row for each meter, but no column is known as the id", "--id-column")
    series = series_columns(table, options, id_column, spare, [])
    values = value_columns(table, options, columns, spare, name="dated columns", usual_unit="kWh")
    channels = choose.named(table, names.CHANNEL, spare)
    spare = choose.without(spare, [id_column, series.serial, values.unit_column, *channels])
    label = label_column(table, options, spare, is_per_meter=True)
    return Grid(
        table,
        options,
        series=series,
        values=values,
        time_columns=times,
        when=when,
        details=detail_columns(table, options, spare, label),
        read_types=read_type_columns(table, options, []),
        is_row_per_meter=True,
    )


def recognise_dates(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    plain = [names.without_unit(name) for name in table.names]
    dated = [column for column, name in enumerate(plain) if is_date(name)]
    if len(dated) < 2:
        return None
    headers = text_array([plain[column] for column in dated])
    try:
        order = options.date_order or settle_date_order([headers])
    except DateOrderError as error:
        raise table.error(error) from None
    stamps = read_stamps(headers, order)
    if (unread := np.flatnonzero(stamps.seconds == NO_TIME)).size:
        name = table.name(dated[unread[0]])
        raise table.error(f"the column '{name}' is not a date in the order {order}.")
    by_time = np.argsort(stamps.seconds, kind="stable")
    times = local_times(Stamps(*(part[by_time] for part in stamps)), options.timezone)
    apart_s = np.diff(np.unique(stamps.seconds))
    step_s = nearest_step(np.quantile(apart_s, 0.2, method="lower")) if len(apart_s) else DAY_S
    when = When(times._replace(seconds=times.seconds[None, :]), step_s=int(step_s))
    grid = _grid(table, options, [dated[at] for at in by_time], [], lambda _: when)
    return grid.parsed("a row for each meter", "the columns' names", {f"--stamps {options.stamps}"})


MONTHS_BEFORE_LAYOUT = "months before an inspection"


def recognise_months_before(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    matches = [names.MONTHS_BEFORE.match(names.words(name)) for name in table.names]
    before = {column: int(match[1]) for column, match in enumerate(matches) if match}
    if len(before) < 2:
        return None
    spare = choose.without(choose.every(table), before)
    inspection = None if options.time_column else inspection_column(table, spare)
    if inspection is None:
        dates = time_columns(table, options, spare)
    else:
        dates = one_date_column(table, inspection, options)
    if dates is None:
        raise table.ask("has numbered months, but no inspection date", "--time-column")
    columns = sorted(before, key=before.__getitem__, reverse=True)
    months_back = np.array([before[column] for column in columns], "m8[M]")

    def when(block: Block) -> When:
        # NO_TIME is NaT, which stays NaT.
        months = dates.read(block).seconds.view("M8[s]").astype("M8[M]")[:, None] - months_back
        return When(LocalTimes(within_years(months.astype("M8[s]").view(np.int64))), step_s=MONTH_S)

    grid = _grid(table, options, columns, dates.wanted, when)
    grid = replace(
        grid,
        details=replace(grid.details, inspection=dates, ends_record=True),
        values=replace(grid.values, meaning=replace(grid.values.meaning, stamps="start")),
    )
    return grid.parsed(MONTHS_BEFORE_LAYOUT, dates.name, {"--time-column", "--stamps start"})
