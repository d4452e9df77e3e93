"""The one way to choose a column: as an option names it, or else by its name and its first rows."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from etd.read.cells import names
from etd.read.cells.dates import is_date
from etd.read.cells.numbers import MISSING_WORDS, is_number
from etd.read.files.table import CellTable


def every(table: CellTable) -> list[int]:
    return list(range(len(table.names)))


def without(columns: Collection[int], taken: Collection[int | None]) -> list[int]:
    return sorted(set(columns) - set(taken))


def named(table: CellTable, pattern: re.Pattern[str], among: Collection[int]) -> list[int]:
    return [column for column in among if names.has(pattern, table.names[column])]


def listed(table: CellTable, columns: Collection[int]) -> str:
    shown = [f"'{table.name(column)[:40]}'" for column in list(columns)[:10]]
    return ", ".join(shown) + ("..." if len(columns) > 10 else "")


def by_option(table: CellTable, name: str | None) -> int | None:
    """The column that an option names, or numbers from 1, if this table has it."""
    if name is None:
        return None
    for spell in (str, names.words):
        found = [c for c in every(table) if spell(name) and spell(table.names[c]) == spell(name)]
        if len(found) > 1:
            numbers = " or ".join(str(column + 1) for column in found)
            raise table.error(f"several columns are named '{name}'. Give the number: {numbers}.")
        if found:
            return found[0]
    return int(name) - 1 if name.isdecimal() and 0 < int(name) <= len(table.names) else None


def several_by_option(table: CellTable, option: str | None) -> list[int]:
    """The columns that an option lists with commas, if this table has them all."""
    if option is None:
        return []
    if (whole := by_option(table, option)) is not None:
        return [whole]
    found = [by_option(table, name.strip()) for name in option.split(",")]
    return [] if None in found else [c for c in dict.fromkeys(found) if c is not None]


def absent(table: CellTable, option: str, name: str) -> Exception:
    columns = listed(table, every(table))
    return table.error(f"has no column '{name}' for {option}. It has {columns}.")


def narrowed(candidates: list[int], *preferences: Collection[int]) -> list[int]:
    """The candidates that meet each preference in turn. One that none meets is passed over."""
    for preferred in preferences:
        candidates = [column for column in candidates if column in preferred] or candidates
    return candidates


def only_one(table: CellTable, candidates: list[int], role: str, option: str) -> int | None:
    """The one candidate, if there is any. Between several, the user must choose."""
    if len(candidates) > 1:
        choices = (f"{option} {column + 1}" for column in candidates[:4])
        raise table.ask(f"{listed(table, candidates)} could each be {role}", *choices)
    return candidates[0] if candidates else None


def _filled(table: CellTable, column: int) -> Iterator[str]:
    """A column's first cells, without empty ones and repetitions of the header."""
    texts = (row[column] for row in table.sample)
    return (t for t in texts if t.lower() not in MISSING_WORDS and t != table.names[column])


def is_filled(table: CellTable, column: int) -> bool:
    return any(_filled(table, column))


def mostly(table: CellTable, column: int, test: Callable[[str], object]) -> bool:
    texts = list(islice(_filled(table, column), 40))
    return bool(texts) and 2 * sum(bool(test(text)) for text in texts) >= len(texts)


def always(table: CellTable, column: int, test: Callable[[str], object]) -> bool:
    texts = set(_filled(table, column))
    return bool(texts) and all(map(test, texts))


def variety(table: CellTable, *columns: int | None) -> int:
    """How many different combinations these columns have in the first rows."""
    cells = ([row[column] for row in table.sample] for column in columns if column is not None)
    return len(set(zip(*cells, strict=True))) or min(1, len(table.sample))


def is_unique(table: CellTable, column: int) -> bool:
    texts = table.texts(column)
    return 0 < len(texts) == len(set(texts))


def holds_numbers(table: CellTable, column: int) -> bool:
    unit = (names.unit_in(table.names[column]) or "").lower()
    return mostly(table, column, lambda text: is_number(text.lower().removesuffix(unit).strip()))


def holds_dates(table: CellTable, column: int) -> bool:
    """Bare digits are dates only under a name that says so, or under none."""
    name = table.names[column]
    if mostly(table, column, lambda text: re.fullmatch(r"\d+([.,]\d+)?|\d{8}T\d+Z?", text)):
        is_stamp = mostly(table, column, lambda text: re.match(r"\d{6}|[3-6]\d{4}", text))
        is_first_unnamed = column == 0 and not any(table.names)
        return is_stamp and (names.has(names.TIME, name) or is_first_unnamed)
    return mostly(table, column, is_date)
