"""What an analyst decides about a plan."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from etd.settings import Frozen

Fraction = Annotated[float, Field(ge=0, le=1)]


class PlanSettings(Frozen):
    """Money is in any one currency. See docs/field.md."""

    visits: PositiveInt
    tariff: PositiveFloat
    """What one recovered kWh is worth."""
    visit_cost: NonNegativeFloat
    tariff_column: str | None = None
    """An attribute with each meter's own tariff. `tariff` serves where its cell is empty."""
    visit_cost_column: str | None = None
    rank_by: Literal["gain", "probability"] = "gain"
    min_probability: Fraction | None = None
    """No crew is sent on a smaller probability. None leaves it to `recovery.least_probability`."""
    random_share: Fraction = 0.1
    revisit_days: NonNegativeInt = 90
    """A meter inspected within this many days of the last reading is left out."""
    lapse_days: NonNegativeInt = 28
    """An issued visit with no result lapses when the readings have moved on by this many days."""
    crews: PositiveInt | None = None
    area_column: str | None = None
    """The attribute to divide the crews by, in the place of coordinates."""
    technical_loss: Annotated[float, Field(ge=0, lt=1)] = 0.06
    """The largest share of a transformer's energy that wires and iron can account for."""
    seed: NonNegativeInt = 0
