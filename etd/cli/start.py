"""A quicker start for the commands that use the detector."""

import sys
from importlib import import_module

import click


def load_xgboost_quickly() -> None:
    """XGBoost spends a second importing scikit-learn, which is optional to it and unused here.

    Without it, XGBoost's estimator classes are lost to the process, so only `etd` itself does this.
    """
    if click.get_current_context().find_root().info_name == "etd" and "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import_module("xgboost")
        finally:
            del sys.modules["sklearn"]
