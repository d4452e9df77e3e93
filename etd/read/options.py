"""Every option of reading, declared once for the commands, for params.yaml and for Python."""

import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from etd.read.cells.codes import checked_pair
from etd.settings import Frozen

HEADER = "header"
"""As `id_column`, this says that each column is a meter, which the header names."""


def _option(description: str, metavar: str | None = None, default: Any = None) -> Any:
    """The description is the option's help, and `metavar` stands for its value there."""
    return Field(default, description=description, json_schema_extra={"metavar": metavar})


class ReadOptions(Frozen):
    """What a file does not say about itself. None means: as the file says. See docs/reading.md."""

    interval: str | None = _option("Coarsen to 30min, 1h, 1d, 1month...", "SPAN")
    downsample: Literal["mean", "sample"] = _option(
        "Mean power (default), or one sample.", default="mean"
    )
    timezone: str | None = _option("The meters' zone, such as Europe/London.", "ZONE")
    unit: Literal["kWh", "Wh", "MWh", "kW", "W", "MW"] | None = _option("If the file names none.")
    readings: Literal["interval", "register"] | None = _option(
        "Use per interval, or a running total."
    )
    stamps: Literal["start", "end"] | None = _option("The end of its interval that a stamp marks.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = _option("How to read 01/02/2024.")
    decimal: Literal[".", ","] | None = _option("The decimal mark, if 1,234 could be either.")
    repeats: Literal["first", "last", "mean", "sum", "drop"] | None = _option(
        "What to keep of different values for one stamp."
    )
    channel: str | None = _option("The channels that are consumption, such as E1,E2.", "NAMES")
    where: tuple[str, ...] = _option("Keep only these rows. Repeatable.", "COLUMN=VALUE", ())
    id_column: str | None = _option("The meter's id, by name or number.", "COLUMN")
    time_column: str | None = _option("The date or timestamp.", "COLUMN")
    value_column: str | None = _option("The reading, or several to add up: A,B.", "COLUMN")
    months_column: str | None = _option("The months that a bill covers, to its date.", "COLUMN")
    label_column: str | None = _option("The label: 1 for theft, 0 for honest.", "COLUMN")
    labels: Path | None = _option("A table of ids and labels, or of inspections.")
    attributes: Path | None = _option("A table of ids and attributes.")
    events: Path | None = _option("A log of meter_id, timestamp and event.")
    code: tuple[str, ...] = _option(
        "What one of your codes means, such as F2=theft. Repeatable.", "CODE=NAME", ()
    )
    exact_ids: bool = _option("Ids that differ in letter case are different meters.", default=False)
    encoding: str = _option("For text that is not UTF-8, such as cp1252.", "NAME", "utf-8")

    @property
    def side_files(self) -> list[Path]:
        return [path for path in (self.labels, self.attributes, self.events) if path]

    @field_validator("where", "code", mode="before")
    @classmethod
    def _list_pairs(cls, given: Any) -> Any:
        """params.yaml may give one pair, a list of them or a mapping."""
        if isinstance(given, Mapping):
            return [f"{name}={value}" for name, value in given.items()]
        return [given] if isinstance(given, str) else given

    @field_validator("id_column", "time_column", "value_column", "channel", mode="before")
    @classmethod
    def _join_names(cls, given: Any) -> Any:
        """params.yaml may give a column's number, or a list of names."""
        if isinstance(given, list | tuple):
            return ",".join(map(str, given))
        return str(given) if isinstance(given, int) else given

    @field_validator("where")
    @classmethod
    def _check_conditions(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        if malformed := [pair for pair in pairs if pair.find("=") < 1]:
            raise ValueError(f"'{malformed[0]}' is not COLUMN=VALUE")
        return pairs

    @field_validator("code")
    @classmethod
    def _check_codes(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(checked_pair, pairs))

    @field_validator("interval")
    @classmethod
    def _name_interval(cls, text: str | None) -> str | None:
        # Imported here so that `etd --help` does not wait for NumPy.
        from etd.intervals import interval_name, interval_seconds

        return None if text is None else interval_name(interval_seconds(text))

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str | None) -> str | None:
        try:
            return None if name is None else ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f"'{name}' is not a time zone such as Europe/London") from None

    @field_validator("encoding")
    @classmethod
    def _name_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"'{name}' is not an encoding such as cp1252 or utf-16") from None
        return codecs.lookup(name).name


DEFAULTS = ReadOptions()
