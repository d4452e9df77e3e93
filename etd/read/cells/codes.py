"""Coded cells, such as outcomes, events and read types, and the names that etd gives to them.

A vocabulary maps each of etd's names to the spellings that are known without help. `--code
THEIRS=OURS` adds a utility's own, and applies wherever OURS is one of the vocabulary's names.
"""

import re
from collections.abc import Mapping, Sequence

from etd.read.cells.names import words

Vocabulary = Mapping[str, str]
"""Each name, and a regular expression for the `words` of its other spellings."""

OUTCOMES: Vocabulary = {
    "theft": r"1( 0)?|true|yes|y|thief|fraude?|tamper(ed|ing)?|bypass(ed)?|hurto",
    "clean": r"0( 0)?|false|no|n|honest|normal|ok|no (theft|fraud)|nothing found",
    "fault": "faulty|(faulty|broken) meter|meter fault",
    "no_access": "not at home|refused|locked",
    "not_visited": "unknown|pending|open|scheduled|cancell?ed|no result",
}
EVENTS: Vocabulary = {
    "cover_open": "((terminal|meter|main) )?(cover|case|lid) ?(open(ed)?|remov(ed|al))( detected)?",
    "magnet": "(strong )?(dc )?magnet(ic)?( field| tamper)?( detected)?",
    "reverse_flow": "reversed? (current|energy|power|rotation|flow)( flow)?( detected)?",
    "power_loss": "power (lost|down|off|fail(ed|ure)?|outage)|last gasp",
    "power_restored": "power (up|on|restore|restoration|return(ed)?)",
    "meter_exchange": "meter (exchanged|changed?|swap(ped)?|replace(d|ment))",
    "outage": "(planned|network|area) outage|blackout",
}
STATUSES: Vocabulary = {
    "active": "connected|live|energi[sz]ed|activ[oa]|actif|aktiv|ativ[oa]",
    "disconnected": "de ?energi[sz]ed|cut( off)?|suspended|desconectad[oa]|cortad[oa]|gesperrt",
    "closed": "inactive|terminated|final(l?ed)?|baja|resilie",
    "vacant": "empty|unoccupied|void",
}
READ_TYPES: Vocabulary = {
    "actual": "a|actual( read(ing)?)?|r|re[ae]l(le)?|read|measured|gemessen|uitgelezen|malt",
    "estimate": r"e|est|[efs] ?\d\d|estim\w+( read(ing)?)?|substitut\w+|interpolated|ersatzwert"
    "|geschatzt|geschat|stimat[oa]|arvioitu",
    "cancelled": r"cancel\w*|void(ed)?|revers(ed|al)|storn\w+|an+ul\w+",
}
NAMES = [*OUTCOMES, *EVENTS, *STATUSES, *READ_TYPES]


def name_of(text: str, vocabulary: Vocabulary, codes: Sequence[str] = ()) -> str | None:
    """The name that a cell stands for, or None. `codes` are the user's pairs, as THEIRS=OURS."""
    for pair in codes:
        theirs, _, ours = pair.rpartition("=")
        if ours in vocabulary and theirs.casefold() == text.casefold():
            return ours
    # Without its sign, the label -1 would read as 1.
    plain = text if text.startswith("-") else words(text)
    for name, spellings in vocabulary.items():
        if plain == words(name) or re.fullmatch(spellings, plain):
            return name
    return None


def checked_pair(pair: str) -> str:
    """A user's THEIRS=OURS, with OURS spelled as etd spells it."""
    theirs, _, ours = pair.rpartition("=")
    name = words(ours).replace(" ", "_")
    if not theirs.strip() or name not in NAMES:
        raise ValueError(f"'{pair}' is not CODE=NAME, with one of the names {', '.join(NAMES)}")
    return f"{theirs.strip()}={name}"
