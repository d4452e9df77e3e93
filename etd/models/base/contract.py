"""What every model offers. A model's module imports its library only once it fits or loads."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from etd.settings import Frozen

if TYPE_CHECKING:
    import pandas as pd

    from etd.meters import Meters


@dataclass(frozen=True, eq=False)
class Context:
    """The unprepared readings behind some rows, for a model that needs history and peers."""

    meters: "Meters"
    examples: "pd.DataFrame"
    """`meter_id` and `date` of each row."""
    is_by_day: bool


@dataclass(frozen=True, eq=False)
class Rows:
    values: np.ndarray
    """float32, rows by time, without gaps."""
    labels: np.ndarray
    first_weekday: int | None = None
    """Where columns are days, the first one's weekday, with Monday as 0."""
    context: Callable[[], Context] | None = None

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, values=self.values[positions], labels=self.labels[positions])


class Model(ABC):
    Settings: ClassVar[type[Frozen]]
    libraries: ClassVar[tuple[str, ...]]
    needs_context: ClassVar[bool] = False
    """Such a model cannot score ADASYN's rows, so it has no `paper` protocol."""
    slowness: ClassVar[int] = 0
    """Slower fits start first, so that no core idles at the end of a run."""
    default_threshold = 0.5
    """The library's own cut between the classes, which only the `paper` protocol uses."""

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.method = "exact"
        """Or the approximation that `fit` had to use."""
        self.learning_curves: dict[str, list[float]] = {}

    @abstractmethod
    def fit(self, train: Rows, validation: Rows) -> None:
        """Learn from `train`; `validation` may only decide when to stop."""

    @abstractmethod
    def score(self, rows: Rows) -> np.ndarray:
        """A number for each row; higher means theft."""

    @abstractmethod
    def to_files(self) -> dict[str, bytes]:
        """The fitted state as data-only files: never a pickle."""

    @abstractmethod
    def restore(self, files: dict[str, bytes]) -> None:
        """The reverse of `to_files`."""
