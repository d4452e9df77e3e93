"""What the columns of the customer table mean to a plan: places, prices and the account's state."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.read.cells import names, numbers

ADDRESS = re.compile(
    "^(?!.*mail).*(addr|adres|street|strasse|direccion|endereco)"
    "|^(flat|unit|apt|apartment|floor|building|block|house)( (no|nr|number|name))?$"
)
# Best first: the smaller an area is, the closer together its doors are.
AREAS = [
    re.compile(r"^(?!.*(floor|living|m2)).*\b(area|zon[ae]|route|neighbou?rhood|barrio|suburb)\b"),
    re.compile(r"post ?code|postal|\bzip"),
    re.compile(r"\b(district|town|city|village)\b"),
    re.compile("transformer|feeder"),
    re.compile(r"\bregion\b"),
]
STATUS = re.compile(r"^(account )?status\b")
TARIFF_CLASS = re.compile(r"tarif|\b(rate|class|category)\b")
COORDINATES = ["latitude", "longitude"]


def _matching(pattern: re.Pattern[str], columns: Iterable[str]) -> list[str]:
    return [name for name in columns if names.has(pattern, name)]


def address_columns(attributes: pd.DataFrame) -> list[str]:
    return _matching(ADDRESS, attributes.columns)


def area_columns(attributes: pd.DataFrame) -> list[str]:
    """The columns that name a part of town. A floor area is no such column."""
    others = attributes.columns.drop(address_columns(attributes))
    return list(dict.fromkeys(name for area in AREAS for name in _matching(area, others)))


def account_columns(attributes: pd.DataFrame) -> list[str]:
    """The account's status and its tariff class."""
    return _matching(STATUS, attributes.columns) + _matching(TARIFF_CLASS, attributes.columns)


def named_column(attributes: pd.DataFrame, name: str) -> pd.Series:
    """The attribute that a user named, in any letter case."""
    for column in attributes.columns:
        if names.words(column) == names.words(name):
            return attributes[column]
    known = ", ".join(attributes.columns) or "none (give the customer table with --attributes)"
    raise EtdError(f"The meters have no attribute '{name}'. Their attributes: {known}.")


def prices(attributes: pd.DataFrame, name: str | None, default: float) -> np.ndarray:
    """Each meter's tariff or visit cost from the named column, with `default` for empty cells."""
    if name is None:
        return np.full(len(attributes), default)
    cells = named_column(attributes, name)
    values = pd.to_numeric(cells, errors="coerce")
    is_empty = cells.isna() | cells.astype("str").str.lower().isin(numbers.MISSING_WORDS)
    if (is_bad := ~is_empty & ~values.between(0, np.inf, inclusive="left")).any():
        raise EtdError(
            f"The attribute '{name}' holds '{cells[is_bad].iloc[0]}', which is not a price. "
            "Give a column of numbers from 0 up."
        )
    return values.fillna(default).to_numpy(float)


def coordinates(attributes: pd.DataFrame) -> pd.DataFrame:
    """Degrees of latitude and longitude. Both are NaN where either is absent or impossible."""
    degrees = attributes.reindex(columns=COORDINATES).apply(pd.to_numeric, errors="coerce")
    degrees = degrees.astype(float)
    # Databases write 0, 0 for a place that nobody has looked up.
    is_known = (degrees.abs() <= [90, 180]).all(axis=1) & (degrees != 0).any(axis=1)
    return degrees.where(is_known, axis=0)


def as_text(value: object) -> str:
    """An attribute as its table showed it: a whole number has no decimal point."""
    if isinstance(value, float):
        return "" if np.isnan(value) else np.format_float_positional(value, trim="-")
    return "" if value is None else str(value)


def is_demo_town(attributes: pd.DataFrame) -> bool:
    """The addresses give `etd demo` away, wherever its exports have been copied or ingested."""
    addresses = attributes.get("address", pd.Series()).astype("str")
    return len(addresses) > 0 and bool(addresses.str.fullmatch(r"\d+ Demo Street \d+").all())
