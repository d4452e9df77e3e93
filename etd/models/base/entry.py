"""One entry under `models` in params.yaml, checked and with its defaults filled in."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from etd.models.base.registry import model_class
from etd.settings import Frozen, with_setting

KIND_OF_KEY = {"estimator": "estimator", "model": "own_model"}
"""The keys that name a user's own code, and the model that runs each."""


class Search(Frozen):
    search: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    search_rows: PositiveInt = 100_000


def model_entry(name: str, written: dict[str, Any] | None) -> dict[str, Any]:
    """A model's `kind`, its `settings`, and its `search` and `search_rows`."""
    settings = dict(written or {})
    # The entries of a grid are named `<name>-<values>`.
    implied = next((KIND_OF_KEY[key] for key in KIND_OF_KEY if key in settings), name.split("-")[0])
    kind = settings.pop("kind", implied)
    schema = model_class(kind).Settings
    search = Search(**{key: settings.pop(key) for key in Search.model_fields if key in settings})
    for key, choices in search.search.items():
        for choice in choices:
            schema.model_validate(with_setting(settings, key, choice))
    complete = schema.model_validate(settings).model_dump(mode="json")
    return {"kind": kind, "settings": complete, **search.model_dump()}
