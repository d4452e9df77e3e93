"""params.yaml, checked before any job starts."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from etd.errors import EtdError
from etd.evaluate.experiment import Experiment, expand_grids, models_of
from etd.field.settings import PlanSettings
from etd.models.base.entry import model_entry
from etd.pipeline.workspace import RAW, own_rule_files
from etd.read.options import ReadOptions
from etd.settings import Frozen

PARAMS_FILE = Path("params.yaml")
# Names become paths and DVC stage names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]


class Demo(Frozen):
    houses: int = Field(default=16, ge=3, le=1000)
    house_days: int = Field(default=70, ge=7, le=3660)
    consumers: int = Field(default=1500, ge=40, le=10_000_000)
    consumer_days: int = Field(default=84, ge=7, le=3660)
    town_meters: int = Field(default=400, ge=40, le=1_000_000)


class Dataset(ReadOptions):
    folder: Name | None = None
    """Its folder in data/raw/, if that has another name. Several datasets may share one."""


class Inspection(Frozen):
    dataset: Name
    shards: int = Field(default=1, ge=1, le=1000)
    plan: PlanSettings


def _model_entry(name: str, written: dict[str, Any] | None) -> dict[str, Any]:
    try:
        return model_entry(name, written)
    except ValidationError as error:
        raise EtdError(_describe(error, "models", name)) from None
    except EtdError as error:
        raise EtdError(f"{PARAMS_FILE}: models.{name}: {error}") from None


def _model_entries(written: dict[str, Any]) -> dict[str, Any]:
    return {name: _model_entry(name, entry) for name, entry in written.items()}


class Params(Frozen):
    seed: int = Field(ge=0, lt=2**31, strict=True)
    threads: PositiveInt = 1
    demo: Demo = Demo()
    datasets: dict[Name, Dataset] = Field(min_length=1)
    experiments: Annotated[dict[Name, Experiment], BeforeValidator(expand_grids)]
    models: Annotated[
        dict[Name, dict[str, Any] | None],
        BeforeValidator(expand_grids),
        AfterValidator(_model_entries),
    ]
    inspections: dict[Name, Inspection]

    @property
    def folder_of(self) -> dict[str, str]:
        """Each dataset's folder in data/raw/."""
        return {name: dataset.folder or name for name, dataset in self.datasets.items()}

    @model_validator(mode="after")
    def check_references(self) -> Self:
        for section in ("experiments", "inspections"):
            for name, entry in getattr(self, section).items():
                for key in ("dataset", "test_dataset"):
                    if (dataset := getattr(entry, key, None)) and dataset not in self.datasets:
                        raise ValueError(f"{section}.{name}.{key}: `{dataset}` is not in datasets")
        for name, experiment in self.experiments.items():
            try:
                models_of(experiment, self.models)
            except ValueError as error:
                raise ValueError(f"experiments.{name}.models: {error}") from None
        for name, folder in self.folder_of.items():
            for path in self.datasets[name].side_files:
                if not path.is_relative_to(RAW / folder) or ".." in path.parts:
                    raise ValueError(f"datasets.{name}: {path} must lie in {RAW / folder}/")
        return self


def _describe(error: ValidationError, *section: str) -> str:
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, (*section, *problem["loc"])))
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            cause = "unknown key"
        elif not isinstance(problem["input"], dict):
            cause += f" (got {problem['input']!r})"
        lines.append(": ".join(filter(None, (str(PARAMS_FILE), key, cause))))
    return "\n".join(lines)


def read_params_file(path: Path = PARAMS_FILE) -> dict[str, Any]:
    """This is DVC's own loader. Snakemake's would read `1e-3`, `no` and `010` differently."""
    try:
        written = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise EtdError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(written, dict):
        raise EtdError(f"{path} must have keys, such as `seed` and `datasets`.")
    return written


def load_params(path: Path = PARAMS_FILE) -> Params:
    """Any other section is refused, unless one of the user's own rules reads it from `config`."""
    written = read_params_file(path)
    for file in filter(Path.exists, [Path("Snakefile"), *own_rule_files()]):
        for section in re.findall(r"""config(?:\[|\.get\()["']([\w-]+)""", file.read_text()):
            if section not in Params.model_fields:
                written.pop(section, None)
    try:
        return Params.model_validate(written)
    except ValidationError as error:
        raise EtdError(_describe(error)) from None
