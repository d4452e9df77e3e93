"""Every option of reading, shared by the commands and by datasets in params.yaml."""

import codecs
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import field_validator

from etd.intervals import interval_name, interval_seconds
from etd.settings import Frozen


class ReadOptions(Frozen):
    """What a file does not say about itself. None means: as the file says. See docs/reading.md."""

    interval: str | None = None
    downsample: Literal["mean", "sample"] = "mean"
    timezone: str | None = None
    unit: Literal["kWh", "Wh", "MWh", "kW", "W", "MW"] | None = None
    readings: Literal["interval", "register"] | None = None
    stamps: Literal["start", "end"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    repeats: Literal["first", "last", "mean", "sum", "drop"] | None = None
    channel: str | None = None
    id_column: str | None = None
    time_column: str | None = None
    value_column: str | None = None
    label_column: str | None = None
    labels: Path | None = None
    attributes: Path | None = None
    exact_ids: bool = False
    encoding: str = "utf-8"

    @property
    def side_files(self) -> list[Path]:
        return [path for path in (self.labels, self.attributes) if path]

    @field_validator("interval")
    @classmethod
    def _name_interval(cls, text: str | None) -> str | None:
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
