"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from etd.read.options import ReadOptions

Settings = TypeVar("Settings")
EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

meter_paths = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
model_file = click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)


def _click_settings(field: FieldInfo) -> dict[str, Any]:
    """What click needs to know of a field of ReadOptions."""
    kinds = get_args(field.annotation) if field.default is None else (field.annotation,)
    extra: Any = field.json_schema_extra
    settings = {"help": field.description, "metavar": extra["metavar"]}
    if get_origin(kinds[0]) is Literal:
        choices = get_args(kinds[0])
        settings |= {
            "type": click.Choice(choices, case_sensitive=False),
            "metavar": "|".join(choices),
        }
    elif get_origin(kinds[0]) is tuple:
        settings["multiple"] = True
    elif kinds[0] is Path:
        settings["type"] = EXISTING_FILE
    elif kinds[0] is bool:
        settings["is_flag"] = True
    return settings


OPTIONS = {name: _click_settings(field) for name, field in ReadOptions.model_fields.items()}


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def validated(kind: Callable[..., Settings], given: dict[str, Any]) -> Settings:
    """Settings from the options that were given; a bad value is named by its flag."""
    try:
        return kind(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise click.BadParameter(cause, param_hint=_flag(str(first["loc"][0]))) from None


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options, and pass them to the command as `options: ReadOptions`."""

    @wraps(command)
    def with_options(**arguments: Any) -> Any:
        options = validated(ReadOptions, {name: arguments.pop(name) for name in OPTIONS})
        return command(options=options, **arguments)

    for name, settings in reversed(OPTIONS.items()):
        click.option(_flag(name), **settings)(with_options)
    return with_options
