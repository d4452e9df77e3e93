"""NEM12 and NEM13, the Australian market's formats for interval data and for bills.

nemreader parses the 200, 250 and 400 records. The rules are those of AEMO's Meter Data File Format
specification and its National Metering Identifier procedure.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from etd.clock import DAY_S, to_local
from etd.intervals import MONTH_S
from etd.read.arrays import distinct_rows, text_array
from etd.read.cells import names
from etd.read.cells.dates import parse_date
from etd.read.cells.names import Quantity
from etd.read.cells.numbers import GARBLED, evident_decimal, parse_numbers
from etd.read.cells.stamps import NO_TIME, within_years
from etd.read.columns.channels import asked_channels, channel_key
from etd.read.files.table import CellTable
from etd.read.files.text_table import TextTable
from etd.read.layouts.streams import SELF_DESCRIBING_OPTIONS, stream_batch
from etd.read.options import ReadOptions
from etd.read.readings import Batch, FactRows, Meaning, ParsedTable, Readings
from etd.read.tally import Tally

# NEM12 keeps market time all year.
MARKET_OFFSET_S = 10 * 3600
NULL, FORWARD_ESTIMATE = "N", "E"
"""Quality flags. Null data is written as zero."""
ESTIMATES = ["E", "S", "F"]
"""A forward estimate, a substitute and a final substitute."""
# A suffix's first letter, best first: the master meter, the average, the check meter, and the net.
_LETTERS_OF_QUANTITY = {Quantity.CONSUMPTION: "EDFN", Quantity.EXPORT: "BAC"}
_EVENT_FIELDS, _BILL_FIELDS = 6, 23
Row = tuple[int, list[str]]


class _Day(NamedTuple):
    line: int
    date: int
    texts: list[str]
    quality: np.ndarray
    """Each slot's flag."""
    updated: int
    """The digits of the time at which the record was last changed."""


def _whole_records(table: TextTable) -> Iterator[Row]:
    """Some writers break a long 300 record after a comma, and go on in the next line."""
    begun: Row | None = None
    for line, cells in table.split(table.text_lines()):
        if begun:
            line, cells = begun[0], begun[1][:-1] + cells
        is_broken = cells[:1] == ["300"] and len(cells) > 2 and cells[-2] and not cells[-1]
        begun = (line, cells) if is_broken and not any(c[:1].isalpha() for c in cells) else None
        if not begun:
            yield line, cells
    if begun:
        yield begun


def _records(table: TextTable, has_header: bool) -> Iterator[Row]:
    """The records that hold data. A file that opens with a 100 record must close with a 900."""
    is_open = has_begun = False
    for line, cells in _whole_records(table):
        kind = cells[0] if cells else ""
        if kind in ("100", "900"):
            is_open = kind == "100"
        elif kind in ("200", "250", "300", "400"):
            is_open = has_begun = True
            yield line, cells
        elif has_begun and any(cells[1:]) and kind not in ("500", "550"):
            raise table.error(f"'{kind[:40]}' is not a NEM12 or NEM13 record type.", line)
    if has_header and is_open:
        raise table.error(
            "has no closing 900 record, so it may be cut short. Get the file again or, if you "
            "know it to be whole, add a last line that says 900."
        )


def _sections(table: CellTable, records: Iterator[Row]) -> Iterator[list[Row]]:
    """Each channel's 200 or 250 record with the records below it, so that memory stays bounded."""
    section: list[Row] = []
    for line, cells in records:
        if cells[0] in ("200", "250"):
            if section:
                yield section
            section = []
        elif not section:
            raise table.error("a NEM12 reading comes before any 200 record.", line)
        section.append((line, cells))
    if section:
        yield section


def _suffix_quantity(suffix: str, configuration: str) -> Quantity:
    """A check meter repeats its master, so it counts only where there is none."""
    suffix = suffix.upper()
    present = {suffix, *re.findall("..", configuration.upper())}
    for quantity, letters in _LETTERS_OF_QUANTITY.items():
        if suffix[:1] and suffix[0] in letters:
            best = next(letter for letter in letters if letter + suffix[1:] in present)
            return quantity if best == suffix[0] else Quantity.OTHER
    return Quantity.OTHER if suffix[:1].isalpha() else Quantity.CONSUMPTION


def _revision(quality: Any, updated: Any) -> np.ndarray:
    """The later update stands, but a forward estimate never replaces a reading."""
    return updated + (np.asarray(quality) != FORWARD_ESTIMATE) * 10**15


def _digits(stamp: str) -> int:
    return int(stamp.ljust(14, "0")) if re.fullmatch("[0-9]{8,14}", stamp) else 0


def _days(table: CellTable, records: list[Row], minutes: int) -> list[_Day]:
    """nemreader would make an object of each value in a 300 record, and take garbled for empty."""
    from nemreader.nem_reader import parse_400_row

    slots, days = 1440 // minutes, list[_Day]()
    for line, cells in records:
        if cells[0] == "300":
            quality, _, _, updated = [*cells[slots + 2 :], "", "", "", ""][:4]
            is_whole = re.fullmatch(r"[A-Za-z]\d*", quality) and re.fullmatch(r"\d{8}", cells[1])
            if not is_whole or (date := parse_date(cells[1], "ymd")) is None:
                cause = f"the 300 record is not a date, {slots} values and a quality."
                raise table.error(cause, line)
            flags = np.full(slots, quality[0].upper())
            days.append(_Day(line, date, cells[2 : slots + 2], flags, _digits(updated)))
            continue
        try:
            event: Any = parse_400_row(cells + [""] * _EVENT_FIELDS, minutes)
            day = days[-1]
        except (ValueError, IndexError) as error:
            raise table.error(f"not a valid 400 record ({error}).", line) from None
        day.quality[event.start_interval - 1 : event.end_interval] = event.quality_method.upper()
    return days


def _interval_batch(
    table: CellTable, days: list[_Day], step_s: int, timezone: str | None
) -> tuple[Readings, FactRows, Tally]:
    texts, slots, tally = [text for day in days for text in day.texts], DAY_S // step_s, Tally()
    dates = np.repeat([day.date for day in days], slots)
    stamp_s = within_years(dates * DAY_S + np.tile(np.arange(0, DAY_S, step_s), len(days)))
    quality = np.concatenate([day.quality for day in days])
    values = parse_numbers(text_array(texts), evident_decimal(texts) or ".")
    values = np.where(quality == NULL, np.nan, np.where(stamp_s == NO_TIME, GARBLED, values))
    garbled, is_used = np.flatnonzero(values == GARBLED), np.isfinite(values)
    tally.count("used", is_used.sum())
    tally.count("missing", np.isnan(values).sum())
    evidence = (
        f"{table.place(days[at // slots].line)}: "
        + (
            "the date is impossible"
            if stamp_s[at] == NO_TIME
            else f"'{texts[at][:40]}' is not a number"
        )
        for at in garbled
    )
    tally.set_aside("garbled", "garbled", len(garbled), evidence)
    readings = Readings.of(
        0,
        to_local(stamp_s - MARKET_OFFSET_S, timezone) if timezone else stamp_s,
        values,
        step_s=step_s,
        read_type=np.isin(quality, ESTIMATES),
        revision=_revision(quality, np.repeat([day.updated for day in days], slots)),
    )
    flags, flag_of_slot = np.unique(quality, return_inverse=True)
    rows = distinct_rows(dates, flag_of_slot)[0]
    rows = rows[(quality[rows] != "A") & (stamp_s[rows] != NO_TIME)]
    columns: dict[str, Any] = {"quality": (flags.tolist(), flag_of_slot[rows])}
    return readings.take(is_used), FactRows(np.zeros(len(rows), int), dates[rows], columns), tally


def _bill_batch(table: CellTable, line: int, bill: Any) -> tuple[Readings, FactRows, Tally]:
    ends = (bill.previous_register_read_datetime, bill.current_register_read_datetime)
    start_s, end_s = within_years(np.array(ends, "M8[D]").astype("M8[s]").view(np.int64))
    if not NO_TIME < start_s <= end_s:
        raise table.error("the 250 record's dates are missing, or run backwards.", line)
    quality, length_s = bill.current_quality_method[:1].upper(), max(end_s - start_s, DAY_S)
    updated = _digits(f"{bill.update_datetime:%Y%m%d%H%M%S}") if bill.update_datetime else 0
    readings = Readings.of(
        0,
        np.array([start_s]),
        np.array([abs(bill.quantity) if bill.direction_indicator == "I" else bill.quantity]),
        length_s=length_s,
        step_s=MONTH_S,
        read_type=quality in ESTIMATES,
        revision=_revision(quality, updated),
    )
    first = np.zeros(1, int)
    columns: dict[str, Any] = {
        "kwh": readings.value * names.KWH_PER_UNIT[names.unit_in(bill.uom) or "kWh"],
        "days": np.array([length_s / DAY_S]),
        "quality": ([quality], first),
        "serial": ([bill.meter_serial_number], first),
    }
    facts, tally = FactRows(first, np.array([(start_s + length_s - 1) // DAY_S]), columns), Tally()
    tally.count("used", 1)
    return readings, facts, tally


def _batch(table: CellTable, section: list[Row], options: ReadOptions) -> Batch:
    from nemreader.nem_reader import parse_200_row, parse_250_row

    (line, cells), *records = section
    channel: Any
    if cells[0] == "250":
        try:
            channel = parse_250_row(cells + [""] * _BILL_FIELDS)
        except ValueError as error:
            raise table.error(f"not a valid 250 record ({error}).", line) from None
        # The direction is the grid's: it exports to the customer.
        quantity = Quantity.EXPORT if channel.direction_indicator == "I" else Quantity.CONSUMPTION
        readings, facts, tally = _bill_batch(table, line, channel)
    else:
        minutes = int(cells[8]) if len(cells) > 8 and cells[8].isdecimal() else 0
        if minutes not in (1, 5, 10, 15, 30, 60) or not cells[1]:
            raise table.error("the 200 record lacks its NMI or its interval length.", line)
        channel = parse_200_row(cells[:9])
        quantity = _suffix_quantity(channel.nmi_suffix, channel.nmi_configuration)
        if not (days := _days(table, records, minutes)):
            return Batch([])
        readings, facts, tally = _interval_batch(table, days, 60 * minutes, options.timezone)
    if asked := asked_channels(options):
        if option := asked.get(names.words(channel.nmi_suffix)):
            quantity = Quantity.CONSUMPTION
            tally.used_options.add(option)
        elif quantity == Quantity.CONSUMPTION:
            quantity = Quantity.OTHER
    if names.has(names.NOT_ELECTRICITY, channel.uom):
        quantity = Quantity.OTHER
    if (unit := names.unit_in(channel.uom)) is None and quantity != Quantity.OTHER:
        raise table.error(f"the unit '{channel.uom[:40]}' is not kWh, Wh, kW or W.", line)
    if unit == options.unit:
        tally.used_options.add("--unit")
    where = f"{table.place(line)}: {channel.nmi} {channel.nmi_suffix}"
    batch = stream_batch(
        channel.nmi,
        channel_key(channel.nmi_suffix),
        readings,
        tally,
        quantity=quantity,
        meaning=Meaning("NEM", is_power=unit in names.POWER_UNITS),
        kwh_per_unit=names.KWH_PER_UNIT[unit or "kWh"],
        where=where,
    )
    batch.facts = facts if quantity == Quantity.CONSUMPTION else None
    return batch


def recognise(table: CellTable, options: ReadOptions) -> ParsedTable | None:
    if not isinstance(table, TextTable):
        return None
    opening = [[cell.upper() for cell in row[:2]] for row in table.first_rows]
    named = [name for name in ("NEM12", "NEM13") if ["100", name] in opening]
    if not named and [row[0] for row in opening[:2]] != ["200", "300"]:
        return None
    sections = _sections(table, _records(table, has_header=bool(named)))
    return ParsedTable(
        table.place(file=str(table.file)),
        [{"file": table.place(), "layout": named[0] if named else "NEM12"}],
        (_batch(table, section, options) for section in sections),
        Tally(used_options=set(SELF_DESCRIBING_OPTIONS)),
    )
