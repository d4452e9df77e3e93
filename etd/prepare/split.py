"""Examples dealt into training, validation and test, once for each fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.prepare.settings import Protocol, SplitSettings
from etd.prepare.table import Table

PARTS = np.array(["train", "validation", "test"])
TRAIN, VALIDATION, TEST = range(3)
# More twins than this (meters that only read zero, say) would swamp a held-out part.
MAX_HELD_OUT_TWIN_SHARE = 0.02
ALWAYS_HELD_OUT_TWINS = 10


def deal(strata: np.ndarray, settings: SplitSettings, seed: int) -> Iterator[np.ndarray]:
    """For each fold, a part for every unit. Every stratum reaches every part."""
    for repeat in range(settings.repeats):
        rng = np.random.default_rng([seed, repeat])
        shuffled = [rng.permutation(np.flatnonzero(strata == kind)) for kind in np.unique(strata)]
        for fold in range(settings.folds):
            parts = np.full(len(strata), TRAIN)
            for units in shuffled:
                count = len(units)
                if settings.folds == 1:
                    first, tested = 0, max(1, round(count * settings.test))
                else:
                    first = count * fold // settings.folds
                    tested = count * (fold + 1) // settings.folds - first
                validated = max(1, round(count * settings.validation))
                if tested == 0 or tested + validated >= count:
                    raise EtdError(
                        f"Only {count} distinct meter(s) of one class: too few for training, "
                        f"validation and {settings.folds} fold(s). Add meters or change `split`."
                    )
                turn = np.roll(units, -first)
                parts[turn[:tested]] = TEST
                parts[turn[tested : tested + validated]] = VALIDATION
            yield parts


def split(examples: Table, settings: SplitSettings, protocol: Protocol, seed: int) -> Table:
    """`fold`, `part`, `row` (of the examples) and `meter_id`. Only `paper` splits a meter."""
    frame = examples.frame
    if frame["label"].nunique() < 2:
        raise EtdError(
            "Every example is of one class: a comparison needs both theft and honest use."
        )
    kept_for_training = 0
    if protocol == "paper":
        row_parts = list(deal(frame["label"].to_numpy(), settings, seed))
    else:
        groups = _dealt_groups(examples)
        position = groups.index.get_indexer(frame["twin_group"])
        kept_for_training = frame["meter_id"][position < 0].nunique()
        row_parts = [
            np.where(position < 0, TRAIN, parts[position])
            for parts in deal(groups.to_numpy(), settings, seed)
        ]
    folds = []
    for fold, parts in enumerate(row_parts):
        row = np.flatnonzero(
            np.where(parts == TRAIN, frame["is_for_training"], frame["is_for_scoring"])
        )
        meter_ids = frame["meter_id"].array[row]
        folds.append(
            pd.DataFrame(
                {"fold": fold, "part": PARTS[parts[row]], "row": row, "meter_id": meter_ids}
            )
        )
    about = {"meters_only_trained_on": kept_for_training}
    return Table(pd.concat(folds, ignore_index=True), about=about)


def _dealt_groups(examples: Table) -> pd.Series:
    """The stratum of each group of twins that may be held out."""
    frame = examples.frame
    scorable = frame[frame["is_for_scoring"] & ~frame["is_dormant"]].groupby("twin_group")
    sizes = scorable["meter_id"].nunique()
    is_dealt = sizes <= max(ALWAYS_HELD_OUT_TWINS, MAX_HELD_OUT_TWIN_SHARE * sizes.sum())
    if not is_dealt.any():
        raise EtdError("The meters' readings are identical, so none can be held out for testing.")
    has_thief = scorable["label"].max() * (examples.about["unit"] == "meter")
    return has_thief[is_dealt]
