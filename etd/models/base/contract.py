"""What every model offers. A model's module imports its library only once it fits or loads."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from etd.hardware import CPU
from etd.models.base.rows import Rows
from etd.settings import Frozen


class Model(ABC):
    Settings: ClassVar[type[Frozen]]
    libraries: ClassVar[tuple[str, ...]]
    needs_history: ClassVar[bool] = False
    """Such a model cannot score made-up rows, so it has no `paper` protocol."""
    uses_gpu: ClassVar[bool] = False
    """Whether its fit takes a GPU where there is one. Such fits run one at a time there."""
    slowness: ClassVar[int] = 0
    """Slower fits start first, so that no core idles at the end of a run."""

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.method = "exact"
        """Or the approximation that `fit` had to use."""
        self.device = CPU
        """Or the name of the GPU that `fit` used."""
        self.used_balancing = True
        """False if `fit` passed over the experiment's resampling or class weights."""
        self.learning_curves: dict[str, list[float]] = {}
        self.is_trusted = False
        """Whether `restore` may run code that the files name."""

    @property
    def default_threshold(self) -> float:
        """The library's own cut between the classes, which only the `paper` protocol uses."""
        return 0.5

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
