"""Parameters of the steps between readings and training rows."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from etd.settings import Frozen, Share, is_import_path

Protocol = Literal["honest", "paper"]
Scaling = Literal["none", "minmax", "capped_minmax"]
BALANCE_METHODS = ("adasyn", "undersample", "weights", "none")


class InterpolateSettings(Frozen):
    max_gap: NonNegativeInt = 1
    max_meters: PositiveInt | None = None
    max_readings: PositiveInt | None = None


class SplitSettings(Frozen):
    test: Share = 0.2
    validation: Share = 0.2
    folds: int = Field(default=1, ge=1, le=100)
    repeats: int = Field(default=1, ge=1, le=100)
    test_from: date | None = None
    ignore_dates: bool = False
    hidden_theft: float = Field(default=0, ge=0, lt=1)

    @field_validator("test_from", mode="before")
    @classmethod
    def refuse_a_bare_year(cls, written: object) -> object:
        if isinstance(written, int | float):  # pydantic would take it for seconds since 1970
            raise ValueError("write a whole date, such as '2018-01-01'")
        return written

    @model_validator(mode="after")
    def check_together(self) -> Self:
        if self.validation + (self.test if self.folds == 1 else 1 / self.folds) >= 1:
            raise ValueError("the test and validation shares leave nothing to train on")
        if self.test_from and self.ignore_dates:
            raise ValueError("`test_from` and `ignore_dates` contradict each other")
        return self


class BalanceSettings(Frozen):
    method: str = "adasyn"
    """One of BALANCE_METHODS, or the import path of a sampler."""
    neighbours: PositiveInt = 5
    arguments: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def check_method(self) -> Self:
        if self.method not in BALANCE_METHODS and not is_import_path(self.method):
            raise ValueError(
                f"`{self.method}` is not one of {', '.join(BALANCE_METHODS)}, nor the import path "
                "of a sampler, such as imblearn.over_sampling.SMOTE"
            )
        if self.arguments and self.method in ("weights", "none"):
            raise ValueError(f"the method `{self.method}` takes no `arguments`")
        return self
