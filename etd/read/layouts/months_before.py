"""A row for each meter, with a column for each month before its inspection."""

from dataclasses import replace

import numpy as np

from etd.intervals import MONTH_S
from etd.read.cells import columns, names
from etd.read.cells.times import TimeColumns, check_years, date_order, time_columns
from etd.read.files.table import Block, Table
from etd.read.layouts.base.cells import When
from etd.read.layouts.base.meter_rows import meter_cells
from etd.read.options import ReadOptions
from etd.read.readings import Understood

ORDER = 40


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    matches = [names.MONTHS_BEFORE.match(names.words(name)) for name in table.names]
    before = {column: int(match[1]) for column, match in enumerate(matches) if match}
    if len(before) < 2:
        return None
    spare = [column for column in range(len(table.names)) if column not in before]
    inspection = columns.inspection_column(table, spare)
    if inspection is not None and options.time_column is None:
        order = date_order(table, inspection, options)
        times: TimeColumns | None = TimeColumns(table, [inspection], None, order, options.timezone)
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

    cells = meter_cells(table, options, values, times.wanted, when, MONTH_S)
    attributes = [column for column in cells.facts.attributes if column not in times.wanted]
    facts = replace(
        cells.facts, inspection=times.date[0], inspection_order=times.order, attributes=attributes
    )
    cells = replace(cells, facts=facts, meaning=replace(cells.meaning, stamps="start"))
    return cells.understood("months before an inspection", times.name)
