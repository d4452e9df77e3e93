"""Evens out the two classes with a sampler of imbalanced-learn, or with class weights.

The balanced table has `fold`, `part`, `label` and the series `values`. Its `row` is the position
among the examples, or MADE_UP. Its `nearest_row` is the same for a real row; for a made-up row, it
is the most similar real row of that class, which lends it a gap mask, a group and attributes.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.prepare.settings import BalanceSettings, Protocol, SplitSettings
from etd.prepare.split import PARTS, ROWS_AT_RANDOM, split_rows
from etd.prepare.table import StepTable
from etd.settings import create_named

MADE_UP = -1
"""The `row` of a row that a sampler made."""
SAMPLER_OF_METHOD = {
    "adasyn": "imblearn.over_sampling.ADASYN",
    "undersample": "imblearn.under_sampling.RandomUnderSampler",
}
# These are ordinary inputs, so the rows stay as they are and the run goes on.
CAUSE_OF_MESSAGE = {
    "Expected n_neighbors <= n_samples": "the smaller class is too small",
    "ADASYN is not suited": "the classes are well separated",
    "No samples will be generated": "the classes are nearly balanced",
}


class Resampled(NamedTuple):
    values: np.ndarray
    labels: np.ndarray
    source: np.ndarray
    """Each row's position in the input, or MADE_UP."""
    outcome: str
    """The method's name, or why it could not be used."""


def resample(
    values: np.ndarray, labels: np.ndarray, settings: BalanceSettings, seed: int
) -> Resampled:
    """The rows (rows by readings) and their labels after the sampler that `settings` names."""
    method, every_row = settings.method, np.arange(len(labels))
    if method in ("none", "weights"):
        return Resampled(values, labels, every_row, method)
    arguments: dict[str, Any] = {"n_neighbors": settings.neighbours} if method == "adasyn" else {}
    sampler = create_named(
        SAMPLER_OF_METHOD.get(method, method), arguments | settings.arguments, seed
    )
    if not hasattr(sampler, "fit_resample"):
        raise EtdError(f"{method} is not a sampler: it has no `fit_resample`.")
    try:
        new_values, new_labels = sampler.fit_resample(values, labels)
    except (RuntimeError, ValueError) as error:
        for message, cause in CAUSE_OF_MESSAGE.items():
            if message in str(error):
                return Resampled(values, labels, every_row, f"{method} skipped: {cause}")
        raise EtdError(f"{method} cannot balance these rows: {error}") from None
    if len(np.unique(new_labels)) < 2:
        raise EtdError(f"{method} left only one class. Change `balance`.")
    new_values = new_values.astype(values.dtype, copy=False)
    source = getattr(sampler, "sample_indices_", None)
    if source is None:
        source = _identify(values, labels).get_indexer(_identify(new_values, new_labels))
    return Resampled(new_values, new_labels, source, method)


def _identify(values: np.ndarray, labels: np.ndarray) -> pd.MultiIndex:
    """Each row's content, its label, and how many rows like it came before."""
    rows = pd.DataFrame({"content": [hash(row.tobytes()) for row in values], "label": labels})
    return pd.MultiIndex.from_frame(rows.assign(copy=rows.groupby(["content", "label"]).cumcount()))


def _trace(resampled: Resampled, values: np.ndarray, examples: pd.DataFrame) -> pd.DataFrame:
    """`row`, `nearest_row` and `label` of what was resampled from `examples` and their `values`."""
    is_made_up, nearest = resampled.source == MADE_UP, resampled.source.copy()
    for label in np.unique(resampled.labels[is_made_up]):
        from sklearn.metrics import pairwise_distances_argmin

        real = np.flatnonzero(examples["label"] == label)
        made = is_made_up & (resampled.labels == label)
        nearest[made] = real[pairwise_distances_argmin(resampled.values[made], values[real])]
    nearest_row = examples["row"].to_numpy()[nearest]
    row = np.where(is_made_up, MADE_UP, nearest_row)
    return pd.DataFrame({"row": row, "nearest_row": nearest_row, "label": resampled.labels})


def balance(
    examples: StepTable,
    splits: StepTable,
    settings: BalanceSettings,
    *,
    split: SplitSettings,
    protocol: Protocol,
    seed: int,
) -> StepTable:
    """The rows of every fold and part, as the models will see them."""
    if protocol == "paper" and examples.about["unit"] == "meter":
        return _balance_then_split(examples, settings, split, seed)
    frames, blocks, outcomes = [], [], set()
    for (fold, part), rows in splits.frame.groupby(["fold", "part"]):
        values = examples.series["values"][rows["row"]]
        used = settings if part == "train" else BalanceSettings(method="none")
        resampled = resample(values, rows["label"].to_numpy(), used, seed)
        if part == "train":
            outcomes.add(resampled.outcome)
        frames.append(_trace(resampled, values, rows).assign(fold=fold, part=part))
        blocks.append(resampled.values)
    about = splits.about | {"balance": "; ".join(sorted(outcomes))}
    about |= {"has_weights": settings.method == "weights", "is_balanced_first": False}
    series = {"values": np.concatenate(blocks)}
    return StepTable(pd.concat(frames, ignore_index=True), series, about)


def _balance_then_split(
    examples: StepTable, settings: BalanceSettings, split: SplitSettings, seed: int
) -> StepTable:
    """Study B's likely order. It leaks, because made-up test rows lie between training rows."""
    values, rows = examples.series["values"], examples.frame[["label"]].reset_index(names="row")
    resampled = resample(values, rows["label"].to_numpy(), settings, seed)
    traced = _trace(resampled, values, rows)
    plans = [
        parts
        for repeat in range(split.repeats)
        for parts in split_rows(resampled.labels, split, seed, repeat)
    ]
    frames = [traced.assign(fold=fold, part=PARTS[parts]) for fold, parts in enumerate(plans)]
    about = {
        "split": ROWS_AT_RANDOM,
        "hidden_theft": 0,
        "meters_only_trained_on": 0,
        "balance": f"{resampled.outcome}, before the split",
        "has_weights": settings.method == "weights",
        "is_balanced_first": True,
    }
    series = {"values": np.tile(resampled.values, (len(frames), 1))}
    return StepTable(pd.concat(frames, ignore_index=True), series, about)
