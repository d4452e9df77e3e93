"""Choose and order meters by what they hold, so that ids and file order never reach a model."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etd.meters import Meters

MAX_LABELLED_CELLS = 80_000_000
MAX_UNLABELLED_CELLS = 20_000_000


def in_content_order(meters: Meters) -> Meters:
    """The meters in an order that looks random, and that only their own values decide."""
    readings = np.nan_to_num(np.ascontiguousarray(meters.kwh), nan=-1)
    keys = np.array([hashlib.blake2b(row, digest_size=8).digest() for row in readings])
    twins = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    others = meters.attributes.iloc[twins].select_dtypes(exclude="number")
    tie_breaks = np.zeros(len(meters), dtype=np.uint64)
    tie_breaks[twins] = pd.util.hash_pandas_object(
        others.assign(_label=meters.labels[twins]), index=False
    )
    return meters.take(np.lexsort([tie_breaks, keys]))


def _fit_in_training(labels: np.ndarray, columns: int) -> np.ndarray:
    """Which meters come before the limit of their kind, labelled or not, is reached."""
    is_labelled = np.isfinite(labels)
    position = np.where(is_labelled, is_labelled.cumsum(), (~is_labelled).cumsum()) - 1
    return position * columns < np.where(is_labelled, MAX_LABELLED_CELLS, MAX_UNLABELLED_CELLS)


def training_sample(chunks: Iterable[Meters]) -> Meters:
    """As many meters as training can hold: the first in content order, whatever the chunks."""
    kept: list[Meters] = []
    for chunk in chunks:
        kept.append(chunk)
        columns = chunk.kwh.shape[1]
        if not _fit_in_training(np.concatenate([part.labels for part in kept]), columns).all():
            ordered = in_content_order(Meters.concat(kept))
            kept = [ordered.take(_fit_in_training(ordered.labels, columns))]
    return kept[0] if len(kept) == 1 else Meters.concat(kept)
