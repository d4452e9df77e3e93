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
    title: str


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


def _is_units_row(row: list[str]) -> bool:
    cells = _filled(row)
    is_unit = [len(names.words(cell)) < 4 and names.unit_in(cell) is not None for cell in cells]
    has_data = any(character.isdigit() for cell in cells for character in cell)
    is_dashes = bool(cells) and all(set(cell) <= set("-=") for cell in cells)
    return is_dashes or (any(is_unit) and not has_data and (not row[0] or len(row[0]) > 1))


def _header_row(rows: list[list[str]], first_reading: int | None) -> int | None:
    above = rows[: MAX_TITLE_ROWS if first_reading is None else first_reading]
    body = [row for row in rows[first_reading or 0 :][: 2 * MAX_TITLE_ROWS] if any(row)]
    usual_count = sorted(len(_filled(row)) for row in body)[len(body) // 2]
    candidates = [n for n, row in enumerate(above) if len(_filled(row)) > usual_count / 2]
    best = max(candidates, key=lambda n: _header_score(rows[n]), default=None)
    if best is None:
        return None
    # A lone date is a reading whose value is missing.
    is_data = sum(map(is_date, rows[best][:_CELLS_JUDGED])) == 1
    return None if is_data and not any(map(names.is_known, rows[best])) else best


def find_header(rows: list[list[str]]) -> Header:
    """`rows` are the file's first rows as clean text, of which at least one is filled."""
    filled = [n for n, row in enumerate(rows[: MAX_TITLE_ROWS + 2]) if any(row)] or [0]
    is_reading = {n: _is_reading(rows[n]) for n in filled}
    # Two in a row, as a title may also hold a date and a number.
    pairs = zip(filled, [*filled[1:], filled[-1]], strict=True)
    first_reading = next((n for n, after in pairs if is_reading[n] and is_reading[after]), None)
    at = _header_row(rows, first_reading)
    if at is None:
        dated = (n for n in filled if len(rows[n]) > 1 and is_date(rows[n][0]))
        first = min(next(dated, len(rows)), filled[0] if first_reading is None else first_reading)
        header, title_rows = [], rows[:first]
    else:
        first, header, title_rows = at + 1, list(rows[at]), rows[:at]
        if first < len(rows) and _is_units_row(rows[first]):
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
    return Header(header, first, " ".join(cell for row in title_rows for cell in row if cell))
