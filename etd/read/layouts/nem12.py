"""NEM12, the Australian market's interval format. nemreader parses its 200 and 400 records."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from etd.clock import DAY_S, to_local
from etd.read.arrays import text_array
from etd.read.cells import names
from etd.read.cells.channels import Channels, series_key
from etd.read.cells.dates import parse_date
from etd.read.cells.numbers import GARBLED, evident_decimal, parse_numbers
from etd.read.cells.times import check_years
from etd.read.files.table import Table
from etd.read.files.text_table import TextTable
from etd.read.options import ReadOptions
from etd.read.quality.account import Tally
from etd.read.readings import Batch, Meaning, Readings, Understood

ORDER = 20
# NEM12 keeps market time all year.
MARKET_OFFSET_S = 10 * 3600
NULL = "N"
"""The quality of "null data", which is written as zero."""
_EVENT_FIELDS = 6
Row = tuple[int, list[str]]


class _Day(NamedTuple):
    line: int
    date: int
    texts: list[str]
    is_null: np.ndarray


def _sections(table: TextTable) -> Iterator[list[Row]]:
    """Each channel's 200 record with the records below it, so that memory stays bounded."""
    section: list[Row] = []
    for line, cells in table.split(table.text_lines()):
        if cells[:1] == ["200"]:
            if section:
                yield section
            section = [(line, cells)]
        elif cells[:1] in (["300"], ["400"]):
            if not section:
                raise table.error("a NEM12 reading comes before any 200 record.", line)
            section.append((line, cells))
        elif section and any(cells[1:]) and cells[0] not in ("100", "500", "900"):
            raise table.error(f"'{cells[0][:40]}' is not a NEM12 record type.", line)
    if section:
        yield section


def _details(table: Table, line: int, cells: list[str]) -> Any:
    from nemreader.nem_reader import parse_200_row

    if len(cells) < 9 or cells[8] not in ("1", "5", "10", "15", "30", "60") or not cells[1]:
        raise table.error("the 200 record lacks its NMI or its interval length.", line)
    return parse_200_row(cells[:9])


def _days(table: Table, records: list[Row], minutes: int) -> list[_Day]:
    """nemreader would make an object of each value in a 300 record, and take garbled for empty."""
    from nemreader.nem_reader import parse_400_row

    slots, days = 1440 // minutes, list[_Day]()
    for line, cells in records:
        if cells[0] == "300":
            quality = cells[slots + 2] if len(cells) > slots + 2 else ""
            is_whole = re.fullmatch(r"[A-Za-z]\d*", quality) and re.fullmatch(r"\d{8}", cells[1])
            if not is_whole or (date := parse_date(cells[1], "ymd")) is None:
                cause = f"the 300 record is not a date, {slots} values and a quality."
                raise table.error(cause, line)
            days.append(_Day(line, date, cells[2 : slots + 2], np.full(slots, quality == NULL)))
            continue
        try:
            event: Any = parse_400_row(cells + [""] * _EVENT_FIELDS, minutes)
            day = days[-1]
        except (ValueError, IndexError) as error:
            raise table.error(f"not a valid 400 record ({error}).", line) from None
        day.is_null[event.start_interval - 1 : event.end_interval] = event.quality_method == NULL
    return days


def _values(table: Table, days: list[_Day], tally: Tally) -> np.ndarray:
    texts, slots = [text for day in days for text in day.texts], len(days[0].texts)
    values = parse_numbers(text_array(texts), evident_decimal(texts) or ".")
    values = np.where(np.concatenate([day.is_null for day in days]), np.nan, values)
    garbled = np.flatnonzero(values == GARBLED)
    tally.count("used", np.isfinite(values).sum())
    tally.count("missing", np.isnan(values).sum())
    tally.count("garbled", len(garbled))
    evidence = (
        f"{table.place(days[at // slots].line)}: '{texts[at][:40]}' is not a number"
        for at in garbled
    )
    tally.note("garbled", len(garbled), evidence)
    return values


def _batch(table: Table, section: list[Row], channels: Channels, timezone: str | None) -> Batch:
    (line, cells), *records = section
    details, tally = _details(table, line, cells), Tally()
    days, step_s = _days(table, records, details.interval_length), details.interval_length * 60
    channel, unit = channels.key(details.nmi_suffix), names.unit_in(details.uom)
    if channel is None or names.has(names.NOT_ENERGY, details.uom):
        tally.count("excluded", count := len(days) * DAY_S // step_s)
        where = f"{table.place(line)}: {details.nmi} {details.nmi_suffix}"
        tally.note("other_channels", count, [where])
        return Batch([], tally)
    if unit is None:
        raise table.error(f"the unit '{details.uom[:40]}' is not kWh, Wh, kW or W.", line)
    keys = [series_key(details.nmi, channel)]
    if not days:
        return Batch(keys)
    stamp_s = (np.array([[day.date * DAY_S] for day in days]) + np.arange(0, DAY_S, step_s)).ravel()
    check_years(table, None, stamp_s)
    if timezone:
        stamp_s = to_local(stamp_s - MARKET_OFFSET_S, timezone)
    values = _values(table, days, tally) * names.KWH_PER_UNIT[unit]
    readings = Readings.of(0, stamp_s, values, step_s=step_s).take(np.isfinite(values))
    return Batch(keys, tally, [(Meaning("NEM12", unit in names.POWER_UNITS), readings)])


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    if not isinstance(table, TextTable):
        return None
    opening = [[cell.upper() for cell in row[:2]] for row in table.first_rows]
    if ["100", "NEM13"] in opening:
        raise table.error("this is NEM13. etd reads NEM12; export bills as CSV instead.")
    if ["100", "NEM12"] not in opening and [row[0] for row in opening[:2]] != ["200", "300"]:
        return None
    channels = Channels(table, options.channel)
    batches = (_batch(table, section, channels, options.timezone) for section in _sections(table))
    return Understood([{"file": table.place(), "layout": "NEM12"}], batches)
