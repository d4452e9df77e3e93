"""Electricity theft detection. The names in `__all__` are imported when first used."""

from importlib import import_module
from typing import Any

_MODULE_OF_NAME = {
    "EtdError": "etd.errors",
    "Lookout": "etd.detector.lookout",
    "Meters": "etd.meters",
    "ReadOptions": "etd.read.options",
    "read_meters": "etd.read.load",
}
__all__ = list(_MODULE_OF_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'etd' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF_NAME[name]), name)
