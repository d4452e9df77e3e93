"""The one table of header words: what column names, and words in cells, mean.

Every pattern is matched against the output of `words`, which is lower case and has no accents.
"""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """Lower-case words without accents or punctuation: 'Usage_kW' gives 'usage kw'."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:200]))
    # Metering writes A+ for active energy taken from the grid, and A- for that fed into it.
    text = re.sub(r"\bA\+(?!\w)|(?<!\w)\+A\b", "import", text)
    text = re.sub(r"\bA-(?!\w)|(?<!\w)-A\b", "export", text)
    text = re.sub(
        r"(?i:kwh|k?varh|kvah)|kW|MWh?|Wh(?![a-z])", lambda unit: f" {unit[0].lower()} ", text
    )
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", text)
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern})$")


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


# Whose readings they are.
_NUMBER = "( ?(id|no|nr|num|number|nummer|code|key|ref|reference|name|identifier|tunnus))?"
_OF = "((id|no|numero|identifiant|codigo|codice) (de |du |do )?)?"
METER = _whole(f"{_OF}(meter|medidor|zahler|compteur|contador|contatore){_NUMBER}")
SERIAL = _whole(f"((meter|device) ?)?serial{_NUMBER}|msn|counter (no|number)|seriennummer")
IDS = [
    _whole("meter ?id|cons ?no"),
    _whole(
        f"{_OF}(nmi|mpan|mprn|icp|cups|cpe|pod|pdl|prm|ppe|ean|esi ?id|lcl ?id|data ?id|gsrn"
        r"|(service|supply|metering|usage|delivery) ?point|zahlpunkt\w*|malepunkts?"
        f"|mittauspiste(en)?|kayttopaik(ka|an)|anlaggnings?|marktlokation){_NUMBER}"
    ),
    METER,
    _whole(".* meter (id|no|number)"),
    _whole(
        f"{_OF}(customer|cust|consumer|account|acct|client|cliente|kunden?|user|house|household"
        f"|home|site|premises?|building|device|cuenta|suministro|instalacao|abonne){_NUMBER}"
    ),
    _whole("id"),
    SERIAL,
    _whole(f"(transformer|feeder|substation){_NUMBER}"),
]
"""Names of id columns, best first: a supply point outlives the meters fitted to it."""
MAYBE_ID = _whole(r".* id|index")
ADDRESS = re.compile(r"ad+res|street|direccion|\b(notes?|phone|e ?mail|post ?code|zip)\b")
ROW_NUMBER = _whole(r"|index|index level \d+|unnamed \d+|row( no| number)?")
TOTALS = {
    spell(word) + colon
    for word in ("total", "totals", "grand total", "subtotal", "sum", "summe", "average", "totaal")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
}
"""Ids of rows that add up other rows."""

# When they were taken.
TIME = re.compile(
    r"date|time|stamp|datum|zeit|tijd|aika|\b(ts|tstp|dt|day|month|period|periode|hour|start|end"
    r"|from|to|fecha|hora|heure|ora|data|dato|mes|giorno|jour|tid|tidpunkt|debut|fin|ajankohta)\b"
)
PLAIN_TIME = _whole("(reading )?(date ?time|time ?stamp|date|time)")
REVISION = re.compile("revis")
OTHER_TIME = re.compile(
    "inspec|visit|install|birth|creat|updat|modif|revis|contract|connect|due|load|status|move"
    "|exchange|export(ed)? (on|at|date)|next|paid|payment|since"
)
"""Dates of something other than the reading."""
BILL = re.compile("bill|invoice|issue|factur|rechnung")
UTC = _word("utc|gmt")
HOUR = _whole("(hour|hr|hora|heure|stunde|uur|ora|godzina)( ending| beginning| of day)?|he")
CLOCK = _whole("((start|end|read|reading) )?(time|zeit|uhrzeit|tijd|tid|klo|hhmm)( von| bis)?")
SLOT = _whole("((settlement|trading) )?(period|periodo|interval|slot|half hour)( no| number)?")
YEAR, MONTH, DAY = map(
    _whole, ("year|ano|jahr|annee|jaar", "month|mes|monat|mois|maand", "day|dia|tag|jour|dag")
)
START = re.compile(r"start|begin|alku|\b(from|desde|von|ab|van|fra|fran|debut|inicio|inizio|od)\b")
END = re.compile(
    r"\b(end|ende|ending|ends|to|until|hasta|bis|tot|till?|fin|fim|fine)\b"
    r"|^(end(?!ex)|eind|slut|loppu)|(period|interval)end"
)
MONTHS = _whole("(billing |billed )?months( number| billed)?|(number|no) of months")
MONTHS_BEFORE = _whole(r"(\d{1,3}) ?(?:anterior|(?:months? )?(?:before|ago|prior))")

# What the numbers are.
_IMPORT = (
    r"import\w*|inflow|forward|^ae(?= k?wh)|delivered|offtake|afname|levering|(netz)?bezug"
    r"|soutirage|prelev\w+|pobran\w+|pobor|from (the )?grid|1 8 \d|1 29 0"
)
_CONSUMPTION = (
    rf"{_IMPORT}|\w*usage|use|used|consum\w+|consomm\w+|\w*verbrauch|verbruik\w*|f[oø]rbr\w+"
    r"|\w*kulutus|zuzycie|spotreba|con|ele[ck]tri\w+|elec|strom|stroom"
)
IMPORT = _word(_IMPORT)
CONSUMPTION = _word(_CONSUMPTION)
TARIFF = _word(
    r"[tfpl][1-6]|e\d|(tarif+|tarief|rate|tier|level|tranche|block|zone|phase|electricity) ?\d"
    r"|(on|off|mid)? ?peak|shoulder|day|night|dag|nacht|jour|nuit|h[pc][hb]?|pleines|creuses|[hn]t"
    r"|punta|llano|valle|ponta|cheias|vazio|normaa?l|dal|piek|high|low|hoog|laag|general\w*"
    r"|controlled\w*|gc|cl ?\d?|1 8 [1-9]"
)
"""One of several parts that add up to a meter's consumption."""
PART = re.compile("channel|circuit|phase|register|value|reading|energy|power|load")
"""Numbered columns with these words are parts of one meter."""
CONTROLLED_LOAD = _word(r"controlled\w*|cl ?\d?|e[2-9]")
TOTAL = _word("total|net|sum")
FEED_IN = _word(
    r"export\w*|feed ?in|received|returned|outflow|reverse|^as(?= k?wh)|inje[ck]\w+|terug\w+"
    r"|\w*einspeis\w+|surplus|excedent\w*|vertid\w+|immess\w+|oddan\w+|myynti"
    r"|to (the )?grid|b\d|2 8 \d|2 29 0"
)
GENERATION = _word(
    r"genera[tc]\w+|gen|gg|solar|pv|produ(ction|ced|c+ion|ctie|ktion|zione)"
    r"|\w*erzeug\w+|opwek\w*|\w*tuotanto"
)
NOT_ELECTRICITY = _word(
    r"k?varh?|k?vah?|rea[ck]?tiv\w*|blind\w+|(indu|capaci)c?tiv[ae]|voltage|volts?|amps?|[qk]\d"
    r"|costs?|price|(?<!de )(?<!ev )charges?|kosten|eur|euro|usd|gbp|co2|carbon|\w*temperat\w+|temp"
    r"|m3|gas|gaz|aardgas|erdgas|therms?|[cm]cf|gj|mj|k?btu|gallons?|lit(re|er)s?|steam|propane"
    r"|^(potable )?water$|district heat\w*|contract(ed)?|capacity|sanctioned|annual|yearly"
    r"|self consum\w+|autocons\w*|eigen\w+"
)
GAS, ELECTRICITY = _word("gas|gaz"), _word(r"ele[ck]tri\w+|elec|strom|stroom")
MAIN_CHANNEL = _whole(
    r"(active )?(consumption|import(ed)?|usage|general( supply| usage)?|delivered|con|e1"
    r"|ele[ck]tri\w+( usage| grid| consumption)?|elec)( interval)?( k?wh?)?"
)
VALUE = _word(
    rf"{_CONSUMPTION}|energ\w+|power|load|demand|value|valeur|valor|wert|waarde|readings?|read"
    "|register|quantity|volume|menge|mængde|maara|zahlerstand|meterstand|lectura"
)
WHOLE_HOUSE = _whole("(usage|use|mains|aggregate|total|whole house) (k ?)?w")
RESTATED = _word(r"demand|max\w*|min(imum)?|avg|average|mean|net|forecast|expected|previous year")
"""A figure that is worked out from the consumption."""
CODE = _word(
    r"remar\w+|code|status|statue|state|quality|qualit\w+|flag|type|class|category|tarif+|number"
    "|no|id|method"
)
NOT_A_READING = _word("days|months|year|duration|length|resolution|lat(itude)?|lon(gitude)?|lng")
MULTIPLIER = _whole(r"((meter|counter|billing) )?(multiplier|coefficient|constant)|ct ratio")
REGISTER = _word(
    "register|cumulative|cumul|accumulated|odometer|counter|zahlerstand|meterstand(en)?"
)
MAYBE_REGISTER = _word("readings?|read|index|total|lectura|stand")
_DIAL = r"(meter )?(index|read(ing)?|register|lectura|leitura|(zahler)?stand)( k ?wh)?"
OLD_REGISTER, NEW_REGISTER = (
    _whole(f"({age}) {_DIAL}|{_DIAL} ({age})( k ?wh)?")
    for age in (
        "old|prev|previous|prior|opening|start|ancien|anterior|alter",
        "new|curr|current|present|closing|end|nouvel|actual|atual|neuer",
    )
)
CHANNEL = _whole(
    "con gen|channel( id| name| type)?|(flow |energy )?direction|flow|(nmi )?suffix|obis( code)?"
    "|register (id|code|type)|consumption surplus ?generation|energierichtung|richting"
)
MAYBE_CHANNEL = _whole(
    "((read|reading|rate|usage|energy|data|meter|service|fuel|consumption|counter|measurement) )?"
    "(type?|category|kind)( description)?|register|registre|telwerk|commodity|utility|service|fuel"
    "|product|medium|sparte|tipo|rodzaj|grandeur metier|description|tou|time of use|entity id"
)
UNIT_COLUMN = re.compile("unit|uom|einheit|eenheid|enhe[dt]|yksikko|unidad")
READ_TYPE = re.compile(
    r"(read|reading|bill|value) (type|status)|qualit|kvalit|estimat|validat|obtain|obtenc|laatu"
)
MAYBE_READ_TYPE = _whole("status|estado|type|flag|real estimado")
QUALITY = re.compile("quality")
IS_ESTIMATED = _whole(r"(is )?estimated?( usage| read(ing)?| flag| indicator)?")
ABOUT_READING = _word("quality|status|estimated?|flag|date|time|day|hour|month|year|total")

# What else is known of a meter.
LABEL = _whole("label|(is ?)?(theft|thief|fraud|fraude|tampered)( label| flag)?")
METER_LABEL = _whole("flag|target")
"""Beside single readings these words more often mean something else, such as a quality flag."""
OUTCOME = _whole("((inspection|visit) )?(outcome|result|finding|resultado)( code)?")
INSPECTION = re.compile("inspec|visit")
ABOUT_INSPECTION = _word(r"inspec\w+|visit\w*|outcome|result\w*|findings?|recover\w+|crew|penalty")
EVENT = _whole("(tamper )?(event|alarm|evento)( code| type| name| description)?")
ACCOUNT_COLUMNS = {
    "status": _whole("((account|supply|service|connection) )?status"),
    "status_date": _whole("((account|supply|service) )?status (date|since|changed?( on| date)?)"),
    "move_in": _whole("moved? ?in( date| on)?|tenancy start( date)?"),
    "meter_exchange": _whole("meter (exchanged?|changed?|replaced|replacement)( date| on)?"),
    "solar": _whole("(has )?(solar|pv)( panels)?"),
    "latitude": _whole("lat|latitude?"),
    "longitude": _whole("lon|lng|long|longitude?"),
}
"""Attributes that have a meaning, by the name that etd gives them."""

KWH_PER_UNIT = {"kWh": 1.0, "Wh": 1e-3, "MWh": 1e3, "kW": 1.0, "W": 1e-3, "MW": 1e3}
"""For power, the kWh in one hour."""
POWER_UNITS = ("kW", "W", "MW")
_UNITS = {
    "kWh": _word("k ?w ?h|kilo ?watt ?(hours?|stunden?)"),
    "MWh": _word("m ?w ?h|mega ?watt ?hours?"),
    "Wh": _word("w ?h|watt ?hours?"),
    "kW": _word("k ?w|kilo ?watts?"),
    "MW": _word("m ?w|mega ?watts?"),
    "W": _word("w|watts?"),
}


class Quantity(IntEnum):
    """What a column, or a channel of rows, measures. Where words disagree, the highest holds."""

    UNKNOWN = 0
    CONSUMPTION = 1
    EXPORT = 2
    OTHER = 3


TITLES = [
    (_whole("consum\\w+|consommation|verbrauch|usage|import"), Quantity.CONSUMPTION),
    (_whole("production|injection|einspeisung|generation|feed in"), Quantity.EXPORT),
    (_whole("electric(ity)?"), Quantity.CONSUMPTION),
    (_whole("(natural )?gas( usage)?|gaz|water( usage)?"), Quantity.OTHER),
]
"""Cells above the header, or sheets' names, that say what the table holds. The first decides."""


def has(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.search(words(name)) is not None


def is_tariff(name: str) -> bool:
    return has(TARIFF, name)


def quantity_in(name: str) -> Quantity:
    if has(NOT_ELECTRICITY, name):
        return Quantity.OTHER
    if has(FEED_IN, name) or has(GENERATION, name):
        return Quantity.EXPORT
    is_consumption = has(CONSUMPTION, name) or has(TARIFF, name)
    return Quantity.CONSUMPTION if is_consumption else Quantity.UNKNOWN


def unit_in(name: str) -> str | None:
    return next((unit for unit, pattern in _UNITS.items() if has(pattern, name)), None)


def unit_in_title(cells: Sequence[str]) -> str | None:
    """The only unit in a title. Within a sentence, a lone W is more likely an initial."""
    prose = [word for cell in cells for word in cell.split()][:200]
    found = [word for word in prose if len(word) > 2 or "k" in word or word in cells]
    units = set(map(unit_in, found)) - {None}
    return units.pop() if len(units) == 1 else None


def without_unit(name: str) -> str:
    """A date, time or id from a name such as 'kwh_2024-01' or '00:30 (Wh)'."""
    return re.sub(r"(?i)(?<![a-z])([km]?wh?|usage|consumption)(?![a-z])", "", name).strip(" _()[]")


def is_known(name: str) -> bool:
    """Whether a cell reads like the name of a column that etd uses."""
    patterns = (*IDS, LABEL, METER_LABEL, TIME, VALUE)
    return any(has(pattern, name) for pattern in patterns) or unit_in(name) is not None
