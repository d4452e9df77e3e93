"""Classes evened out by ADASYN (He et al. 2008) or random undersampling."""

import numpy as np
import pandas as pd

from etd.prepare.settings import BalanceSettings, SplitSettings
from etd.prepare.split import PARTS, deal
from etd.prepare.table import Table

MADE_UP = -1
"""The `row` of a row that ADASYN made."""


def resample(
    values: np.ndarray, labels: np.ndarray, settings: BalanceSettings, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
    """Values, labels, each row's position in the input or MADE_UP, and what happened."""
    from imblearn.over_sampling import ADASYN
    from imblearn.under_sampling import RandomUnderSampler

    every_row = np.arange(len(labels))
    if settings.method == "none":
        return values, labels, every_row, "none"
    if settings.method == "undersample":
        sampler = RandomUnderSampler(random_state=seed)
        kept, kept_labels = sampler.fit_resample(values, labels)
        return kept, kept_labels, sampler.sample_indices_, "undersample"
    if np.bincount(labels, minlength=2).min() <= settings.neighbours:
        return values, labels, every_row, "adasyn skipped: the smaller class is too small"
    try:
        grown, grown_labels = ADASYN(
            n_neighbors=settings.neighbours, random_state=seed
        ).fit_resample(values, labels)
    except RuntimeError:
        return values, labels, every_row, "adasyn skipped: the classes are well separated"
    except ValueError as error:
        if "No samples will be generated" not in str(error):
            raise
        return values, labels, every_row, "adasyn skipped: the classes are nearly balanced"
    source = np.r_[every_row, np.full(len(grown) - len(labels), MADE_UP)]
    return grown, grown_labels, source, "adasyn"


def balance_training(examples: Table, splits: Table, settings: BalanceSettings, seed: int) -> Table:
    """Every fold's `part`, `row`, `label` and `values`, with only its training rows resampled."""
    values, labels = examples.series["values"], examples.frame["label"].to_numpy()
    frames, blocks, outcomes = [], [], set()
    for (fold, part), members in splits.frame.groupby(["fold", "part"]):
        row = members["row"].to_numpy()
        block, label = values[row], labels[row]
        if part == "train":
            block, label, source, outcome = resample(block, label, settings, seed)
            row = np.where(source == MADE_UP, MADE_UP, row[source])
            outcomes.add(outcome)
        frames.append(pd.DataFrame({"fold": fold, "part": part, "row": row, "label": label}))
        blocks.append(block)
    about = splits.about | {"balance": "; ".join(sorted(outcomes))}
    return Table(pd.concat(frames, ignore_index=True), {"values": np.concatenate(blocks)}, about)


def balance_then_split(
    examples: Table, settings: BalanceSettings, split: SplitSettings, seed: int
) -> Table:
    """Study B's likely order. It leaks: made-up test rows lie between training rows."""
    values, label, row, outcome = resample(
        examples.series["values"], examples.frame["label"].to_numpy(), settings, seed
    )
    frames = [
        pd.DataFrame({"fold": fold, "part": PARTS[parts], "row": row, "label": label})
        for fold, parts in enumerate(deal(label, split, seed))
    ]
    series = {"values": np.tile(values, (len(frames), 1))}
    about = {"balance": f"{outcome}, before the split"}
    return Table(pd.concat(frames, ignore_index=True), series, about)
