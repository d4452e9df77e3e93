"""What an analyst decides about a plan."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from etd.settings import Frozen


class PlanSettings(Frozen):
    """Money is in any one currency. See docs/field.md."""

    visits: PositiveInt
    tariff: PositiveFloat
    """What one recovered kWh is worth."""
    visit_cost: NonNegativeFloat
    random_share: Annotated[float, Field(ge=0, le=1)] = 0.1
    revisit_days: NonNegativeInt = 90
    """A meter inspected within this many days of the last reading is left out."""
    technical_loss: Annotated[float, Field(ge=0, lt=1)] = 0.06
    """The largest share of a transformer's energy that wires and iron can account for."""
    seed: NonNegativeInt = 0
