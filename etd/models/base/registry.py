"""Creates, saves and loads models by the name of their module, which is called their kind."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etd.artifact import read_artifact, write_artifact
from etd.errors import EtdError
from etd.models.base.contract import Model

if TYPE_CHECKING:
    from etd.models.base.new_data import StoredModel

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


def save_models(
    path: Path,
    kind: str,
    folds: Sequence[Model],
    data: dict[str, Any],
    preparation: dict[str, Any] | None = None,
) -> None:
    """Writes one file with a fit for each fold. `preparation` is the `about` of the examples."""
    manifest = {
        "model": kind,
        "data": data,
        "preparation": preparation,
        "parameters": [
            {"seed": model.seed, "settings": model.settings.model_dump(mode="json")}
            for model in folds
        ],
        "devices": [model.device for model in folds],
    }
    files = {
        f"fold{fold}/{name}": content
        for fold, model in enumerate(folds)
        for name, content in model.to_files().items()
    }
    write_artifact(path, manifest, files, model_class(kind).libraries)


def load_model(path: Path | str, fold: int = 0, *, trust: bool = False) -> "StoredModel":
    """One fold's fit from a file under models/.

    A file that holds a class of the user's own opens only with `trust`, since that runs its code.
    """
    from etd.models.base.new_data import StoredModel

    manifest, files = read_artifact(Path(path))
    prefix = f"fold{fold}/"
    stored = {name.removeprefix(prefix): files[name] for name in files if name.startswith(prefix)}
    if not stored:
        raise EtdError(f"{path}: holds no fit for fold {fold} of a pipeline experiment.")
    try:
        model = create_model(manifest["model"], **manifest["parameters"][fold])
        model.is_trusted = trust
        model.restore(stored)
    except EtdError as error:
        raise EtdError(f"{path}: {error}") from None
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise EtdError(f"{path}: a damaged model. Train it again.") from error
    return StoredModel(model, manifest.get("preparation"))
