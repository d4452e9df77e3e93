"""Loads Keras, for the built-in networks and for a user's own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from etd.hardware import device_name, thread_count

STDERR = 2


@contextmanager
def _without_notices() -> Iterator[None]:
    """TensorFlow's C++ writes to the terminal while it loads, before it reads its log level."""
    with os.fdopen(os.dup(STDERR), "w") as terminal, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), STDERR)


@cache
def load_keras() -> Any:
    """Keras on TensorFlow: quiet, deterministic and held to this job's threads."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # jobs share the card
    # TensorFlow leaves oneDNN off without AVX-512, though it still halves a convolution's time.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ["TF_NUM_INTRAOP_THREADS"] = str(thread_count())
    os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    with _without_notices():
        import keras
        import tensorflow as tf

    tf.config.experimental.enable_op_determinism()
    tf.get_logger().setLevel("ERROR")
    return keras


def keras_device() -> str:
    import tensorflow as tf

    return device_name(used_gpu=bool(tf.config.list_physical_devices("GPU")))
