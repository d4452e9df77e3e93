"""A row for each meter and day, with a column for each slot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from etd.clock import DAY_S
from etd.read.arrays import map_distinct
from etd.read.cells import names
from etd.read.cells.dates import parse_clock, parse_clock_range
from etd.read.columns import choose, ids
from etd.read.columns.channels import series_columns
from etd.read.columns.details import detail_columns, label_column
from etd.read.columns.facts import fact_columns
from etd.read.columns.slots import slot_starts
from etd.read.columns.times import LocalTimes, TimeColumns, time_columns
from etd.read.columns.values import read_type_columns, value_columns
from etd.read.files.table import Block, CellTable
from etd.read.layouts.grid import Grid, When
from etd.read.layouts.sections import Sections
from etd.read.options import ReadOptions
from etd.read.readings import Batch, ParsedTable

_SLOTS_IN_A_DAY = (24, 48, 96, 144, 288)


@dataclass(frozen=True)
class _Slots:
    start_of_column: dict[int, int]
    """Seconds since midnight, in their order."""
    step_s: int
    stamps: str
    """The end of its slot that each header names."""


def _clock_slots(table: CellTable, options: ReadOptions) -> _Slots | None:
    """From names like 00:30 or 00:00-00:30."""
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
    if is_end and not ranges:
        seconds = {column: (second - step_s) % DAY_S for column, second in seconds.items()}
    in_time = dict(sorted(seconds.items(), key=lambda slot: slot[1]))
    return _Slots(in_time, step_s, "end" if is_end and not ranges else "start")


def _numbered_slots(table: CellTable) -> _Slots | None:
    """From names like hh_0 to hh_47, or 1 to 24. An hour more leaves room for a clock change."""
    families: dict[str, dict[int, int]] = {}
    for column, name in enumerate(table.names):
        if match := re.fullmatch(r"(\D*)([0-9]{1,3})(\D*)", name.lower()):
            families.setdefault(f"{match[1]}#{match[3]}", {})[column] = int(match[2])
    found = []
    for numbers in families.values():
        first, columns = min(numbers.values()), sorted(numbers, key=numbers.__getitem__)
        is_run = first < 2 and sorted(numbers.values()) == list(range(first, first + len(numbers)))
        for slots in _SLOTS_IN_A_DAY:
            if is_run and len(numbers) in (slots, slots + slots // 24):
                starts = {column: at * DAY_S // slots for at, column in enumerate(columns)}
                found.append(_Slots(starts, DAY_S // slots, "start"))
    found = [one for one in found if choose.holds_numbers(table, next(iter(one.start_of_column)))]
    return found[0] if len(found) == 1 else None


def _when(block: Block, days: TimeColumns, slots: _Slots) -> When:
    columns, starts_s = list(slots.start_of_column), np.array([*slots.start_of_column.values()])
    # A short day leaves its last hour empty, and a long one fills an hour more.
    filled_s = np.zeros(len(block), np.int64)
    for column, start_s in zip(columns, starts_s, strict=True):
        if start_s >= DAY_S - 3600 - slots.step_s:
            filled_s[map_distinct(block.columns[column], bool)] = start_s + slots.step_s
    start_s = slot_starts(
        days.table,
        days.timezone,
        day_s=days.read(block).seconds[:, None],
        since_midnight_s=starts_s,
        filled_s=filled_s[:, None],
    )
    return When(LocalTimes(start_s), step_s=slots.step_s)


def _batches(grid: Grid, days: TimeColumns, slots: _Slots) -> Iterator[Batch]:
    """Rows with an hour's cells too few or too many are read through a grid with an hour more."""
    table, width, hour = grid.table, len(grid.table.names), 3600 // slots.step_s
    end, sections = max(slots.start_of_column) + 1, Sections(table, grid.values)
    last_s = max(slots.start_of_column.values())
    extra = {width + at: last_s + (at + 1) * slots.step_s for at in range(hour)}
    wider = replace(slots, start_of_column=slots.start_of_column | extra)
    wider_grid = replace(
        grid,
        values=replace(grid.values, columns=list(wider.start_of_column)),
        when=lambda block: _when(block, days, wider),
    )

    def mended(cells: list[str]) -> list[str] | None:
        if len(cells) == width + hour:
            return cells[:end] + cells[end + hour :] + cells[end : end + hour]
        if len(cells) == width - hour:
            return cells[: end - hour] + [""] * hour + cells[end - hour :] + [""] * hour
        return None

    def read(block: Block) -> list[Batch]:
        odd = {line: row for line, cells in block.ragged if hour and (row := mended(cells))}
        block.ragged = [(line, cells) for line, cells in block.ragged if line not in odd]
        odd_block = Block.of_rows(list(odd.values()), list(odd), width + hour)
        return [grid.read(block, sections), wider_grid.read(odd_block, sections)]

    for batches in table.map_blocks(grid.wanted, read):
        yield from batches


def recognise(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    if not (slots := _clock_slots(table, options) or _numbered_slots(table)):
        return None
    spare = choose.without(choose.every(table), slots.start_of_column)
    days = time_columns(table, options, choose.without(spare, [ids.named_id_column(table, spare)]))
    # Days have rows of their own. Stamps with a time of day belong to a column for each meter.
    if days is None or (choose.variety(table, *days.wanted) > 2 and days.has_times_of_day):
        return None
    spare = choose.without(spare, days.wanted)
    id_column = ids.repeating_id_column(table, options, spare, days.wanted)
    series = series_columns(table, options, id_column, spare, days.wanted)
    columns = list(slots.start_of_column)
    values = value_columns(table, options, columns, spare, name="slots", usual_unit="kWh")
    values = replace(values, meaning=replace(values.meaning, stamps="start"))
    spare = choose.without(spare, [*series.wanted, values.unit_column])
    read_types = read_type_columns(table, options, spare)
    label = label_column(table, options, spare, is_per_meter=False)
    details = detail_columns(table, options, choose.without(spare, read_types.columns), label)
    details = details.without_varying(id_column)
    grid = Grid(
        table,
        options,
        series=series,
        values=values,
        time_columns=days.wanted,
        when=lambda block: _when(block, days, slots),
        details=details,
        read_types=read_types,
        facts=fact_columns(details, spare, serial=series.serial, decimal=None, is_billing=False),
    )
    used = {"--time-column", f"--stamps {slots.stamps}"}
    parsed = grid.parsed("a row for each meter and day", days.name, used)
    return replace(parsed, batches=_batches(grid, days, slots))
