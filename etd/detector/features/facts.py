"""Dated facts and events, summarised for each meter by general rules.

A dated fact is a column that varies between a meter's bills or readings. It is taken for one of
three things. A code, such as a read type, gives the share of each common value. A serial number
gives only its changes, never its value. A quantity gives its distribution and its steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from etd.detector.features.attributes import MAX_CODES, MIN_METERS, as_text, holds_codes
from etd.errors import EtdError
from etd.meters import DAY, Meters
from etd.windows import Features, prefixed, ratio

COMMON_VALUES = 6
COMMON_EVENTS = 20
RECENT_DAYS = 365
SAMPLE_ROWS = 200_000
CHANGE_COUNTS = np.array(["none", "one", "two or more"], dtype=object)
DERIVED = (
    *("kwh", "days", "exported_kwh", "is_exchange", "serial", "read_type"),
    *("register_fall_kwh", "register_gap_kwh", "register_mismatch_kwh"),
)
"""The facts that the reader works out. It leaves one out where there is nothing to report."""


class Histories:
    """Statistics over each meter's rows of a long table. A meter with no rows gets NaN."""

    def __init__(self, meters: Meters, table: pd.DataFrame, ages: np.ndarray) -> None:
        self.rows, self.meter_count = meters.rows_of(table), len(meters)
        self.is_first = np.diff(self.rows, prepend=-1) != 0
        self.ages, self._starts = ages, np.flatnonzero(self.is_first)

    def _reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        result = np.full(self.meter_count, np.nan)
        result[self.rows[self._starts]] = operation.reduceat(values, self._starts, dtype=float)
        return result

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.add, np.where(np.isfinite(values), values, 0))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return ratio(self.total(values), self.total(np.isfinite(values)))

    def lowest(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.fmin, values)

    def highest(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.fmax, values)

    def first(self, values: np.ndarray) -> np.ndarray:
        return self.lowest(np.where(self.is_first, values, np.nan))

    def last(self, values: np.ndarray) -> np.ndarray:
        return self.lowest(np.where(np.roll(self.is_first, -1), values, np.nan))

    def steps(self, values: np.ndarray) -> np.ndarray:
        """Each row less the meter's row before it."""
        return np.where(self.is_first, np.nan, values - np.roll(values, 1))

    def ages_of(self, happened: np.ndarray) -> Features:
        """How many days ago something first and last happened."""
        ages = np.where(happened, self.ages, np.nan)
        return {"first_age": self.highest(ages), "last_age": self.lowest(ages)}

    def occurrences(self, happened: np.ndarray) -> Features:
        return self.ages_of(happened) | {"count": np.log1p(self.total(happened))}


def _quantity_features(histories: Histories, raw: np.ndarray) -> Features:
    values = np.arcsinh(raw)
    average, steps = histories.mean(values), histories.steps(values)
    return {
        "mean": average,
        "spread": np.sqrt(histories.mean((values - average[histories.rows]) ** 2)),
        "highest": histories.highest(values),
        "first": histories.first(values),
        "last": histories.last(values),
        "recent": histories.mean(np.where(histories.ages <= RECENT_DAYS, values, np.nan)),
        "total": np.arcsinh(histories.total(raw)),
        "nonzero": histories.mean(np.nan_to_num(raw) != 0),
        "falls": histories.mean(steps < 0),
        "largest_fall": histories.lowest(steps),
    }


def _change_features(histories: Histories, is_change: np.ndarray, use: np.ndarray) -> Features:
    """When a column changed, and how the meter's `use` differed on either side of the last time."""
    features = histories.occurrences(is_change)
    age = features["last_age"][histories.rows]
    before, after = (
        histories.mean(np.where(side, use, np.nan))
        for side in (histories.ages > age, histories.ages < age)
    )
    at_change = histories.mean(np.where(histories.ages == age, use, np.nan))
    return features | {"use_step": after - before, "use_then": at_change - before}


def _is_serial(column: pd.Series, is_first: np.ndarray) -> bool:
    """Whole numbers that mostly stay the same for a meter, and differ between meters."""
    is_kept = (column == column.shift())[~is_first]
    commonest = column.value_counts(normalize=True).max()
    return bool((column.dropna() % 1 == 0).all() and is_kept.mean() > 0.85 and commonest < 0.1)


def _common(values: pd.Series, meter_ids: pd.Series, most: int) -> list[str]:
    """The values that most meters have had, in an order that the table's own cannot change."""
    meters = meter_ids.groupby(values.to_numpy()).nunique()
    return (
        meters[meters >= MIN_METERS]
        .sort_values(ascending=False, kind="stable")
        .index[:most]
        .tolist()
    )


@dataclass(frozen=True)
class FactSummary:
    """What each column of facts was taken for, with the common values of codes and events."""

    codes: dict[str, list[str]] = field(default_factory=dict)
    serials: list[str] = field(default_factory=list)
    quantities: list[str] = field(default_factory=list)
    events: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, meters: Meters) -> Self:
        """No label is used. The first meters stand for all, so give them in content order."""
        share = SAMPLE_ROWS / max(len(meters.facts), 1)
        facts = meters.take(slice(int(share * len(meters)) + 1)).facts
        is_first = (facts["meter_id"] != facts["meter_id"].shift()).to_numpy()
        summary = cls(
            events=_common(
                as_text(meters.events["event"]), meters.events["meter_id"], COMMON_EVENTS
            )
        )
        for name in sorted(set(facts) - {"meter_id", "date"}):
            column = facts[name]
            is_numeric = pd.api.types.is_numeric_dtype(column)
            if name == "serial" or (not is_numeric and column.nunique() > 10 * MAX_CODES):
                summary.serials.append(name)
            elif not is_numeric or (name not in DERIVED and holds_codes(column)):
                summary.codes[name] = _common(as_text(column), facts["meter_id"], COMMON_VALUES)
            elif _is_serial(column, is_first):
                summary.serials.append(name)
            else:
                summary.quantities.append(name)
        return summary

    def _complete(self, facts: pd.DataFrame) -> pd.DataFrame:
        absent = {*self.codes, *self.serials, *self.quantities} - set(facts)
        if needed := sorted(absent - set(DERIVED)):
            raise EtdError(
                f"The model was trained with the columns {', '.join(needed)} of each bill or "
                "reading, which these meters lack. Supply them, or train a model without them."
            )
        return facts.assign(**dict.fromkeys(absent, np.nan))

    def describe(self, meters: Meters, today: np.ndarray) -> tuple[Features, pd.DataFrame]:
        """Features for each meter, and categories to target encode: latest codes, and changes.

        `today` is the day from which each meter's ages count. A feature of a column of facts is
        named `column: statistic`.
        """
        features = dict(self._event_features(meters, today))
        categories = pd.DataFrame(index=range(len(meters)))
        if not (self.codes or self.serials or self.quantities):
            return features, categories
        facts = self._complete(meters.facts)
        ages = (today[meters.rows_of(facts)] - facts["date"].to_numpy("M8[D]")) / DAY
        histories = Histories(meters, facts, ages)
        features |= prefixed("facts", histories.occurrences(np.ones(len(facts), dtype=bool)))
        features |= prefixed("facts_apart", _quantity_features(histories, -histories.steps(ages)))
        energy = facts.reindex(columns=["kwh", "days"]).to_numpy(float)
        use = np.arcsinh(ratio(energy[:, 0], energy[:, 1]))
        for name in self.quantities:
            values = pd.to_numeric(facts[name], errors="coerce").to_numpy(float)
            features |= prefixed(f"{name}:", _quantity_features(histories, values))
        for name in [*self.codes, *self.serials]:
            codes, values = pd.factorize(facts[name])
            is_change = (np.abs(histories.steps(np.where(codes < 0, np.nan, codes)))) > 0
            features |= prefixed(f"{name}:_changes", _change_features(histories, is_change, use))
            changes = np.nan_to_num(histories.total(is_change)).clip(0, 2).astype(int)
            categories[f"number of changes of {name}"] = CHANGE_COUNTS[changes]
            if name in self.codes:
                spellings = np.append(as_text(pd.Series(values)).to_numpy(object), "")
                latest = np.nan_to_num(histories.last(codes), nan=-1).astype(int)
                categories[f"latest {name}"] = spellings[latest]
                for rank, value in enumerate(self.codes[name]):
                    has_value = (spellings == value)[codes]
                    found = histories.ages_of(has_value) | {"share": histories.mean(has_value)}
                    features |= prefixed(f"{name}:_value{rank}", found)
        return features, categories

    def _event_features(
        self, meters: Meters, today: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        events = meters.events
        ages = (today[meters.rows_of(events)] - events["timestamp"].to_numpy("M8[D]")) / DAY
        histories = Histories(meters, events, ages)
        for name in self.events:
            found = histories.occurrences((events["event"] == name).to_numpy())
            yield f"event_{name}_count", np.nan_to_num(found["count"])
            yield f"event_{name}_age", found["last_age"]
