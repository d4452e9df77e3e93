"""What every page shares. Users' text reaches a page only through autoescaping."""

from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

NOTHING = "\N{EN DASH}"


def templates() -> Environment:
    return Environment(
        loader=PackageLoader("etd.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )


def number(value: Any, decimals: int = 0) -> str:
    if pd.isna(value):
        return NOTHING
    return f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: Any) -> str:
    return NOTHING if pd.isna(share) else f"{share:.0%}"


def day(date: Any) -> str:
    return NOTHING if pd.isna(date) else str(np.datetime64(date, "D"))


def heading(column: str) -> str:
    """A column's name as words, with a capital letter."""
    return f"{column[:1].upper()}{column[1:]}".replace("_", " ")


def field_templates() -> Environment:
    """`templates` for the inspection team's pages, with their filters and compact JSON."""
    environment = templates().overlay(trim_blocks=True)
    environment.filters |= {"number": number, "percent": percent, "day": day, "heading": heading}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
