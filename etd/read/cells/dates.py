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
    "january enero januar janeiro janvier",
    "february febrero februar fevereiro fevrier",
    "march marzo marz marco mars",
    "april abril avril",
    "may mayo mai maio",
    "june junio juni junho juin",
    "july julio juli julho juillet",
    "august agosto aout",
    "september septiembre setembro septembre",
    "october octubre oktober outubro octobre",
    "november noviembre novembro novembre",
    "december diciembre dezember dezembro decembre",
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+")
_CLOCK = re.compile(
    r"(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.? ?m\.?)?"
    r" ?(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?",
    re.ASCII,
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


def _month_named(word: str) -> int:
    for month, names in enumerate(_MONTH_NAMES, 1):
        if len(word) > 2 and any(name.startswith(word) for name in names.split()):
            return month
    return 0


def _day_with_month_name(text: str) -> int | None:
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    names, numbers = re.findall("[a-z]+", text), re.findall("[0-9]+", text)
    if len(names) != 1 or len(numbers) not in (1, 2):
        return None
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    return _day(year, _month_named(names[0]), numbers[0] if numbers else 1)


@lru_cache(maxsize=1 << 16)
def parse_date(text: str, order: str) -> int | None:
    """Days since 1970; a month gives its first day. `order` decides only dates like 01/02/24."""
    text = _WEEKDAY.sub("", _plain(text))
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
    if not (match := _CLOCK.fullmatch(_plain(text))):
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


def date_part(text: str) -> str:
    head, colon, _ = text.partition(":")
    return split_hour(head)[0] if colon else text


def is_date(text: str) -> bool:
    """Whether the text is a date or a stamp, in any order."""
    return bool(possible_days(date_part(text)))
