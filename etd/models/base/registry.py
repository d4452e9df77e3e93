"""Models by name. Each module directly under etd/models/ is one, and exports it as MODEL."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from etd.artifact import read_artifact, write_artifact
from etd.errors import EtdError
from etd.models.base.contract import Model

KINDS = sorted(
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parents[1])])
    if not module.ispkg
)


def module_of(kind: str) -> str:
    if kind not in KINDS:
        raise EtdError(f"`{kind}` is not a model. Choose from {', '.join(KINDS)}.")
    return f"etd.models.{kind}"


def model_class(kind: str) -> type[Model]:
    return import_module(module_of(kind)).MODEL


def create_model(kind: str, settings: dict[str, Any], seed: int) -> Model:
    model = model_class(kind)
    return model(model.Settings(**settings), seed)


def save_models(path: Path, kind: str, folds: list[Model], data: dict[str, Any]) -> None:
    """One file for a model's fits, one for each fold."""
    manifest = {
        "model": kind,
        "data": data,
        "parameters": [
            {"seed": model.seed, "settings": model.settings.model_dump(mode="json")}
            for model in folds
        ],
    }
    files = {
        f"fold{fold}/{name}": content
        for fold, model in enumerate(folds)
        for name, content in model.to_files().items()
    }
    write_artifact(path, manifest, files, model_class(kind).libraries)


def load_model(path: Path, fold: int = 0) -> Model:
    """One fold's fit from a file under models/."""
    manifest, files = read_artifact(path)
    prefix = f"fold{fold}/"
    stored = {name.removeprefix(prefix): files[name] for name in files if name.startswith(prefix)}
    if not stored:
        raise EtdError(f"{path}: holds no fit for fold {fold} of a pipeline experiment.")
    model = create_model(manifest["model"], **manifest["parameters"][fold])
    model.restore(stored)
    return model
