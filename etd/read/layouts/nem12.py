"""NEM12, the Australian market's interval format, parsed by nemreader."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from etd.read import names
from etd.read.clock import to_local
from etd.read.dates import parse_date
from etd.read.layouts.channels import Channels, series_key
from etd.read.layouts.times import check_years
from etd.read.options import DAY_S, ReadOptions
from etd.read.readings import Batch, Meaning, Readings, Understood
from etd.read.table import Table
from etd.read.text_table import TextTable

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
        elif section and any(cells) and cells[0] not in ("100", "500", "900"):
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
        if cells[0] == "300" and not (has_quality and parse_date(cells[1], "ymd")):
            raise table.error(f"the 300 record is not a date, {slots} values and a quality.", line)
    padded = [cells + [""] * _FIELDS_BESIDE_VALUES for _, cells in section]
    try:
        channels = parse_nem12_rows([*padded, ["900"]]).readings[details[1]]
    except ValueError as error:
        line = section[int(str(error).split()[-1]) - 1][0]
        raise table.error(f"not a valid NEM12 record ({error.__cause__}).", line) from None
    return channels[details[4]]


def _batch(table: Table, section: list[Row], channels: Channels, timezone: str | None) -> Batch:
    parsed = _parse(table, section)
    line, (_, nmi, _, _, suffix, _, _, unit_name, minutes, *_) = section[0]
    channel, unit = channels.key(suffix), names.unit_in(unit_name)
    if channel is None or names.has(names.NOT_ENERGY, unit_name):
        batch = Batch([])
        batch.tally.count("excluded", len(parsed))
        batch.tally.note("other_channels", len(parsed), [f"{table.place(line)}: {nmi} {suffix}"])
        return batch
    if unit is None:
        raise table.error(f"the unit '{unit_name[:40]}' is not kWh, Wh, kW or W.", line)
    step_s = int(minutes) * 60
    days = np.array([reading.t_start for reading in parsed[:: DAY_S // step_s]], "M8[s]")
    stamp_s = (days.view(np.int64)[:, None] + np.arange(0, DAY_S, step_s)).ravel()
    check_years(table, None, stamp_s)
    if timezone:
        stamp_s = to_local(stamp_s - MARKET_OFFSET_S, timezone)
    # Quality N is "null data", written as zero.
    values = np.array([None if r.quality_method == "N" else r.read_value for r in parsed], float)
    texts = [
        (n, text)
        for n, cells in section
        if cells[0] == "300"
        for text in cells[2:][: DAY_S // step_s]
    ]
    is_used = np.isfinite(values)
    unused = [(texts[at], parsed[at].quality_method) for at in np.flatnonzero(~is_used)]
    garbled = [
        f"{table.place(n)}: '{text[:40]}' is not a number"
        for (n, text), quality in unused
        if text and quality != "N"
    ]
    batch = Batch([series_key(nmi, channel)])
    batch.tally.fates.update(
        used=int(is_used.sum()), garbled=len(garbled), missing=len(unused) - len(garbled)
    )
    batch.tally.note("garbled", len(garbled), garbled)
    readings = Readings.of(0, stamp_s, values * names.KWH_PER_UNIT[unit], step_s=step_s)
    batch.readings.append((Meaning("NEM12", unit in names.POWER_UNITS), readings.take(is_used)))
    return batch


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
