"""A row for each reading or bill."""

from dataclasses import replace

import numpy as np

from etd.clock import DAY_S
from etd.intervals import MONTH_S
from etd.read.cells import columns, names
from etd.read.cells.channels import id_columns
from etd.read.cells.facts import fact_columns, label_column
from etd.read.cells.stamps import NO_TIME
from etd.read.cells.times import TimeColumns, dated_columns, time_columns
from etd.read.files.table import Block, Table
from etd.read.layouts.base.cells import Cells, When, find_unit, meaning_of, unit_column
from etd.read.options import ReadOptions
from etd.read.readings import Understood

ORDER = 60


def _narrow(table: Table, candidates: list[int]) -> list[int]:
    """Keep the columns that are plainly better than the others."""
    units = {column: names.unit_in(table.names[column]) for column in candidates}
    with_unit = [column for column in candidates if units[column]]
    best = with_unit or columns.named(table, names.VALUE, candidates) or candidates
    if all(units[column] in names.POWER_UNITS for column in best):
        # A logger's other columns are circuits within the whole house.
        return columns.named(table, names.WHOLE_HOUSE, best) or best
    restated = columns.named(table, names.REGISTER, best) + columns.named(table, names.DEMAND, best)
    return [column for column in best if column not in restated] or best


def _value_column(table: Table, options: ReadOptions, among: list[int]) -> int | None:
    if options.value_column is not None:
        return columns.required(table, options.value_column, "--value-column")
    others = [
        c for kind in (names.EXPORT, names.NOT_ENERGY) for c in columns.named(table, kind, among)
    ]
    candidates = [
        column
        for column in among
        if column not in others
        and (columns.holds_numbers(table, column) or names.unit_in(table.names[column]))
    ]
    best = _narrow(table, candidates)
    if len(best) > 1:
        raise table.error(
            f"{columns.listed(table, best)} could each be the reading. Choose with "
            f"--value-column, such as --value-column {best[0] + 1}."
        )
    return best[0] if best else None


def _id_column(times: TimeColumns, options: ReadOptions, among: list[int]) -> int | None:
    table = times.table
    stamps = {tuple(row[column] for column in times.wanted) for row in table.sample}
    if len(stamps) == len(table.sample) > 2:
        # Under the name "id", a new number for every new stamp counts the rows.
        counters = (c for c in among if names.words(table.names[c]) == "id")
        counters = (
            c for c in counters if columns.is_unique(table, c) and columns.holds_numbers(table, c)
        )
        among = sorted(set(among) - set(counters))
    if (found := columns.id_column(table, options, among)) is not None:
        return found
    if any(table.names):
        maybe = set(columns.named(table, names.LAST_RESORT_ID, among))
        maybe -= set(columns.named(table, names.CHANNEL))
        return min((c for c in maybe if not columns.is_unique(table, c)), default=None)
    texts = [c for c in among if table.texts(c) and not columns.holds_numbers(table, c)]
    return texts[0] if len(texts) == 1 else None


def _bill_ends(
    times: TimeColumns, among: list[int], id_column: int | None
) -> tuple[TimeColumns, int] | None:
    """The column where each bill's period ends, and the seconds to add if that day is included."""
    table = times.table
    ends = columns.named(table, names.END, dated_columns(table, among))
    if not ends:
        return None
    end_times = replace(times, date=ends[:1], clock=None)
    start_s, end_s = (column.read(column.sample())[0] for column in (times, end_times))
    is_known = (start_s != NO_TIME) & (end_s != NO_TIME)
    if not is_known.any() or np.median((end_s - start_s)[is_known]) < 2 * DAY_S:
        return None
    ids = ["" if id_column is None else row[id_column] for row in table.sample]
    starts = set(zip(ids, start_s, strict=True))
    meets, follows = (len(starts & set(zip(ids, end_s + s, strict=True))) for s in (0, DAY_S))
    return end_times, 0 if meets > follows or (end_s[is_known] % DAY_S).any() else DAY_S


def _stamps(times: TimeColumns) -> str | None:
    if any(names.has(names.START, times.table.names[column]) for column in times.wanted):
        return "start"
    texts = [text for column in times.wanted for text in times.table.texts(column)]
    has_hour_24 = any(text.split(" ")[-1].split("T")[-1].split(":")[0] == "24" for text in texts)
    is_day_number = len(times.date) > 1
    is_end = any(names.has(names.END, times.table.names[column]) for column in times.wanted)
    return "end" if is_end or (has_hour_24 and not is_day_number) else None


def _is_meter_list(table: Table, options: ReadOptions, id_column: int | None) -> bool:
    """Whether this is a table of labels that happens to have a date and a number."""
    every = range(len(table.names))
    names_reading = options.value_column or any(names.unit_in(name) for name in table.names)
    if id_column is None or names_reading or not columns.is_unique(table, id_column):
        return False
    return label_column(table, options, every, True) is not None


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    every = list(range(len(table.names)))
    known_id = columns.known_id_column(table, every)
    if _is_meter_list(table, options, known_id):
        return None
    times = time_columns(table, options, [column for column in every if column != known_id])
    if times is None:
        return None
    spare = [column for column in every if column not in times.wanted]
    ids = id_columns(table, options, _id_column(times, options, spare), spare)
    units, bill_ends = unit_column(table, spare), _bill_ends(times, spare, ids.id)
    end_columns = bill_ends[0].wanted if bill_ends else []
    spare = [column for column in spare if column not in (*ids.wanted, units, *end_columns)]
    label = label_column(table, options, spare, False)
    unnamed_too = columns.named(table, names.ROW_NUMBER, spare) if any(table.names) else []
    value = _value_column(table, options, [c for c in spare if c not in (label, *unnamed_too)])
    if value is None:
        return None
    unit = find_unit(table, options, table.names[value], None)
    if unit is None and units is None:
        raise table.error(
            f"the unit of '{table.name(value)}' is unknown. Give it with --unit kWh, Wh, kW or W."
        )

    def when(block: Block) -> When:
        stamp_s, is_utc = times.read(block)
        if bill_ends is None:
            return When(stamp_s[:, None], 0, is_utc)
        end_s = bill_ends[0].read(block)[0] + bill_ends[1]
        is_period = (stamp_s != NO_TIME) & (end_s > stamp_s)
        length_s = np.where(is_period, end_s - stamp_s, 0)
        return When(np.where(is_period, stamp_s, NO_TIME)[:, None], length_s[:, None], is_utc)

    facts = fact_columns(table, options, [column for column in spare if column != value], False)
    meaning = meaning_of(table.name(value), options, _stamps(times))
    cells = Cells(
        table,
        options,
        ids,
        facts.without_varying(ids.id),
        [value],
        times.wanted + end_columns,
        when,
        meaning,
        unit,
        units,
        MONTH_S if bill_ends else 0,
    )
    if bill_ends:
        return cells.understood("a row for each bill", f"{times.name} to {bill_ends[0].name}")
    understood = cells.understood("a row for each reading", times.name)
    return replace(understood, timezone=times.timezone)
