"""A row for each reading or bill, or a row for each time with a column for each meter."""

import contextlib
import re
from dataclasses import replace

from etd.errors import EtdError
from etd.read.cells import codes, names
from etd.read.cells.names import Quantity
from etd.read.columns import choose, ids
from etd.read.columns.channels import series_columns
from etd.read.columns.details import detail_columns, label_column
from etd.read.columns.facts import fact_columns
from etd.read.columns.times import TimeColumns, is_newest_first, one_date_column, reading_times
from etd.read.columns.values import (
    ValueColumns,
    consumption_columns,
    energy_columns,
    likeliest,
    read_type_columns,
    value_columns,
)
from etd.read.files.table import CellTable
from etd.read.layouts.grid import Grid
from etd.read.layouts.periods import Periods, find_periods
from etd.read.options import HEADER, ReadOptions
from etd.read.readings import ParsedTable


def _is_about_meters(table: CellTable, options: ReadOptions) -> bool:
    """Whether this is a table of customers, inspections or events that has a date and a number."""
    every = choose.every(table)

    def coded(pattern: re.Pattern[str], vocabulary: codes.Vocabulary) -> set[str | None]:
        texts = {text for c in choose.named(table, pattern, every) for text in table.texts(c)}
        return {codes.name_of(text, vocabulary, options.code) for text in texts} - {None}

    if "theft" in coded(names.OUTCOME, codes.OUTCOMES) or any(
        "outcome" in n.lower() for n in table.names
    ):
        return True
    log_columns = choose.named(table, names.EVENT, every) + choose.named(
        table, names.OUTCOME, every
    )
    # Beside readings, a column of events is mostly empty.
    if coded(names.EVENT, codes.EVENTS) and len(table.texts(log_columns[0])) == len(table.sample):
        return True
    first = ids.named_id_column(table, every) or 0
    is_time = choose.holds_dates(table, first) or names.has(names.TIME, table.names[first])
    has_unique_ids = bool(table.names[first]) and not is_time and choose.is_unique(table, first)
    has_label = label_column(table, options, every, is_per_meter=True) is not None
    if choose.several_by_option(table, options.value_column):
        # A column's number, unlike its name, fits any table.
        return has_label and has_unique_ids and str(options.value_column).isdigit()
    headers = [table.names[c] for c in energy_columns(table, every, Quantity.CONSUMPTION)]
    if any(names.unit_in(name) or names.has(names.VALUE, name) for name in headers):
        return False
    return has_label or bool(log_columns) or has_unique_ids


def _meter_columns(table: CellTable, options: ReadOptions, among: list[int]) -> list[int]:
    """The columns of a table whose header names the meters, as in 'M1, M2' or '70012, 70013'."""
    numeric = [c for c in among if choose.holds_numbers(table, c) or not table.texts(c)]
    numeric = [column for column in numeric if names.without_unit(table.names[column])]
    if options.id_column == HEADER and choose.by_option(table, HEADER) is None:
        return choose.several_by_option(table, options.value_column) or numeric
    headers = [names.without_unit(table.names[column]) for column in numeric]
    shapes = {re.sub(r"\d+", "1", header) for header in headers}
    is_plain = not options.id_column and not options.value_column
    if not is_plain or ids.named_id_column(table, among) is not None or len(set(headers)) < 2:
        return []
    is_numbered = len(shapes) == 1 or all(len(re.findall(r"\d", name)) > 3 for name in headers)
    is_part = any(names.is_tariff(name) or names.has(names.PART, name) for name in headers)
    return numeric if is_numbered and not is_part and all(map(ids.looks_like_id, headers)) else []


def _ask_if_gas(table: CellTable, columns: list[int]) -> None:
    """Gas is billed in kWh too, and then only the file's name may tell."""
    texts = {table.file.name, *table.names, *table.title, *(c for row in table.sample for c in row)}
    if not any(names.has(names.ELECTRICITY, t) for t in texts):
        numbers = ",".join(str(column + 1) for column in columns)
        raise table.error(
            f"its name says gas, so leave it out. If it is electricity, give "
            f"--value-column {numbers}."
        )


def _values(table: CellTable, options: ReadOptions, among: list[int]) -> ValueColumns | None:
    """The consumption; or, in a table without any, what it measures instead."""

    def read_as(columns: list[int], usual_unit: str | None = None) -> ValueColumns:
        name = " + ".join(map(table.name, columns))
        return value_columns(table, options, columns, among, name=name, usual_unit=usual_unit)

    if options.value_column is not None:
        if not (columns := choose.several_by_option(table, options.value_column)):
            raise choose.absent(table, "--value-column", options.value_column)
    else:
        candidates = energy_columns(table, among, Quantity.CONSUMPTION)
        columns = consumption_columns(table, options, likeliest(table, candidates, among))
        if columns and names.has(names.GAS, table.file.name):
            _ask_if_gas(table, columns)
    old = choose.named(table, names.OLD_REGISTER, among)
    if old and len(columns) == 1 and choose.named(table, names.NEW_REGISTER, columns):
        values = read_as(columns)
        meaning = replace(values.meaning, is_register=False)
        return replace(values, old_register=old[0], meaning=meaning)
    if columns:
        return read_as(columns)
    if exported := _export_columns(table, among):
        return replace(read_as(exported), quantity=Quantity.EXPORT)
    others = energy_columns(table, among, Quantity.OTHER)[:1]
    return replace(read_as(others, "kWh"), quantity=Quantity.OTHER) if others else None


def _export_columns(table: CellTable, among: list[int]) -> list[int]:
    """What was fed into the grid, or failing that what was generated."""
    found = energy_columns(table, among, Quantity.EXPORT)
    best = likeliest(
        table, choose.narrowed(found, choose.named(table, names.FEED_IN, found)), among
    )
    return best if all(names.is_tariff(table.names[column]) for column in best) else best[:1]


def _exports(values: ValueColumns, among: list[int]) -> ValueColumns | None:
    table = values.table
    if not (columns := _export_columns(table, among)):
        return None
    header = table.names[columns[0]]
    if not names.unit_in(header) and names.unit_in(table.names[values.columns[0]]):
        return None
    meaning = (
        replace(values.meaning, is_register=True) if names.has(names.REGISTER, header) else None
    )
    exports = replace(values, columns=columns, unit=names.unit_in(header) or values.unit)
    return replace(exports, meaning=meaning or values.meaning, old_register=None).as_exports()


def _revision(table: CellTable, options: ReadOptions, among: list[int]) -> TimeColumns | None:
    """The column that says when each row was last corrected, if its dates need no asking."""
    for column in choose.named(table, names.REVISION, among):
        if choose.holds_dates(table, column):
            with contextlib.suppress(EtdError):
                return one_date_column(table, column, options)
    return None


def _with_periods(values: ValueColumns, periods: Periods) -> ValueColumns:
    meaning = replace(
        values.meaning,
        stamps=periods.stamps,
        is_newest_first=is_newest_first(periods.start),
        has_months=periods.months is not None,
    )
    if periods.are_bills and meaning.is_register is None and not meaning.may_be_register:
        meaning = replace(meaning, is_register=False)
    return replace(values, meaning=meaning)


def recognise(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    if _is_about_meters(table, options):
        return None
    every = choose.every(table)
    times = reading_times(
        table, options, choose.without(every, [ids.named_id_column(table, every)])
    )
    if times is None:
        return None
    spare = choose.without(every, times.wanted)
    meters = _meter_columns(table, options, spare)
    id_column = None if meters else ids.repeating_id_column(table, options, spare, times.wanted)
    spare = choose.without(spare, [id_column, *meters])
    periods = find_periods(times, options, spare, id_column)
    spare = choose.without(spare, periods.wanted)
    series = series_columns(table, options, id_column, spare, times.wanted)
    label = label_column(table, options, spare, is_per_meter=False)
    among = choose.without(spare, [label, series.serial, *series.row_filter.values_of_column])
    if meters:
        values = value_columns(table, options, meters, among, name="meters", usual_unit=None)
    elif (found := _values(table, options, among)) is None:
        return None
    else:
        values = found
    values = _with_periods(values, periods)
    exports = None if meters else _exports(values, choose.without(among, values.columns))
    read_types = read_type_columns(table, options, choose.without(among, series.channels))

    taken = [*values.columns, values.unit_column, *(exports.columns if exports else ())]
    spare = choose.without(among, [*taken, *choose.named(table, names.CHANNEL, among)])
    details = detail_columns(table, options, choose.without(spare, read_types.columns), label)
    details = details.without_varying(id_column)
    facts = None
    if id_column is not None or periods.are_bills:
        facts = fact_columns(
            details,
            spare if values.old_register is None else spare + values.columns,
            serial=series.serial,
            decimal=values.decimal,
            is_billing=periods.are_days_or_longer,
        )
    parts = "tiers" if periods.are_bills and values.meaning.is_register is False else "channels"
    grid = Grid(
        table,
        options,
        series=series,
        values=values,
        time_columns=periods.wanted,
        when=periods.read,
        details=details,
        read_types=read_types,
        facts=facts,
        exports=exports,
        revision=_revision(table, options, spare),
        columns_are="meters" if meters else parts,
    )
    layout = "a row for each bill" if periods.are_bills else "a row for each reading"
    used = {"--time-column", "--value-column", *periods.used_options}
    parsed = grid.parsed("a column for each meter" if meters else layout, periods.name, used)
    unused = likeliest(table, energy_columns(table, among, Quantity.CONSUMPTION), among)
    unused = [c for c in choose.without(unused, values.wanted) if names.unit_in(table.names[c])]
    if not options.value_column:
        places = (f"{table.place()}: {table.name(column)}" for column in unused)
        parsed.tally.note("unused_columns", len(unused), places)
    periods.note_odd_months(parsed.tally)
    return replace(parsed, timezone=times.timezone)
