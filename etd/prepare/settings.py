"""Parameters of the steps between readings and training rows."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from etd.settings import Frozen, Share
from etd.simulate.attacks import SIX_ATTACKS

Protocol = Literal["honest", "paper"]
Scaling = Literal["none", "minmax", "capped_minmax"]


class InterpolateSettings(Frozen):
    max_gap: NonNegativeInt = 1
    max_meters: PositiveInt | None = None


class AttackSettings(Frozen):
    kinds: tuple[str, ...] = Field(default=SIX_ATTACKS, min_length=1)
    share: Share = 0.125
    warm_up_days: NonNegativeInt = 28
    dormant_kwh: NonNegativeFloat = 0.5


class SplitSettings(Frozen):
    test: Share = 0.2
    validation: Share = 0.2
    folds: int = Field(default=1, ge=1, le=100)
    repeats: int = Field(default=1, ge=1, le=100)

    @model_validator(mode="after")
    def leave_training_rows(self) -> Self:
        if self.validation + (self.test if self.folds == 1 else 1 / self.folds) >= 1:
            raise ValueError("the test and validation shares leave nothing to train on")
        return self


class BalanceSettings(Frozen):
    method: Literal["adasyn", "undersample", "none"] = "adasyn"
    neighbours: PositiveInt = 5
