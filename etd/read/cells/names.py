"""What column names and keywords mean. Every pattern matches the output of `words`."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """Lower-case words without accents or punctuation: 'Usage_kW' gives 'usage kw'."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:200]))
    text = re.sub(r"(?i:kwh)|kW|MWh?|Wh(?![a-z])", lambda unit: f" {unit[0].lower()} ", text)
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", text)
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern})$")


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_NUMBER = "( ?(id|no|nr|num|number|code|key|ref|reference|name))?"
SERIAL = _whole(f"((meter|device) ?)?serial{_NUMBER}|msn")
# Best first: a supply point outlives the meters fitted to it.
IDS = [
    _whole("meter ?id|cons ?no"),
    _whole(
        "(nmi|mpan|mprn|icp|cups|pod|ean|esi ?id|lcl ?id|data ?id|(service|supply) ?point)"
        + _NUMBER
    ),
    _whole(f"(id )?(meter|medidor|zahler|compteur|contador){_NUMBER}|zahlernummer"),
    _whole(
        "(id )?(customer|cust|consumer|account|client|cliente|kunde|user|house|household|home"
        f"|site|premises?|building|device){_NUMBER}|kundennummer"
    ),
    _whole("id"),
    SERIAL,
    _whole(f"(transformer|feeder|substation){_NUMBER}"),
]
LAST_RESORT_ID = _whole(r".* id|index")
ROW_NUMBER = _whole(r"|index|index level \d+|unnamed \d+|row( no| number)?")

LABEL = _whole("label|(is ?)?(theft|thief|fraud|fraude|tampered)( label| flag)?")
# Beside single readings these words more often mean something else, such as a quality flag.
METER_LABEL = _whole("flag|target")
INSPECTION = re.compile("inspec|visit")

TIME = re.compile(
    r"date|time|stamp|\b(ts|tstp|dt|day|month|period|hour|start|end|from|to"
    r"|fecha|hora|datum|zeit|uhrzeit|zeitpunkt|data|mes)\b"
)
PLAIN_TIME = _whole("(reading )?(date ?time|time ?stamp|date|time)")
OTHER_TIME = re.compile("inspec|visit|install|birth|creat|updat|modif|contract|connect|due|load")
HOUR = _whole("hour|hr|hora|hour (ending|beginning)")
START = re.compile(r"start|begin|\b(from|desde|von)\b")
END = re.compile(r"\b(end|ending|ends|to|until|hasta|bis)\b|^end|(period|interval)end")
MONTHS_BEFORE = _whole(r"(\d{1,3}) ?(?:anterior|(?:months? )?(?:before|ago|prior))")

VALUE = _word(
    "usage|use|used|consumption|consumed|consumo|verbrauch|energy|power|load|demand|value"
    "|readings?|read|register|import|quantity|zahlerstand|lectura"
)
WHOLE_HOUSE = _whole("(usage|use|mains|aggregate|total|whole house) (k ?)?w")
DEMAND = _word("demand")
ABOUT_READING = _word("quality|status|estimated?|flag|date|time|day|hour|month|year|total")
REGISTER = _word("register|cumulative|cumul|accumulated|odometer|counter|zahlerstand")
MAYBE_REGISTER = _word("readings?|read|index|total|lectura")
EXPORT = _word(
    r"export(ed|s)?|generat(ion|ed)|gen|solar|pv|feed ?in|received|production|produced"
    r"|einspeisung|b\d"
)
NOT_ENERGY = _word(
    r"k?varh?|k?vah?|reactive|voltage|volts?|amps?|cost|price|charge|temperature|m3|gas"
    r"|contract(ed)?|capacity|[qk]\d"
)
CONSUMPTION = _word(
    r"consumption|import(ed)?|usage|general|controlled|delivered|con|consumo|bezug|e\d"
)
CHANNEL = _whole(
    "con gen|channel( id| name| type)?|(flow |energy )?direction|flow|(nmi )?suffix"
    "|register (id|code|type)"
)
MAYBE_CHANNEL = _whole("((reading|rate|usage|energy|data) )?type( description)?|register")
MAIN_CHANNEL = _whole("consumption|import(ed)?|usage|general( supply| usage)?|delivered|con|e1")
UNIT_COLUMN = _whole("units?|uom|unit of measure(ment)?")
TOTALS = {
    spell(word) + colon
    for word in ("total", "totals", "grand total", "subtotal", "sum", "summe", "average")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
}
"""Ids of rows that add up other rows."""

KWH_PER_UNIT = {"kWh": 1.0, "Wh": 1e-3, "MWh": 1e3, "kW": 1.0, "W": 1e-3, "MW": 1e3}
"""For power, the kWh in one hour."""
POWER_UNITS = ("kW", "W", "MW")
_UNITS = {
    "kWh": _word("k ?w ?h|kilo ?watt ?hours?"),
    "MWh": _word("m ?w ?h|mega ?watt ?hours?"),
    "Wh": _word("w ?h|watt ?hours?"),
    "kW": _word("k ?w|kilo ?watts?"),
    "MW": _word("m ?w|mega ?watts?"),
    "W": _word("w|watts?"),
}


def has(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.search(words(name)) is not None


def unit_in(name: str) -> str | None:
    return next((unit for unit, pattern in _UNITS.items() if has(pattern, name)), None)


def unit_in_prose(text: str) -> str | None:
    """The only unit in a title, where a lone W is more likely an initial."""
    units = {unit_in(word) for word in text.split()[:200] if len(word) > 2 or "k" in word} - {None}
    return units.pop() if len(units) == 1 else None


def without_unit(name: str) -> str:
    """A date or time from a name such as 'kwh_2024-01' or '00:30 (Wh)'."""
    return re.sub(r"(?i)(?<![a-z])([km]?wh?|usage|consumption)(?![a-z])", "", name).strip(" _()[]")


def is_known(name: str) -> bool:
    """Whether a cell reads like the name of a column that etd uses."""
    patterns = (*IDS, LABEL, METER_LABEL, TIME, VALUE)
    return any(has(pattern, name) for pattern in patterns) or unit_in(name) is not None
