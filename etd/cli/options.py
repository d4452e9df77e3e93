"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

Settings = TypeVar("Settings")
EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

meter_paths = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
model_file = click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)


def _one_of(*choices: str) -> dict[str, Any]:
    return {"type": click.Choice(choices, case_sensitive=False), "metavar": "|".join(choices)}


# A key for each field of ReadOptions, which is too slow to import for --help.
OPTIONS: dict[str, dict[str, Any]] = {
    "interval": {"metavar": "SPAN", "help": "Coarsen to 30min, 1h, 1d, 1month..."},
    "downsample": _one_of("mean", "sample") | {"help": "Mean power (default), or one sample."},
    "timezone": {"metavar": "ZONE", "help": "The meters' zone, such as Europe/London."},
    "unit": _one_of("kWh", "Wh", "MWh", "kW", "W", "MW") | {"help": "If the header has none."},
    "readings": _one_of("interval", "register") | {"help": "Use per interval, or a running total."},
    "stamps": _one_of("start", "end") | {"help": "The end of its interval that a stamp marks."},
    "date_order": _one_of("dmy", "mdy", "ymd") | {"help": "How to read 01/02/2024."},
    "decimal": _one_of(".", ",") | {"help": "The decimal mark, if 1,234 could be either."},
    "repeats": _one_of("first", "last", "mean", "sum", "drop")
    | {"help": "What to keep of different values for one stamp."},
    "channel": {"metavar": "NAMES", "help": "The channels that are consumption, such as E1,E2."},
    "id_column": {"metavar": "COLUMN", "help": "The meter's id, by name or number."},
    "time_column": {"metavar": "COLUMN", "help": "The date or timestamp."},
    "value_column": {"metavar": "COLUMN", "help": "The reading."},
    "label_column": {"metavar": "COLUMN", "help": "The label: 1 for theft, 0 for honest."},
    "labels": {"type": EXISTING_FILE, "help": "A table of ids and labels."},
    "attributes": {"type": EXISTING_FILE, "help": "A table of ids and attributes."},
    "exact_ids": {"is_flag": True, "help": "Ids that differ in letter case are different meters."},
    "encoding": {"metavar": "NAME", "help": "For text that is not UTF-8, such as cp1252."},
}


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def validated(kind: Callable[..., Settings], given: dict[str, Any]) -> Settings:
    """Settings from the options that were given; a bad value is named by its flag."""
    from pydantic import ValidationError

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
        from etd.read.options import ReadOptions

        options = validated(ReadOptions, {name: arguments.pop(name) for name in OPTIONS})
        return command(options=options, **arguments)

    for name, settings in reversed(OPTIONS.items()):
        click.option(_flag(name), **settings)(with_options)
    return with_options
