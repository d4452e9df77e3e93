"""Finding the table among a file's first rows: below titles, with or without a header."""

from collections import Counter
from dataclasses import dataclass

from etd.read.cells import names
from etd.read.cells.dates import is_date
from etd.read.cells.numbers import is_number

MAX_TITLE_ROWS = 60
# Enough cells to tell what a row is, however wide the table.
_CELLS_JUDGED = 60


@dataclass(frozen=True)
class Header:
    names: list[str]
    """'' for a column without a name."""
    first_data_row: int
    title: list[str]


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _is_reading(row: list[str]) -> bool:
    cells = _filled(row)[:_CELLS_JUDGED]
    dates = sum(map(is_date, cells))
    has_number = any(is_number(cell) and not is_date(cell) for cell in cells)
    is_unix_time = len(cells) > 1 and any(len(c) in (10, 13) and c.isdigit() for c in cells)
    return has_number and (dates > 0 or (is_unix_time and all(map(is_number, cells))))


def _header_score(row: list[str]) -> int:
    cells = _filled(row)[:_CELLS_JUDGED]
    texts = [cell for cell in cells if not is_number(cell) or is_date(cell)]
    return len(texts) + 2 * sum(map(names.is_known, texts))


def _is_units_row(row: list[str], above: list[str]) -> bool:
    """Whether the row only underlines the one above, or gives its units."""
    cells = _filled(row)
    if cells and all(set(cell) <= set("-=") for cell in cells):
        return True
    has_unit = any(names.unit_in(cell) and len(names.without_unit(cell)) < 4 for cell in cells)
    has_data = any(character.isdigit() for cell in cells for character in cell)
    is_below_names = len(_filled(above)) >= len(cells) and not any(map(is_date, above))
    return has_unit and not has_data and is_below_names and len(row[0]) != 1


def _date_column(row: list[str]) -> int | None:
    return next((at for at, cell in enumerate(row[:_CELLS_JUDGED]) if is_date(cell)), None)


def _first_reading(rows: list[list[str]]) -> int | None:
    """The first of two readings in a row, with their date where most readings have it.

    A title may also hold a date and a number.
    """
    filled = [n for n, row in enumerate(rows[: 2 * MAX_TITLE_ROWS]) if any(row)] or [0]
    date_at = {n: _date_column(rows[n]) for n in filled if _is_reading(rows[n])}
    usual = Counter(reversed(date_at.values())).most_common(1)
    readings = {n for n, column in date_at.items() if column == usual[0][0]}
    pairs = zip(filled, [*filled[1:], filled[-1]], strict=True)
    return next(
        (n for n, after in pairs if {n, after} <= readings and n < MAX_TITLE_ROWS + 2), None
    )


def _header_row(rows: list[list[str]], first_reading: int | None) -> int | None:
    above = rows[: MAX_TITLE_ROWS if first_reading is None else first_reading]
    body = [row for row in rows[first_reading or 0 :][: 2 * MAX_TITLE_ROWS] if any(row)]
    usual_count = sorted(len(_filled(row)) for row in body)[len(body) // 2]
    candidates = [n for n, row in enumerate(above) if len(_filled(row)) > usual_count / 2]
    if first_reading is not None:
        # A title block may be a table of its own, with more names than the header has.
        for n in reversed(candidates):
            cells = _filled(rows[n])[:_CELLS_JUDGED]
            is_named = any(map(names.is_known, cells)) and len(cells) >= usual_count
            is_data = any(is_date(cell) or is_number(cell) for cell in cells)
            if is_named and not is_data and not _is_units_row(rows[n], rows[n - 1] if n else []):
                return n
    best = max(candidates, key=lambda n: _header_score(rows[n]), default=None)
    if best is None:
        return None
    # A lone date is a reading whose value is missing.
    is_data = sum(map(is_date, rows[best][:_CELLS_JUDGED])) == 1
    return None if is_data and not any(map(names.is_known, rows[best])) else best


def find_header(rows: list[list[str]]) -> Header:
    """`rows` are the file's first rows as clean text, of which at least one is filled."""
    filled = [n for n, row in enumerate(rows[: MAX_TITLE_ROWS + 2]) if any(row)] or [0]
    first_reading = _first_reading(rows)
    at = _header_row(rows, first_reading)
    if at is None:
        dated = (n for n in filled if len(rows[n]) > 1 and is_date(rows[n][0]))
        first = min(next(dated, len(rows)), filled[0] if first_reading is None else first_reading)
        header, title_rows = [], rows[:first]
    else:
        first, header, title_rows = at + 1, list(rows[at]), rows[:at]
        if first < len(rows) and _is_units_row(rows[first], header):
            for column, unit in enumerate(rows[first][: len(header)]):
                if names.unit_in(unit) and not names.unit_in(header[column]):
                    header[column] += f" ({unit})"
            first += 1
    widths = Counter(len(row) for row in rows[first:] if any(row))
    width = widths.most_common(1)[0][0] if widths else 0
    while header and not header[-1] and len(header) > width:
        header.pop()
    is_spare_empty = not any(any(row[len(header) :]) for row in rows[first:])
    if at is None or is_spare_empty:
        header += [""] * (width - len(header))
    return Header(header, first, [cell for row in title_rows for cell in row if cell])
