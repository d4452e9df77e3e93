"""One date or time of day, as people and programs spell it."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from etd.clock import DAY_S

ORDERS = ("dmy", "mdy", "ymd")
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january enero januar janeiro janvier januari gennaio janner",
    "february febrero februar fevereiro fevrier februari febbraio",
    "march marzo marz marco mars maart mrt marts",
    "april abril avril aprile",
    "may mayo mai maio mei maj maggio",
    "june junio juni junho juin giugno",
    "july julio juli julho juillet luglio",
    "august agosto aout augustus augusti",
    "september septiembre setembro septembre settembre",
    "october octubre oktober outubro octobre ottobre",
    "november noviembre novembro novembre",
    "december diciembre dezember dezembro decembre dicembre desember",
)
_WEEKDAY_NAMES = (
    "monday montag lundi lunes lunedi segunda maandag mandag maanantai poniedzialek",
    "tuesday dienstag mardi martes martedi terca dinsdag tisdag tirsdag tiistai wtorek",
    "wednesday mittwoch mercredi miercoles mercoledi quarta woensdag onsdag keskiviikko sroda",
    "thursday donnerstag jeudi jueves giovedi quinta donderdag torsdag torstai czwartek",
    "friday freitag vendredi viernes venerdi sexta vrijdag fredag perjantai piatek",
    "saturday samstag samedi sabado sabato zaterdag lordag lørdag lauantai sobota",
    "sunday sonntag dimanche domingo domenica zondag sondag søndag sunnuntai niedziela",
)
_CLOCK = re.compile(
    r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.? ?m\.?)?"
    r" ?(?:(z|utc|gmt)|[a-z]{1,3}[sde]t|uhr|h)? ?(?:([+-])(\d\d):?(\d\d)?)?",
    re.ASCII,
)
DOTTED_CLOCK = r"(\d,?[ T])(?:klo? |kl\. )?(\d\d?)[.h](\d\d)(?:\.00)?$"
"""The time in a stamp such as '2024-04-15 09.30' or '15/04/2024 9h30'."""
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_PERIOD = re.compile(
    r"(?:(?:from|du|vo[nm]|del?|dal|van|fra) )?(.{6,40}?)"
    r"(?: (?:to|au|bis|al?|tot|till?|t/m|-|~) | ?\u2013 ?|/(?=\d{4}-))(.{4,40})",
    re.IGNORECASE,
)


class Clock(NamedTuple):
    seconds: int
    utc_offset_s: int | None
    is_twelve_hour: bool


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:80])).lower().strip()


def _day(year: str, month: str | int, day: str | int) -> int | None:
    if len(year) not in (2, 4) or len(str(month)) > 2 or len(str(day)) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        return date(int(year) + century, int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None


def _number_named(word: str, spellings: tuple[str, ...]) -> int:
    """The number, from 1, of the month or weekday whose name starts with the word; or 0."""
    for number, names in enumerate(spellings, 1):
        if any(name.startswith(word) for name in names.split()):
            return number
    return 0


def _without_weekday(text: str) -> str:
    """A full date must follow, because 'mar' is both a Tuesday and March."""
    match = re.fullmatch(r"([a-zø]{2,})(?:-feira)?[., ]+(\w+\W+\w+\W+\w.*)", text)
    return match[2] if match and _number_named(match[1], _WEEKDAY_NAMES) else text


def _day_with_month_name(text: str) -> int | None:
    text = re.sub(r"(?<=\d)(st|nd|rd|th|er)\b|\bde\b", "", text)
    names, numbers = re.findall("[a-z]+", text), re.findall("[0-9]+", text)
    if len(names) != 1 or len(names[0]) < 3 or len(numbers) not in (1, 2):
        return None
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    return _day(year, _number_named(names[0], _MONTH_NAMES), numbers[0] if numbers else 1)


@lru_cache(maxsize=1 << 16)
def parse_date(text: str, order: str) -> int | None:
    """Days since 1970; a month gives its first day. `order` decides only dates like 01/02/24."""
    text = _without_weekday(_plain(text))
    if compact := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)?", text, re.ASCII):
        return _day(compact[1], compact[2], compact[3] or 1)
    if re.search("[a-z]", text):
        return _day_with_month_name(text)
    if not re.fullmatch(r"\d+([-/._年月] ?\d+){1,2}[.月日]?", text, re.ASCII):
        return None
    parts = re.findall("[0-9]+", text)
    if len(parts) == 2:
        year, month = parts if len(parts[0]) == 4 else parts[::-1]
        return _day(year, month, 1) if len(year) == 4 and "." not in text else None
    part = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
    return _day(part["y"], part["m"], part["d"])


def possible_days(text: str) -> dict[str, int]:
    """The day under each order that can read the text."""
    # By custom, a two-digit year comes first only between dashes.
    orders = ORDERS if re.match(r"\d\d-\d\d-\d\d$", text) else ORDERS[:2]
    return {order: day for order in orders if (day := parse_date(text, order)) is not None}


class DateOrderError(ValueError):
    pass


class OrderVote:
    """Settles day against month from all the dates seen, or says that they cannot."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[str, int]] = {}

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text not in self._seen and (days := possible_days(text)):
                self._seen[text] = days

    def _orders(self) -> list[str]:
        return [order for order in ORDERS if all(order in days for days in self._seen.values())]

    @property
    def is_open(self) -> bool:
        """Whether more dates could change the answer."""
        has_order = any(re.match(r"\d\d?\D+\d\d?\D+\d", text) for text in self._seen)
        return len(self._orders()) > 1 and (has_order or not self._seen)

    def order(self) -> str:
        orders = self._orders()
        if not orders:
            day_first = next(text for text, days in self._seen.items() if "mdy" not in days)
            other = next(text for text, days in self._seen.items() if "dmy" not in days)
            raise DateOrderError(
                f"the dates '{day_first}' and '{other}' put day and month in different orders. "
                "Export the file again, or choose one with --date-order dmy or --date-order mdy."
            )
        for text, days in self._seen.items():
            # Dates with points put the day first wherever they are used.
            if len({days[order] for order in orders}) > 1 and "." not in text:
                choices = " or ".join(f"--date-order {order}" for order in orders)
                raise DateOrderError(
                    f"the date '{text}' is ambiguous: nothing in the file tells the day from "
                    f"the month. Give {choices}."
                )
        return orders[0]


@lru_cache(maxsize=1 << 17)
def parse_clock(text: str) -> Clock | None:
    """A time of day such as 9:30 PM, 24:00 or 09:30:00.000+01:00, to the nearest second."""
    plain = re.sub(r"^(\d\d?)(?= ?[ap]\.?m\.?$)", r"\1:00", _plain(text))
    if not (match := _CLOCK.fullmatch(plain)):
        return None
    hour, minute, second = (int(part or 0) for part in match.group(1, 2, 3))
    fraction, half, utc, sign, offset_hours, offset_minutes = match.groups()[3:]
    if minute > 59 or second > 60 or (half and hour > 12):
        return None
    if half:
        hour = hour % 12 + 12 * (half == "p")
    seconds = hour * 3600 + minute * 60 + second + ((fraction or "0") >= "5")
    offset = 0 if utc else None
    if sign:
        offset = int(sign + "1") * (int(offset_hours) * 3600 + int(offset_minutes or 0) * 60)
    is_valid = seconds <= DAY_S and abs(offset or 0) <= 14 * 3600
    return Clock(seconds, offset, bool(half)) if is_valid else None


def parse_clock_range(text: str) -> int | None:
    """The first second of a range such as '00:00 - 00:30'."""
    parts = re.split(r" *(?:-|\u2013|to) *| +(?=\d)", _plain(text))
    clocks = [parse_clock(part) for part in parts]
    return clocks[0].seconds if len(clocks) == 2 and clocks[0] and clocks[1] else None


def split_hour(head: str) -> tuple[str, int | None]:
    """The date and the hour in what precedes a stamp's first colon."""
    match = re.fullmatch(r"(.*?)[,\s]*[\sTt_](\d{1,2})", head[:80])
    return (match[1], int(match[2])) if match else (head, None)


def _is_stamp(text: str) -> bool:
    head, colon, _ = re.sub(DOTTED_CLOCK, r"\1\2:\3", text[:80]).partition(":")
    return bool(possible_days(split_hour(head)[0] if colon else head))


def split_period(text: str) -> tuple[str, str] | None:
    """The two ends of a period in one cell, such as 'du 01/10/23 au 31/10/23'."""
    match = _PERIOD.fullmatch(text)
    return (match[1], match[2]) if match and _is_stamp(match[1]) else None


@lru_cache(maxsize=4096)
def is_date(text: str) -> bool:
    """Whether the text is a date, a stamp or a period, with day and month in any order."""
    if len(text) < 5 or _FRACTION.fullmatch(text):
        return False
    return _is_stamp(text) or split_period(text) is not None
