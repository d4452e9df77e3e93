"""The base of every group of parameters, and the objects that parameters name by import path."""

import inspect
import re
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from etd.errors import EtdError

IMPORT_PATH_PATTERN = r"^\w+(\.\w+)+$"
ImportPath = Annotated[str, Field(pattern=IMPORT_PATH_PATTERN)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Frozen(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def with_setting(settings: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy of `settings` with one value changed. Dots in `key` lead into nested settings."""
    outer, _, inner = key.partition(".")
    if not inner:
        return settings | {outer: value}
    nested = settings.get(outer) or {}
    if not isinstance(nested, dict):
        raise ValueError(f"`{outer}` has no settings inside it, so `{key}` names nothing")
    return settings | {outer: with_setting(nested, inner, value)}


def is_import_path(text: str) -> bool:
    return re.match(IMPORT_PATH_PATTERN, text) is not None


def import_named(import_path: str) -> Any:
    """The class or function that a path such as `sklearn.svm.SVC` names."""
    try:
        return resolve_name(import_path)
    except (ImportError, AttributeError) as error:
        raise EtdError(f"Cannot import {import_path}: {error}") from None


def create_named(import_path: str, arguments: dict[str, Any], seed: int) -> Any:
    """Calls the named class or function, and seeds the result unless `arguments` already do.

    The seed goes to a parameter called `seed` or `random_state`, and to every `random_state` that
    is still unset inside a scikit-learn estimator or pipeline.
    """
    create = import_named(import_path)
    try:
        parameters = inspect.signature(create).parameters
        seeds = {name: seed for name in ("seed", "random_state") if name in parameters}
        created = create(**(seeds | arguments))
    except (TypeError, ValueError) as error:
        raise EtdError(f"Cannot create {import_path}: {error}") from None
    for name, value in (created.get_params() if hasattr(created, "get_params") else {}).items():
        if name.endswith("random_state") and value is None:
            created.set_params(**{name: seed})
    return created
