"""The column that names each row's meter."""

import re
from collections.abc import Collection, Set

from etd.read.cells import names
from etd.read.columns import choose
from etd.read.files.table import CellTable
from etd.read.options import ReadOptions


def folded(meter_id: str) -> str:
    """What ids have in common that differ only in letter case or a last period."""
    return meter_id.casefold().rstrip(".")


def loose(meter_id: str) -> str:
    """What 'House 1' in a table of attributes has in common with the meter 'House1'."""
    return "".join(folded(meter_id).replace("_", " ").split())


def looks_like_id(text: str) -> bool:
    return re.fullmatch(r"(?=.*\d)[\w/-]+( \d+)?", text) is not None


def named_id_column(table: CellTable, among: Collection[int]) -> int | None:
    for pattern in names.IDS:
        found = [c for c in choose.named(table, pattern, among) if table.texts(c)]
        if found:
            # Sorted by name, so that the order of the columns changes nothing.
            return min(found, key=lambda column: names.words(table.names[column]))
    return None


def id_column(table: CellTable, options: ReadOptions, among: Collection[int]) -> int | None:
    """The column that the option names, or else one with a known name."""
    if options.id_column is None:
        return named_id_column(table, among)
    if (column := choose.by_option(table, options.id_column)) is None:
        raise choose.absent(table, "--id-column", options.id_column)
    return column


def repeating_id_column(
    table: CellTable, options: ReadOptions, among: Collection[int], time_columns: list[int]
) -> int | None:
    """The id in a table with many rows for each meter. None means that the file is one meter."""
    if choose.variety(table, *time_columns) == len(table.sample) > 2:
        # Under the name "id", a new number for every new stamp counts the rows.
        counters = [
            column
            for column in among
            if names.words(table.names[column]) == "id"
            and choose.is_unique(table, column)
            and choose.holds_numbers(table, column)
        ]
        among = choose.without(among, counters)
    if (found := id_column(table, options, among)) is not None:
        return found
    if not any(table.names):
        texts = [c for c in among if table.texts(c) and not choose.holds_numbers(table, c)]
        return texts[0] if len(texts) == 1 else None
    channels = choose.named(table, names.CHANNEL, among) + [
        column
        for column in choose.named(table, names.MAYBE_CHANNEL, among)
        if choose.always(table, column, names.quantity_in)
    ]
    others = choose.without(among, channels)
    maybe = [
        c for c in choose.named(table, names.MAYBE_ID, others) if not choose.is_unique(table, c)
    ]
    if maybe:
        return maybe[0]
    # Under any name, long codes before the time are ids.
    for column in (column for column in others if column < min(time_columns)):
        is_code = choose.always(table, column, lambda text: len(text) > 4 and looks_like_id(text))
        if is_code and not names.is_known(table.names[column]):
            is_counter = choose.variety(table, *time_columns) == choose.variety(table, column) > 2
            return None if is_counter and choose.is_unique(table, column) else column
    return None


def unique_id_column(table: CellTable, among: Collection[int]) -> int | None:
    """In a table with a row for each meter, the id under a name that is not known."""
    unique = [c for c in among if choose.is_unique(table, c) and not choose.holds_dates(table, c)]
    codes = [column for column in unique if choose.always(table, column, looks_like_id)]
    texts = [column for column in unique if not choose.holds_numbers(table, column)]
    row_numbers = choose.named(table, names.ROW_NUMBER, unique)
    described = choose.without(unique, row_numbers)
    best = choose.narrowed(
        choose.named(table, names.MAYBE_ID, unique) or sorted({*codes, *texts}),
        choose.without(unique, choose.named(table, names.ADDRESS, unique)),
        described,
        codes,
        described[:1],
    )
    return choose.only_one(table, best, "the meter's id", "--id-column")


def matching_id_column(table: CellTable, options: ReadOptions, loose_ids: Set[str]) -> int | None:
    """The id in a table without readings. `loose_ids` are those of the meters that were read."""
    every = choose.every(table)
    matches = [len(loose_ids & set(map(loose, table.texts(column)))) for column in every]
    asked, known = choose.by_option(table, options.id_column), named_id_column(table, every)
    named = [column for column in (asked, known) if column is not None]
    if matching := [column for column in named if matches[column]]:
        return matching[0]
    best = max(every, key=matches.__getitem__)
    is_whole_column = 2 * matches[best] >= min(choose.variety(table, best), len(loose_ids)) > 0
    # Small numbers, such as a count of rooms, can match numbered meters by chance.
    if is_whole_column and (not named or choose.is_unique(table, best)):
        return best
    return named[0] if named else unique_id_column(table, every)
