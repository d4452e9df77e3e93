"""The kinds of tampering that scores name: what each means, and what a crew should check."""

from typing import NamedTuple


class Pattern(NamedTuple):
    """`is_recorded` is set where the meter counted the energy, and nobody was billed for it."""

    meaning: str
    check: str
    is_recorded: bool = False


PATTERNS = {
    "stopped": Pattern(
        "The meter records nothing. It has been bypassed, it has failed, or the supply is off.",
        "See whether the premises have power. If so, look for a link between the incoming and "
        "outgoing terminals, and test the meter under a known load.",
    ),
    "stuck": Pattern(
        "The meter reports the same figure again and again, which no real use does.",
        "Switch on a known load and watch the register. Compare the register with the last "
        "reading that the office holds.",
    ),
    "runs backwards": Pattern(
        "The register goes down, at times when solar panels would not explain it.",
        "Check that the incoming and outgoing wires are not swapped, that the meter is not upside "
        "down, and that the seals are whole. Look for a generator or a battery.",
    ),
    "wound back": Pattern(
        "The register showed less than at an earlier reading.",
        "Read the register and the serial number, and compare them with the account. Check the "
        "seals, and look for scratches on the cover and the dials.",
    ),
    "flattened": Pattern(
        "The readings have lost their daily rises and falls, so they are probably not measured.",
        "Compare the meter's own stored readings with those that the office holds, and check the "
        "communication module and its seal.",
    ),
    "replayed": Pattern(
        "The readings are copies of earlier ones.",
        "Compare the register with the readings that the office holds, and check the "
        "communication module and its seal.",
    ),
    "bypassed at times": Pattern(
        "Use vanishes or shrinks at certain hours or on certain days, as it does with a bypass "
        "that is switched on and off. A household that is often away can look the same.",
        "Visit at one of those times if you can. Look for a changeover switch, a timer, a plug-in "
        "jumper or worn terminal screws.",
    ),
    "capped": Pattern(
        "The readings stop at a ceiling.",
        "Test the meter at a high load as well as a low one, and look for a magnet or a changed "
        "current transformer.",
    ),
    "shifted in time": Pattern(
        "The same energy is reported at other times of day, which can lower a time-of-use bill.",
        "Check the meter's clock and its tariff times.",
    ),
    "randomly lowered": Pattern(
        "The readings are lower and jump about, as with a loose shunt or altered data.",
        "Check the terminals and the voltage links, and compare the register with the readings "
        "that the office holds.",
    ),
    "slowing": Pattern(
        "The readings have sunk gradually, as when a meter wears out or is slowed by steps.",
        "Test the meter's accuracy under a known load, and check the seals.",
    ),
    "heavy loads missing": Pattern(
        "The large loads have gone and the small ones are still there. An appliance may be wired "
        "round the meter, or it may simply be out of use.",
        "Switch on the air conditioner, the heater or the pump, and see whether the meter follows. "
        "Trace their cables, and look for a magnet.",
    ),
    "scaled down": Pattern(
        "All use is lower by about the same share, as with a shunt or an unmetered phase. A "
        "smaller household can look the same.",
        "Measure the current in each phase and in the neutral, and compare it with the meter. "
        "Look for a shunt, an open voltage link or a magnet.",
    ),
    "low for its class": Pattern(
        "The record shows no fall, but it is far under that of like customers. Any theft is older "
        "than the record.",
        "Compare the appliances and the number of occupants with the readings. Follow the service "
        "cable from the pole to the meter, and test the meter.",
    ),
    "under-recording": Pattern(
        "The transformer loses energy whenever this meter records some.",
        "Measure the current at the service cable and compare it with the meter. Check the "
        "multiplier on the account, and that the meter is on this transformer.",
    ),
    "used while disconnected": Pattern(
        "The account is disconnected or closed, and the meter still records use.",
        "See whether the supply has been reconnected, and by whom. The account may only be out "
        "of date.",
        is_recorded=True,
    ),
}
