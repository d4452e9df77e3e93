"""Green Button, the XML format of North American utilities (NAESB's ESPI, in an Atom feed).

Entries are tied by their links: a UsagePoint has MeterReadings, each of which has a ReadingType
and IntervalBlocks.
"""

import calendar
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

import numpy as np

from etd.clock import DAY_S
from etd.errors import EtdError
from etd.intervals import nearest_step
from etd.read.cells.names import Quantity
from etd.read.cells.stamps import Stamps
from etd.read.columns.times import local_times
from etd.read.files.inputs import InputFile
from etd.read.layouts.streams import SELF_DESCRIBING_OPTIONS, stream_batch
from etd.read.limits import unpacked_limit
from etd.read.options import ReadOptions
from etd.read.readings import Batch, Meaning, ParsedTable, Readings
from etd.read.tally import Tally

WATT_HOURS, ELECTRICITY = "72", "0"
FORWARD, NET, REVERSE = "1", "4", "19"
RUNNING_TOTALS = ("1", "3", "9")
"""Values of accumulationBehaviour: bulk quantity, cumulative and summation."""
ESTIMATES = {"7", "8", "9", "12"}
"""Qualities: edited by hand, estimated from a reference day, interpolated, and projected."""
_NO_RULE = "FFFFFFFF"


@dataclass
class _Entry:
    kind: str
    path: str
    related: list[str]
    fields: dict[str, str]
    readings: np.ndarray
    """For an IntervalBlock: rows of start, duration, value, and whether it is an estimate."""


@dataclass
class _Stream:
    """One MeterReading."""

    meter_id: str
    fields: dict[str, str]
    """Those of its ReadingType."""
    is_electricity: bool
    blocks: list[np.ndarray] = field(default_factory=list)


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _fields(element: ElementTree.Element) -> dict[str, str]:
    return {_name(inner): (inner.text or "").strip() for inner in element.iter()}


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text, re.ASCII) else np.nan


def _entry(element: ElementTree.Element, readings: list[list[float]]) -> _Entry:
    links = [(link.get("rel"), link.get("href", "")) for link in element.iterfind("{*}link")]
    own = [href for wanted in ("self", "up") for rel, href in links if rel == wanted]
    content = element.find("{*}content/*")
    return _Entry(
        kind="" if content is None else _name(content),
        path=own[0] if own else "",
        related=[href for rel, href in links if rel == "related"],
        fields={} if content is None or readings else _fields(content),
        readings=np.array(readings).reshape(-1, 4),
    )


def _entries(file: InputFile) -> Iterator[_Entry]:
    readings: list[list[float]] = []
    limit = unpacked_limit(file.path.stat().st_size)
    with file.open() as stream:
        try:
            for _, element in ElementTree.iterparse(stream):
                if _name(element) == "IntervalReading":
                    cells = _fields(element)
                    numbers = [
                        _number(cells.get(name, "")) for name in ("start", "duration", "value")
                    ]
                    readings.append([*numbers, cells.get("quality") in ESTIMATES])
                    element.clear()
                    if stream.tell() > limit:
                        raise EtdError(f"{file}: unpacks to more than the limit.")
                elif _name(element) == "entry":
                    yield _entry(element, readings)
                    readings = []
                    element.clear()
        except ElementTree.ParseError as error:
            raise EtdError(f"{file}: not well-formed XML, or cut short ({error}).") from None


class _Owners:
    """The entries of one kind, by their positions in the feed and by their links."""

    def __init__(self, entries: list[_Entry], kind: str) -> None:
        self.positions = [at for at, entry in enumerate(entries) if entry.kind == kind]
        links = ((at, [entries[at].path, *entries[at].related]) for at in self.positions)
        self._position_of_path = {path: at for at, paths in links for path in paths if path}

    def of(self, entry: _Entry, at: int) -> int | None:
        """The one that an entry's path lies under, or else the last before the entry."""
        path = entry.path
        while path and path not in self._position_of_path:
            path = path.rpartition("/")[0]
        if path:
            return self._position_of_path[path]
        return self.positions[max(bisect(self.positions, at) - 1, 0)] if self.positions else None


def _streams(file: InputFile, entries: list[_Entry]) -> list[_Stream]:
    points, meter_readings = _Owners(entries, "UsagePoint"), _Owners(entries, "MeterReading")
    types = [entry for entry in entries if entry.kind == "ReadingType"]
    type_of_path = {entry.path: entry for entry in types}
    streams: dict[int | None, _Stream] = {}
    for at, block in enumerate(entries):
        if not len(block.readings):
            continue
        if (owner := meter_readings.of(block, at)) not in streams:
            reading = block if owner is None else entries[owner]
            linked = [type_of_path[path] for path in reading.related if path in type_of_path]
            if not linked and len(types) != 1:
                raise EtdError(f"{file}: its readings have no ReadingType, and so no unit.")
            number = points.of(reading, owner or at)
            point = None if number is None else entries[number]
            named = re.search(r"UsagePoint/([^/]+)", point.path if point else reading.path)
            # A usage point that is merely numbered 1 would meet that of every other file.
            is_id = named and (len(named[1]) > 2 or len(points.positions) > 1)
            streams[owner] = _Stream(
                meter_id=named[1] if named and is_id else file.unpacked_name.stem,
                fields=(linked or types)[0].fields,
                is_electricity=not point or point.fields.get("kind", ELECTRICITY) == ELECTRICITY,
            )
        streams[owner].blocks.append(block.readings)
    return list(streams.values())


def _rule_s(rule: str, year: int) -> int:
    """The local time at which a daylight saving rule takes effect, from its bit fields."""
    bits = int(rule, 16)
    month, operator, day, weekday = bits >> 28, bits >> 25 & 7, bits >> 20 & 31, bits >> 17 & 7
    days = range(1, calendar.monthrange(year, month)[1] + 1)
    matching = [d for d in days if calendar.weekday(year, month, d) + 1 == weekday]
    if operator == 1:
        day = next(d for d in matching if d >= day)
    elif operator > 1:
        day = matching[-1 if operator == 7 else operator - 2]
    return calendar.timegm((year, month, day, bits >> 12 & 31, 0, 0)) + (bits & 0xFFF)


def _offsets_s(utc_s: np.ndarray, clock: dict[str, str]) -> np.ndarray:
    """The offset of each instant by the feed's LocalTimeParameters."""
    standard_s, saving_s = int(clock.get("tzOffset") or 0), int(clock.get("dstOffset") or 0)
    rules = [clock.get(name, "").upper() for name in ("dstStartRule", "dstEndRule")]
    offset_s = np.full(len(utc_s), standard_s)
    if not saving_s or not all(rule.strip("0") and rule != _NO_RULE for rule in rules):
        return offset_s
    years = utc_s.astype("M8[s]").astype("M8[Y]").astype(int) + 1970
    for year in np.unique(years).tolist():
        start_s = _rule_s(rules[0], year) - standard_s
        end_s = _rule_s(rules[1], year) - standard_s - saving_s
        is_between = (utc_s >= min(start_s, end_s)) & (utc_s < max(start_s, end_s))
        offset_s[(years == year) & (is_between == (start_s < end_s))] += saving_s
    return offset_s


def _quantity(stream: _Stream, others: list[_Stream]) -> Quantity:
    if not stream.is_electricity or stream.fields.get("uom") != WATT_HOURS:
        return Quantity.OTHER
    direction = stream.fields.get("flowDirection", FORWARD)
    if direction == REVERSE:
        return Quantity.EXPORT

    def coarseness(one: _Stream) -> tuple[bool, bool, float]:
        is_total = one.fields.get("accumulationBehaviour") in RUNNING_TOTALS
        is_net = one.fields.get("flowDirection") == NET
        return is_net, is_total, nearest_step(np.nan_to_num(np.median(one.blocks[0][:, 1])))

    # A feed may give the same energy again, by the day, as a running total or net of exports.
    is_restated = any(
        other.meter_id == stream.meter_id
        and _quantity(other, []) == Quantity.CONSUMPTION
        and coarseness(other) < coarseness(stream)
        for other in others
    )
    return Quantity.OTHER if is_restated else Quantity.CONSUMPTION


def _batch(
    file: InputFile,
    stream: _Stream,
    quantity: Quantity,
    clock: dict[str, str],
    options: ReadOptions,
) -> Batch:
    rows, tally = np.concatenate(stream.blocks), Tally()
    is_readable = np.isfinite(rows).all(axis=1) & (rows[:, 0] > DAY_S * 366) & (rows[:, 0] < 4e9)
    is_readable &= (rows[:, 1] >= 0) & (rows[:, 1] < 1e8)
    tally.count("used", is_readable.sum())
    cause = f"{file.name}: an IntervalReading lacks a start, a duration or a value"
    tally.set_aside("garbled", "garbled", (~is_readable).sum(), [cause])
    start_s, duration_s, _, is_estimate = rows[is_readable].astype(np.int64).T
    try:
        offset_s = _offsets_s(start_s, clock)
        kwh_per_unit = 10.0 ** (int(stream.fields.get("powerOfTenMultiplier") or 0) - 3)
    except (ValueError, IndexError, StopIteration, OverflowError):
        raise EtdError(f"{file}: its LocalTimeParameters or ReadingType cannot be read.") from None
    times = local_times(Stamps(start_s + offset_s, offset_s), options.timezone)
    readings = Readings.of(
        0,
        times.seconds,
        rows[is_readable, 2],
        length_s=np.where(duration_s > 2 * DAY_S, duration_s, 0),
        step_s=np.where(duration_s > 0, nearest_step(duration_s), 0),
        read_type=is_estimate,
    )
    meaning = Meaning("Green Button", is_utc=times.is_utc)
    if stream.fields.get("accumulationBehaviour") in RUNNING_TOTALS:
        meaning = replace(meaning, is_register=None, may_be_register=True)
    batch = stream_batch(
        stream.meter_id,
        "",
        readings,
        tally,
        quantity=quantity,
        meaning=meaning,
        kwh_per_unit=kwh_per_unit,
        where=f"{file.name}: {stream.meter_id}",
    )
    return replace(batch, offsets=times.offsets)


def parse(file: InputFile, options: ReadOptions) -> ParsedTable | None:
    """None for a feed without readings, such as the one about the customer."""
    entries = list(_entries(file))
    if not (streams := _streams(file, entries)):
        return None
    clock = next((entry.fields for entry in entries if entry.kind == "LocalTimeParameters"), {})
    of_meter: dict[str, list[_Stream]] = {}
    for stream in streams:
        of_meter.setdefault(stream.meter_id, []).append(stream)
    return ParsedTable(
        str(file),
        [{"file": file.name, "layout": "Green Button"}],
        (_batch(file, s, _quantity(s, of_meter[s.meter_id]), clock, options) for s in streams),
        Tally(used_options={*SELF_DESCRIBING_OPTIONS, "--unit Wh"}),
    )
