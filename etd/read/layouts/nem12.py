"""NEM12, the Australian market's interval format, parsed by nemreader."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from etd.read import names
from etd.read.arrays import text_array
from etd.read.clock import to_local
from etd.read.dates import parse_date
from etd.read.layouts.base.channels import Channels, series_key
from etd.read.layouts.base.times import check_years
from etd.read.numbers import GARBLED, evident_decimal, parse_numbers
from etd.read.options import DAY_S, ReadOptions
from etd.read.quality import Tally
from etd.read.readings import Batch, Meaning, Readings, Understood
from etd.read.table import Table
from etd.read.text_table import TextTable

ORDER = 20
# NEM12 keeps market time all year.
MARKET_OFFSET_S = 10 * 3600
_FIELDS_BESIDE_VALUES = 6
Row = tuple[int, list[str]]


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


def _parse(table: Table, section: list[Row]) -> list[Any]:
    from nemreader.nem_reader import parse_nem12_rows

    line, details = section[0]
    if len(details) < 9 or details[8] not in ("1", "5", "10", "15", "30", "60") or not details[1]:
        raise table.error("the 200 record lacks its NMI or its interval length.", line)
    slots = 1440 // int(details[8])
    for line, cells in section:
        # nemreader would skip such a record, or shift its values, without a word.
        has_quality = len(cells) > slots + 2 and re.fullmatch(r"[A-Za-z]\d*", cells[slots + 2])
        if cells[0] == "300" and not (
            has_quality
            and len(cells[1]) == 8
            and cells[1].isdigit()
            and parse_date(cells[1], "ymd")
        ):
            raise table.error(f"the 300 record is not a date, {slots} values and a quality.", line)
    padded = [cells + [""] * _FIELDS_BESIDE_VALUES for _, cells in section]
    try:
        channels = parse_nem12_rows([*padded, ["900"]]).readings[details[1]]
    except ValueError as error:
        line = section[int(str(error).split()[-1]) - 1][0]
        raise table.error(f"not a valid NEM12 record ({error.__cause__}).", line) from None
    return channels[details[4]]


def _values(
    table: Table, section: list[Row], slots: int, is_null: np.ndarray, tally: Tally
) -> np.ndarray:
    """Parsed here, because nemreader takes a garbled value for an empty one."""
    days = [(line, cells[2 : 2 + slots]) for line, cells in section if cells[0] == "300"]
    texts = [text for _, day in days for text in day]
    values = parse_numbers(text_array(texts), evident_decimal(texts) or ".")
    values = np.where(is_null, np.nan, values)
    garbled = np.flatnonzero(values == GARBLED)
    tally.count("used", np.isfinite(values).sum())
    tally.count("missing", np.isnan(values).sum())
    tally.count("garbled", len(garbled))
    evidence = (
        f"{table.place(days[at // slots][0])}: '{texts[at][:40]}' is not a number" for at in garbled
    )
    tally.note("garbled", len(garbled), evidence)
    return values


def _batch(table: Table, section: list[Row], channels: Channels, timezone: str | None) -> Batch:
    parsed = _parse(table, section)
    line, (_, nmi, _, _, suffix, _, _, unit_name, minutes, *_) = section[0]
    channel, unit, tally = channels.key(suffix), names.unit_in(unit_name), Tally()
    if channel is None or names.has(names.NOT_ENERGY, unit_name):
        tally.count("excluded", len(parsed))
        tally.note("other_channels", len(parsed), [f"{table.place(line)}: {nmi} {suffix}"])
        return Batch([], tally)
    if unit is None:
        raise table.error(f"the unit '{unit_name[:40]}' is not kWh, Wh, kW or W.", line)
    step_s = int(minutes) * 60
    days = np.array([reading.t_start for reading in parsed[:: DAY_S // step_s]], "M8[s]")
    stamp_s = (days.view(np.int64)[:, None] + np.arange(0, DAY_S, step_s)).ravel()
    check_years(table, None, stamp_s)
    if timezone:
        stamp_s = to_local(stamp_s - MARKET_OFFSET_S, timezone)
    # Quality N is "null data", written as zero.
    is_null = np.array([reading.quality_method == "N" for reading in parsed], bool)
    values = _values(table, section, DAY_S // step_s, is_null, tally) * names.KWH_PER_UNIT[unit]
    readings = Readings.of(0, stamp_s, values, step_s=step_s).take(np.isfinite(values))
    meaning = Meaning("NEM12", unit in names.POWER_UNITS)
    return Batch([series_key(nmi, channel)], tally, [(meaning, readings)])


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
