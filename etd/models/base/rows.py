"""What a model is given: the prepared rows, and the readings behind them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from etd.errors import EtdError

if TYPE_CHECKING:
    import pandas as pd

    from etd.meters import Meters

UNKNOWN_LABEL = -1


@dataclass(frozen=True, eq=False)
class Readings:
    """The readings behind some rows. They are loaded only for a model that asks for them."""

    kwh: Callable[[], np.ndarray]
    """The unscaled readings of every example, with NaN for gaps."""
    meters: Callable[[], "Meters"]
    is_by_day: bool
    unseen_attacks: Sequence[str] = ()
    """The attacks that a model must not simulate, because the test is about them."""


@dataclass(frozen=True, eq=False)
class Rows:
    """The examples of one part of one fold. A row is a labelled meter, or one day of a meter."""

    values: np.ndarray
    """float32, rows by readings: scaled, and with zero in every gap that stayed open."""
    labels: np.ndarray
    """1 for theft and 0 for honest use. Rows that are to be scored have UNKNOWN_LABEL."""
    first_weekday: int | None = None
    """Where columns are days, the first one's weekday, with Monday as 0."""
    weights: np.ndarray | None = None
    """A weight for each row, where the experiment balances the classes by weights."""
    examples: "pd.DataFrame | None" = None
    """`meter_id`, `date`, `group`, `is_made_up` and `nearest_row` (in `readings`) of each row."""
    readings: Readings | None = None
    before_balancing: Callable[[], Self] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: np.ndarray) -> Self:
        """Some of the rows, chosen by mask or by position, with only their own meters' history."""
        return replace(
            self,
            values=self.values[positions],
            labels=self.labels[positions],
            weights=None if self.weights is None else self.weights[positions],
            examples=None if self.examples is None else self.examples.iloc[positions],
            before_balancing=None,
        )

    def unbalanced(self) -> Self:
        """The rows as they were before balancing: none made up, none dropped, none weighted."""
        if self.before_balancing:
            return self.before_balancing()
        rows = replace(self, weights=None)
        return rows if self.examples is None else rows.take(~self.examples["is_made_up"].to_numpy())

    def unlabelled(self) -> Self:
        """The rows as a model gets them to score."""
        return replace(self, labels=np.full(len(self), UNKNOWN_LABEL), before_balancing=None)

    def origin(self) -> tuple["pd.DataFrame", Readings]:
        if self.examples is None or self.readings is None:
            raise EtdError("These rows were not made from meters, so they have only `values`.")
        return self.examples, self.readings

    @property
    def kwh(self) -> np.ndarray:
        """float32 kWh, shaped as `values`: unscaled, and with NaN wherever nothing was read."""
        examples, readings = self.origin()
        return readings.kwh()[examples["nearest_row"]]

    @property
    def is_gap(self) -> np.ndarray:
        """Shaped as `values`: true wherever nothing was read, whether or not the gap was filled."""
        return np.isnan(self.kwh)

    @property
    def groups(self) -> np.ndarray:
        """A name for each row, shared by the rows that a model's own folds must keep together."""
        return self.origin()[0]["group"].to_numpy()

    @property
    def history(self) -> "Meters":
        """The meters of these rows, with all that was known of them. Test meters have no labels."""
        examples, readings = self.origin()
        meters = readings.meters()
        is_used = np.zeros(len(meters), bool)
        is_used[meters.rows_of(examples)] = True
        meters = meters.take(is_used)
        return without_labels(meters) if (self.labels == UNKNOWN_LABEL).all() else meters

    @property
    def attributes(self) -> "pd.DataFrame":
        """For each row, the attributes of its meter, such as the tariff class."""
        examples, readings = self.origin()
        meters = readings.meters()
        return meters.attributes.iloc[meters.rows_of(examples)].reset_index(drop=True)


def without_labels(meters: "Meters") -> "Meters":
    """The meters without their labels, nor the inspections at which those were found."""
    meters = meters.before(meters.inspected_on)
    return replace(meters, labels=np.full_like(meters.labels, np.nan))
