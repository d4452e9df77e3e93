"""Assigns the examples to training, validation and test, once for each fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.prepare.draws import uniform_for
from etd.prepare.hidden_theft import hide_theft
from etd.prepare.settings import Protocol, SplitSettings
from etd.prepare.table import StepTable

PARTS = np.array(["train", "validation", "test"])
TRAIN, VALIDATION, TEST, UNUSED = range(4)
ROWS_AT_RANDOM = "rows at random"
"""How the papers' split describes itself."""


def assign_parts(
    strata: list[np.ndarray], settings: SplitSettings, *, with_test: bool = True
) -> Iterator[np.ndarray]:
    """For each fold, a part for every unit. Every stratum reaches every part.

    Each of `strata` lists the positions of one class's units, already shuffled. Without a test,
    there is one fold of training and validation only.
    """
    folds = settings.folds if with_test else 1
    for fold in range(folds):
        parts = np.full(sum(map(len, strata)), TRAIN)
        for units in strata:
            count = len(units)
            first = count * fold // folds
            if not with_test:
                tested = 0
            elif folds == 1:
                tested = max(1, round(count * settings.test))
            else:
                tested = count * (fold + 1) // folds - first
            validated = max(1, round(count * settings.validation))
            if (with_test and tested == 0) or tested + validated >= count:
                raise EtdError(
                    f"Only {count} distinct meter(s) of one class: too few for training, "
                    f"validation and {folds} fold(s). Add meters or change `split`."
                )
            turn = np.roll(units, -first)
            parts[turn[:tested]] = TEST
            parts[turn[tested : tested + validated]] = VALIDATION
        yield parts


def split_rows(
    labels: np.ndarray, settings: SplitSettings, seed: int, repeat: int
) -> Iterator[np.ndarray]:
    """The papers' split: rows at random, whichever meter they belong to."""
    rng = np.random.default_rng([seed, repeat])
    strata = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    return assign_parts(strata, settings)


def split(examples: StepTable, settings: SplitSettings, protocol: Protocol, seed: int) -> StepTable:
    """`fold`, `part`, `row` (of the examples), `meter_id`, and the `label` that models are given.

    The folds of each repeat follow those of the repeat before.
    """
    frame, is_by_day = examples.frame, examples.about["unit"] == "day"
    if frame["label"].nunique() < 2:
        raise EtdError(
            "Every example is of one class: a comparison needs both theft and honest use."
        )
    folds: list[pd.DataFrame] = []
    for repeat in range(settings.repeats):
        rows = frame[frame["repeat"] == repeat] if is_by_day else frame
        splitter = _MeterSplitter(rows, settings, is_by_day, seed, repeat)
        if protocol == "paper":
            plans = split_rows(rows["label"].to_numpy(), settings, seed, repeat)
            description = ROWS_AT_RANDOM
        else:
            plans, description = splitter.folds(), splitter.describe()
        for parts in plans:
            for part, name in enumerate(PARTS):
                chosen = rows[(parts == part) & rows[f"is_for_{name}"]]
                if part == TRAIN and settings.hidden_theft:
                    chosen = hide_theft(chosen, settings.hidden_theft, is_by_day, seed, repeat)
                fold = len(folds) // len(PARTS)
                if chosen["label"][~chosen["is_dormant"]].nunique() < 2:
                    raise EtdError(
                        f"The {name} rows of fold {fold} do not hold both theft and honest use, "
                        f"in a test on {description}. Add readings or change `split`."
                    )
                folds.append(chosen[["meter_id", "label"]].assign(fold=fold, part=name))
    table = pd.concat(folds).reset_index(names="row")[["fold", "part", "row", "meter_id", "label"]]
    about = {
        "split": description,
        "hidden_theft": settings.hidden_theft,
        "meters_only_trained_on": splitter.only_trained_on,
    }
    return StepTable(table, about=about)


class _MeterSplitter:
    """The honest split of one repeat's examples: a meter's rows are all in one part."""

    def __init__(
        self, rows: pd.DataFrame, settings: SplitSettings, is_by_day: bool, seed: int, repeat: int
    ) -> None:
        self.rows, self.settings, self.is_by_day = rows, settings, is_by_day
        self.seed, self.repeat = seed, repeat
        self.dates = rows["date"].to_numpy("M8[D]")
        self.has_test_dataset = bool(rows["is_of_test_dataset"].any())
        self.test_starts = self._test_starts()
        self.only_trained_on = 0

    def _test_starts(self) -> np.ndarray:
        """The dates on which the tests begin, in order. There are none if time plays no part."""
        settings, known = self.settings, np.sort(self.dates[~np.isnat(self.dates)])
        if settings.test_from:
            first = np.datetime64(settings.test_from, "D")
            if not len(known):
                raise EtdError("`split.test_from` needs the dates of the inspections.")
            if not known[0] < first <= known[-1]:
                raise EtdError(
                    f"`split.test_from` is {first}, but the examples run from {known[0]} to "
                    f"{known[-1]}. Choose a date between those."
                )
            if self.is_by_day:
                return np.array([first])
        elif self.is_by_day or self.has_test_dataset or settings.ignore_dates:
            return known[:0]
        elif 2 * len(known) <= len(self.dates) or known[0] == known[-1]:
            return known[:0]  # most labels have no date, or time cannot tell them apart
        else:
            tested = settings.test if settings.folds == 1 else 1 - 1 / (settings.folds + 1)
            first = max(known[int(len(known) * (1 - tested))], known[known > known[0]][0])
        later = known[known >= first]
        return np.r_[first, later[len(later) * np.arange(1, settings.folds) // settings.folds]]

    def folds(self) -> Iterator[np.ndarray]:
        """For each fold, the part of every row."""
        if self.has_test_dataset:
            is_test = self.rows["is_of_test_dataset"].to_numpy()
            is_copy = self.rows["twin_group"].isin(self.rows["twin_group"][is_test]).to_numpy()
            if is_copy.all():
                raise EtdError("The test dataset holds the same meters as the training dataset.")
            (parts,) = self._by_meter(~is_copy, with_test=False)
            yield self._forward(np.where(is_test, TEST, parts))
        elif self.is_by_day or not len(self.test_starts):
            yield from map(self._forward, self._by_meter(np.ones(len(self.rows), bool)))
        else:
            # Forward chaining: each fold learns from every inspection before its own period.
            stops = np.r_[self.test_starts[1:], np.nanmax(self.dates) + 1]
            for start, stop in zip(self.test_starts, stops, strict=True):
                (parts,) = self._by_meter(self.dates < start, with_test=False)
                yield np.where((self.dates >= start) & (self.dates < stop), TEST, parts)

    def _forward(self, parts: np.ndarray) -> np.ndarray:
        """Without the test rows from before the test begins, and the other rows from then on."""
        if not len(self.test_starts):
            return parts
        start = self.test_starts[0]
        is_kept = np.where(parts == TEST, self.dates >= start, self.dates < start)
        return np.where(is_kept, parts, UNUSED)

    def _by_meter(self, is_used: np.ndarray, *, with_test: bool = True) -> Iterator[np.ndarray]:
        """Whole groups of twins at random, stratified by their labels."""
        used = self.rows[is_used]
        scorable = used[used["is_for_test"] & ~used["is_dormant"] & ~used["has_many_twins"]]
        if scorable.empty:
            raise EtdError("The meters' readings are identical, so none can be held out.")
        groups = scorable.groupby("group", as_index=False)["label"].max()
        order = np.argsort(uniform_for(groups[["group"]], "split", self.seed, self.repeat))
        labels = groups["label"].to_numpy()[order]
        strata = (
            [order] if self.is_by_day else [order[labels == each] for each in np.unique(labels)]
        )
        position = pd.Index(groups["group"]).get_indexer(self.rows["group"])
        self.only_trained_on = self.rows["meter_id"][is_used & (position < 0)].nunique()
        for parts in assign_parts(strata, self.settings, with_test=with_test):
            yield np.where(is_used, np.where(position < 0, TRAIN, parts[position]), UNUSED)

    def describe(self) -> str:
        """What was held out for the test, in a few words."""
        tested = "another dataset" if self.has_test_dataset else "other meters"
        if len(self.test_starts):
            undated = int(np.isnat(self.dates).sum())
            left_out = f" ({undated:,} without a date are left out)" if undated else ""
            return f"{tested}, from {self.test_starts[0]} on{left_out}"
        if not self.is_by_day and len(np.unique(self.dates)) > 1:
            return f"{tested}, whose inspections may be older than those trained on"
        return tested
