"""Creates a user's own model, with every random generator that it may use seeded."""

import inspect
import random
import re
import sys
from typing import Any

import numpy as np

from etd.hardware import CPU
from etd.models.base.keras_setup import keras_device, load_keras
from etd.settings import create_named, import_named

IMPORT_OF_KERAS = re.compile(r"^\s*(import|from) (keras|tensorflow)\b", re.MULTILINE)


def _imports_keras(import_path: str) -> bool:
    """Whether the module imports Keras, if only inside a function that has not run yet."""
    module = inspect.getmodule(import_named(import_path))
    has_source = getattr(module, "__file__", "").endswith(".py")
    return bool(module and has_source and IMPORT_OF_KERAS.search(inspect.getsource(module)))


def create_own(import_path: str, arguments: dict[str, Any], seed: int) -> tuple[Any, str]:
    """The unfitted object, and the device on which a Keras network inside it will run."""
    imports_keras = _imports_keras(import_path)
    if imports_keras or "keras" in sys.modules:  # a module that it imports may have loaded Keras
        load_keras().utils.set_random_seed(seed)
    device = keras_device() if imports_keras else CPU
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the user's code may draw from the global generator)
    return create_named(import_path, arguments, seed), device
