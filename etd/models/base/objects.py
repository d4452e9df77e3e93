"""Stores a fitted Python object without pickle.

skops stores the object itself. It cannot store Keras's networks or pandas's tables, so each of
those gets a file of its own, and that file's name stands in its place in the object.
"""

import copy
import inspect
import io
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from etd.errors import EtdError

OBJECT_FILE = "estimator.skops"
FAILURE_FILE = "not_stored.txt"
NETWORK_SUFFIX, TABLE_SUFFIX, COLUMN_SUFFIX = ".keras", ".table.parquet", ".column.parquet"
# skops does not trust a tree, because predicting with a damaged one can crash the process. So
# every tree is checked once it has been loaded.
TREE_TYPE = "sklearn.tree._tree.Tree"
LEAF = -1


def _is_of_keras(part: Any) -> bool:
    return any(kind.__module__.startswith("keras.") for kind in type(part).__mro__)


def _is_of_pandas(part: Any) -> bool:
    return hasattr(part, "iloc")  # importing pandas here would slow down the check of params.yaml


def _parts(whole: Any) -> Iterator[Any]:
    """The object and everything that it holds, down to its networks and tables."""
    waiting, seen = [whole], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or inspect.isclass(part) or inspect.ismodule(part):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray) and part.dtype == object:
            waiting += part.flat
        elif not (_is_of_keras(part) or _is_of_pandas(part)):
            waiting += getattr(part, "__dict__", {}).values()


def object_to_files(fitted: Any) -> dict[str, bytes]:
    """The object as files. If it cannot be stored, they hold the reason, and its scores survive."""
    import skops.io

    files: dict[str, bytes] = {}
    stand_ins: dict[int, str | None] = {}
    try:
        for part in filter(_is_of_pandas, _parts(fitted)):
            suffix, table = (
                (TABLE_SUFFIX, part) if part.ndim == 2 else (COLUMN_SUFFIX, part.to_frame())
            )
            stand_ins[id(part)] = name = f"part{len(files)}{suffix}"
            files[name] = table.to_parquet()
        for part in filter(_is_of_keras, _parts(fitted)):
            keras = sys.modules["keras"]
            if isinstance(part, keras.Model):
                stand_ins[id(part)] = name = f"part{len(files)}{NETWORK_SUFFIX}"
                with tempfile.TemporaryDirectory() as folder:
                    part.save(Path(folder, name))
                    files[name] = Path(folder, name).read_bytes()
            elif isinstance(part, keras.callbacks.Callback | keras.Optimizer | keras.Loss):
                stand_ins[id(part)] = None  # only training needs it
            else:
                raise TypeError(f"its {type(part).__name__} is not inside a keras.Model")
        # deepcopy takes what its memo holds for an object in the place of a copy.
        plain = copy.deepcopy(fitted, stand_ins) if stand_ins else fitted
        return files | {OBJECT_FILE: skops.io.dumps(plain)}
    except (TypeError, ValueError, AttributeError, NotImplementedError, RecursionError) as error:
        reason = f"{type(fitted).__name__} could not be stored, because {error}"
        warnings.warn(f"{reason}. Its scores and metrics are kept.", stacklevel=1)
        return {FAILURE_FILE: reason.encode()}


def object_from_files(files: dict[str, bytes], *, is_trusted: bool) -> Any:
    """The reverse of `object_to_files`. Code that the files name runs only if they are trusted."""
    import skops.io

    if FAILURE_FILE in files:
        raise EtdError(f"{files[FAILURE_FILE].decode()}.")
    needed = skops.io.get_untrusted_types(data=files[OBJECT_FILE])
    networks = [name for name in files if name.endswith(NETWORK_SUFFIX)]
    foreign = sorted({*needed, *networks} - {TREE_TYPE})
    if foreign and not is_trusted:
        raise EtdError(
            f"Loading this model would run code of {', '.join(foreign)}. If you trust the file, "
            "add --trust, or pass trust=True to load_model."
        )
    try:
        fitted = skops.io.loads(files[OBJECT_FILE], trusted=needed)
    except (ImportError, AttributeError) as error:
        raise EtdError(f"{error}. Open the model from the folder that holds its code.") from None
    for part in _parts(fitted):
        if hasattr(getattr(part, "tree_", None), "node_count"):
            _check_tree(part.tree_, part.n_features_in_)
    names = [part for part in _parts(fitted) if isinstance(part, str) and part in files]
    loaded = {id(name): _load_part(name, files[name], type(fitted)) for name in names}
    return copy.deepcopy(fitted, loaded) if loaded else fitted


def _load_part(name: str, content: bytes, owner: type) -> Any:
    import pandas as pd

    from etd.models.base.keras_setup import load_keras

    if not name.endswith(NETWORK_SUFFIX):
        table = pd.read_parquet(io.BytesIO(content))
        return table if name.endswith(TABLE_SUFFIX) else table.iloc[:, 0]
    # The layers and functions that the user wrote are looked for beside the user's class.
    own_names = vars(sys.modules[owner.__module__])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        return load_keras().saving.load_model(path, own_names, compile=False, safe_mode=False)


def _check_tree(tree: Any, feature_count: int) -> None:
    """Every branch must lead forwards to a node that exists, by a feature that exists."""
    if not 0 < tree.node_count <= tree.capacity:
        raise ValueError("a tree has the wrong number of nodes")
    branches = np.flatnonzero(tree.children_left != LEAF)
    children = np.stack([tree.children_left, tree.children_right])[:, branches]
    features = tree.feature[branches]
    is_sound = (children > branches) & (children < tree.node_count)
    if not (is_sound & (features >= 0) & (features < feature_count)).all():
        raise ValueError("a branch of a tree leads nowhere")
