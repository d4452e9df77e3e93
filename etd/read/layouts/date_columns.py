"""A row for each meter, with a column for each date."""

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import text_array
from etd.read.cells import names
from etd.read.cells.dates import DateOrderError, is_date
from etd.read.cells.stamps import NO_TIME, parse_stamps, settle_date_order
from etd.read.cells.times import check_years
from etd.read.collect.steps import nearest_step
from etd.read.files.table import Table
from etd.read.layouts.base.cells import When
from etd.read.layouts.base.meter_rows import meter_cells
from etd.read.options import ReadOptions
from etd.read.readings import Understood

ORDER = 30


def recognise(table: Table, options: ReadOptions) -> Understood | None:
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
    cells = meter_cells(table, options, values, [], lambda _: When(stamp_s[None, :]), step_s)
    return cells.understood("a row for each meter", "the columns' names")
