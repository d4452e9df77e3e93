"""Parameters of the attacked days.

They stand apart from the other settings because they import the attacks. Steps that do not need
the attacks are then not run again when an attack's code changes.
"""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt

from etd.settings import Frozen, Share, is_import_path
from etd.simulate.attacks import ATTACKS, SIX_ATTACKS


def _check_kinds(kinds: tuple[str, ...]) -> tuple[str, ...]:
    for kind in kinds:
        if kind not in ATTACKS and not is_import_path(kind):
            raise ValueError(
                f"`{kind}` is not one of {', '.join(ATTACKS)}, nor an import path such as "
                "my_attacks.half_at_night"
            )
    return tuple(dict.fromkeys(kinds))


AttackKinds = Annotated[tuple[str, ...], Field(min_length=1), AfterValidator(_check_kinds)]


class AttackSettings(Frozen):
    kinds: AttackKinds = SIX_ATTACKS
    test_kinds: AttackKinds | None = None
    """The attacks on test days, where they differ from those of training and validation."""
    share: Share = 0.125
    warm_up_days: NonNegativeInt = 28
    dormant_kwh: NonNegativeFloat = 0.5

    @property
    def unseen_kinds(self) -> list[str]:
        """The attacks that are tested but never trained on."""
        return [kind for kind in self.test_kinds or () if kind not in self.kinds]
