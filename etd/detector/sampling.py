"""Choose and order meters by what they hold, so that ids and file order never reach a model."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from etd.meters import Meters

MAX_LABELLED_CELLS = 60_000_000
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


def training_sample(chunks: Iterable[Meters]) -> Meters:
    """As many meters as training can hold, in content order, however they were chunked."""
    kept = None
    for chunk in chunks:
        kept = in_content_order(chunk if kept is None else Meters.concat([kept, chunk]))
        is_labelled, width = np.isfinite(kept.labels), max(kept.kwh.shape[1], 1)
        position = np.where(is_labelled, is_labelled.cumsum(), (~is_labelled).cumsum()) - 1
        is_kept = position * width < np.where(is_labelled, MAX_LABELLED_CELLS, MAX_UNLABELLED_CELLS)
        kept = kept if is_kept.all() else kept.take(is_kept)
    assert kept is not None, "a source has at least one chunk"
    return kept
