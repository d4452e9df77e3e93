"""The parameters of one experiment, and grids that stand for several experiments or models."""

import itertools
import re
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from etd.evaluate.settings import EvaluateSettings
from etd.prepare.attack_settings import AttackSettings
from etd.prepare.settings import (
    BalanceSettings,
    InterpolateSettings,
    Protocol,
    Scaling,
    SplitSettings,
)
from etd.settings import Frozen, with_setting

MAX_GRID_POINTS = 1000
GRID_SEPARATOR = "-"


class Experiment(Frozen):
    dataset: str
    test_dataset: str | None = None
    protocol: Protocol = "honest"
    seed: Annotated[int, Field(ge=0, lt=2**31, strict=True)] | None = None
    """None stands for the seed of the whole run."""
    models: Annotated[list[str], Field(min_length=1)] | None = None
    """None stands for every model."""
    interpolate: InterpolateSettings = InterpolateSettings()
    attacks: AttackSettings | None = None
    scale: Scaling = "none"
    split: SplitSettings = SplitSettings()
    balance: BalanceSettings = BalanceSettings()
    evaluate: EvaluateSettings = EvaluateSettings()

    @model_validator(mode="after")
    def check_together(self) -> Self:
        harder_tests = {
            "test_dataset": self.test_dataset,
            "split.test_from": self.split.test_from,
            "split.hidden_theft": self.split.hidden_theft,
            "attacks.test_kinds": self.attacks and self.attacks.test_kinds,
        }
        for key, value in harder_tests.items():
            if value and self.protocol == "paper":
                raise ValueError(f"`{key}` needs `protocol: honest`")
        if self.attacks and self.interpolate.max_readings:
            raise ValueError("`interpolate.max_readings` is for labelled meters, not for `attacks`")
        if self.test_dataset == self.dataset:
            raise ValueError("`test_dataset` must differ from `dataset`")
        if self.test_dataset and self.split.folds > 1:
            raise ValueError("all of `test_dataset` is tested at once: use `split.repeats`")
        return self

    @property
    def datasets(self) -> list[str]:
        return [self.dataset, self.test_dataset] if self.test_dataset else [self.dataset]


def models_of(experiment: Experiment, models: dict[str, Any]) -> dict[str, Any]:
    """The entries of `models` that an experiment fits. The name of a grid stands for all of it."""
    chosen: dict[str, Any] = {}
    for wanted in models if experiment.models is None else experiment.models:
        names = [name for name in models if name.startswith(wanted + GRID_SEPARATOR)]
        if wanted in models:
            names = [wanted]
        if not names:
            raise ValueError(f"`{wanted}` is not in models")
        chosen |= {name: models[name] for name in names}
    return chosen


def expand_grids(written: Any) -> Any:
    """Replaces each entry that has a `grid` by one entry for every combination of its values.

    With `grid: {balance.method: [none, adasyn], seed: [0, 1]}`, the entry `sgcc` becomes
    `sgcc-none-0`, `sgcc-none-1`, `sgcc-adasyn-0` and `sgcc-adasyn-1`.
    """
    if not isinstance(written, dict):
        return written
    expanded: dict[str, Any] = {}
    for name, entry in written.items():
        has_grid = isinstance(entry, dict) and "grid" in entry
        for point_name, point in _points(name, entry).items() if has_grid else [(name, entry)]:
            if point_name in expanded:
                raise ValueError(f"two entries are named `{point_name}`")
            expanded[point_name] = point
    return expanded


def _points(name: str, entry: dict[str, Any]) -> dict[str, dict[str, Any]]:
    shared = dict(entry)
    grid = shared.pop("grid")
    if not (
        isinstance(grid, dict) and all(isinstance(each, list) and each for each in grid.values())
    ):
        raise ValueError(
            f"{name}.grid: give a list of values for each setting, as in `seed: [0, 1]`"
        )
    axes = [list(zip(_labels(values), values, strict=True)) for values in grid.values()]
    points: dict[str, dict[str, Any]] = {}
    for choices in itertools.product(*axes):
        if len(points) == MAX_GRID_POINTS:
            raise ValueError(f"{name}.grid: has more than {MAX_GRID_POINTS} combinations")
        point = shared
        for key, (_, value) in zip(grid, choices, strict=True):
            point = with_setting(point, key, value)
        points[GRID_SEPARATOR.join([name, *(label for label, _ in choices)])] = point
    return points


def _labels(values: list[Any]) -> list[str]:
    """A word for each value that is safe in a file name, or else its position in the list."""
    labels = []
    for value in values:
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            value = "_".join(value)
        text = str(value).rsplit(".", 1)[-1] if isinstance(value, str) else str(value)
        labels.append(re.sub(r"[^a-z0-9]+", "_", text.lower()))
    is_usable = len(set(labels)) == len(labels) and max(map(len, labels)) <= 30
    return labels if is_usable else [str(position) for position in range(1, len(values) + 1)]
