"""Which of a table's columns is which, judged by name and by the first rows."""

import re
from collections.abc import Callable, Collection

from etd.read.cells import names
from etd.read.cells.dates import is_date, parse_clock, parse_clock_range
from etd.read.cells.numbers import MISSING_WORDS, is_number
from etd.read.files.table import Table
from etd.read.options import ReadOptions


def named(
    table: Table, pattern: re.Pattern[str], among: Collection[int] | None = None
) -> list[int]:
    columns = range(len(table.names)) if among is None else among
    return [column for column in columns if names.has(pattern, table.names[column])]


def chosen(table: Table, name: str | None) -> int | None:
    """The column that an option names, or numbers from 1, if this table has it."""
    if name is None:
        return None
    for spell in (str, names.words):
        if spell(name) and spell(name) in (spelled := [spell(other) for other in table.names]):
            return spelled.index(spell(name))
    return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(table.names) else None


def required(table: Table, name: str | None, option: str) -> int | None:
    column = chosen(table, name)
    if name is not None and column is None:
        raise table.error(f"has no column '{name}' for {option}. It has {listed(table)}.")
    return column


def listed(table: Table, columns: Collection[int] | None = None) -> str:
    columns = range(len(table.names)) if columns is None else columns
    shown = [f"'{table.name(column)[:40]}'" for column in list(columns)[:10]]
    return ", ".join(shown) + ("..." if len(columns) > 10 else "")


def mostly(table: Table, column: int, test: Callable[[str], object]) -> bool:
    texts = [text for text in table.texts(column) if text.lower() not in MISSING_WORDS][:40]
    return bool(texts) and 2 * sum(bool(test(text)) for text in texts) >= len(texts)


def holds_numbers(table: Table, column: int) -> bool:
    unit = (names.unit_in(table.names[column]) or "").lower()
    return mostly(table, column, lambda text: is_number(text.lower().removesuffix(unit).strip()))


def holds_dates(table: Table, column: int) -> bool:
    """Bare digits are dates only under a name that says so, or under none."""
    name = table.names[column]
    if mostly(table, column, lambda text: re.fullmatch(r"\d+([.,]\d+)?|\d{8}T\d+Z?", text)):
        is_stamp = mostly(table, column, lambda text: re.match(r"\d{6}|[3-6]\d{4}", text))
        is_first_unnamed = column == 0 and not any(table.names)
        return is_stamp and (names.has(names.TIME, name) or is_first_unnamed)
    return mostly(table, column, is_date)


def holds_clock_times(table: Table, column: int) -> bool:
    if names.has(names.HOUR, table.names[column]) and mostly(table, column, str.isdigit):
        return True
    return mostly(table, column, lambda t: parse_clock(t) or parse_clock_range(t) is not None)


def is_unique(table: Table, column: int) -> bool:
    texts = table.texts(column)
    return 0 < len(texts) == len(set(texts))


def id_column(table: Table, options: ReadOptions, among: Collection[int]) -> int | None:
    if options.id_column is not None:
        return required(table, options.id_column, "--id-column")
    return known_id_column(table, among)


def known_id_column(table: Table, among: Collection[int]) -> int | None:
    for pattern in names.IDS:
        # Sorted by name, so that the order of the columns changes nothing.
        if found := sorted(named(table, pattern, among), key=lambda c: names.words(table.names[c])):
            return found[0]
    return None


def row_id_column(table: Table, among: Collection[int]) -> int | None:
    """In a table with a row for each meter, a column that can only be the id."""
    unique = [column for column in among if is_unique(table, column)]
    texts = [c for c in unique if not holds_numbers(table, c) and not holds_dates(table, c)]
    return next(iter(named(table, names.LAST_RESORT_ID, unique) or texts), None)


def inspection_column(table: Table, among: Collection[int]) -> int | None:
    return next((c for c in named(table, names.INSPECTION, among) if holds_dates(table, c)), None)
