"""A row for each meter and day, with a column for each slot."""

import re

import numpy as np

from etd.clock import DAY_S
from etd.read.cells import columns, names
from etd.read.cells.channels import id_columns
from etd.read.cells.dates import parse_clock, parse_clock_range
from etd.read.cells.facts import fact_columns
from etd.read.cells.stamps import NO_TIME
from etd.read.cells.times import time_columns
from etd.read.files.table import Block, Table
from etd.read.layouts.base.cells import Cells, When, find_unit, meaning_of, unit_column
from etd.read.options import ReadOptions
from etd.read.readings import Understood

ORDER = 50
_SLOT_COUNTS = (24, 48, 96, 144, 288)


def _clock_slots(table: Table, options: ReadOptions) -> tuple[dict[int, int], int] | None:
    """Each column's first second, and the slots' length, from names like 00:30 or 00:00-00:30."""
    plain = [names.without_unit(name) for name in table.names]
    ranges = {c: s for c, name in enumerate(plain) if (s := parse_clock_range(name)) is not None}
    clocks = {c: clock.seconds for c, name in enumerate(plain) if (clock := parse_clock(name))}
    seconds = ranges or clocks
    if len(set(seconds.values())) < 2:
        return None
    step_s = int(np.diff(sorted(set(seconds.values()))).min())
    in_order = list(seconds.values())
    # A day that runs from 00:30 to 00:00 is stamped at each slot's end.
    wraps = in_order[:: 1 if in_order[0] else -1][0] == step_s and in_order[-1] == 0
    is_end = options.stamps == "end" if options.stamps else DAY_S in in_order or wraps
    if ranges or not is_end:
        return seconds, step_s
    return {column: (second - step_s) % DAY_S for column, second in seconds.items()}, step_s


def _numbered_slots(table: Table) -> tuple[dict[int, int], int] | None:
    """The same from names like hh_0 to hh_47, or 1 to 24."""
    families: dict[str, dict[int, int]] = {}
    for column, name in enumerate(table.names):
        if match := re.fullmatch(r"(\D*)([0-9]{1,3})(\D*)", name.lower()):
            families.setdefault(f"{match[1]}#{match[3]}", {})[column] = int(match[2])
    complete = [
        numbers
        for numbers in families.values()
        if len(numbers) in _SLOT_COUNTS
        and min(numbers.values()) < 2
        and np.array_equal(np.diff(sorted(numbers.values())), np.ones(len(numbers) - 1))
        and columns.holds_numbers(table, next(iter(numbers)))
    ]
    if len(complete) != 1:
        return None
    first, step_s = min(complete[0].values()), DAY_S // len(complete[0])
    return {column: (number - first) * step_s for column, number in complete[0].items()}, step_s


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    if not (found := _clock_slots(table, options) or _numbered_slots(table)):
        return None
    slots, step_s = found
    spare = [column for column in range(len(table.names)) if column not in slots]
    id_column = columns.id_column(table, options, spare)
    times = time_columns(table, options, [column for column in spare if column != id_column])
    if times is None:
        return None
    values = sorted(slots, key=slots.__getitem__)
    offsets_s = np.array([slots[column] for column in values])
    ids, units = id_columns(table, options, id_column, spare), unit_column(table, spare)
    spare = [column for column in spare if column not in (*ids.wanted, *times.wanted, units)]

    def when(block: Block) -> When:
        day_s = times.read(block)[0][:, None]
        return When(np.where(day_s == NO_TIME, NO_TIME, day_s + offsets_s))

    header = table.names[values[0]]
    cells = Cells(
        table,
        options,
        ids,
        fact_columns(table, options, spare, False).without_varying(id_column),
        values,
        times.wanted,
        when,
        meaning_of("slots", options.model_copy(update={"stamps": None}), "start"),
        find_unit(table, options, header, "kWh"),
        units,
        step_s,
    )
    return cells.understood("a row for each meter and day", times.name)
