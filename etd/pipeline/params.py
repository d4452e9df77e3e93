"""params.yaml, checked before any job starts."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from etd.errors import EtdError
from etd.evaluate.experiment import Experiment
from etd.field.settings import PlanSettings
from etd.models.base.entry import model_entry
from etd.read.options import ReadOptions
from etd.settings import Frozen

PARAMS_FILE = Path("params.yaml")
# Names become paths and DVC stage names.
NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]


class Demo(Frozen):
    houses: int = Field(default=16, ge=3, le=1000)
    house_days: int = Field(default=70, ge=7, le=3660)
    consumers: int = Field(default=1500, ge=40, le=10_000_000)
    consumer_days: int = Field(default=84, ge=7, le=3660)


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
    datasets: dict[Name, ReadOptions] = Field(min_length=1)
    experiments: dict[Name, Experiment]
    models: Annotated[dict[Name, dict[str, Any] | None], AfterValidator(_model_entries)]
    inspections: dict[Name, Inspection]

    @model_validator(mode="after")
    def check_references(self) -> Self:
        for section in ("experiments", "inspections"):
            for name, entry in getattr(self, section).items():
                if entry.dataset not in self.datasets:
                    raise ValueError(
                        f"{section}.{name}.dataset: `{entry.dataset}` is not in datasets"
                    )
        for name, options in self.datasets.items():
            for path in options.side_files:
                if not path.is_relative_to(f"data/raw/{name}") or ".." in path.parts:
                    raise ValueError(f"datasets.{name}: {path} must lie in data/raw/{name}/")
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


def load_params(path: Path = PARAMS_FILE) -> Params:
    # DVC's own loader: Snakemake's reads `1e-3`, `no` and `010` differently.
    try:
        return Params.model_validate(YAML(typ="safe").load(path))
    except YAMLError as error:
        raise EtdError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        raise EtdError(_describe(error)) from None
