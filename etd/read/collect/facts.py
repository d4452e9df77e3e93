"""Each meter's label, inspection date and attributes, gathered from any number of rows."""

from dataclasses import dataclass, field

import numpy as np

from etd.read.arrays import text_array
from etd.read.cells.numbers import (
    GARBLED,
    MISSING_WORDS,
    AmbiguousNumberError,
    is_number,
    parse_numbers,
)
from etd.read.readings import NO_DAY, FactRows

UNKNOWN, VARIES = -1, -2
# A column that changes within more meters than this describes readings, not meters.
MAX_VARYING_SHARE = 0.1


@dataclass
class Attribute:
    codes: np.ndarray
    """For each meter, the code of its text, UNKNOWN or VARIES."""
    code_of: dict[str, int] = field(default_factory=dict)

    def add(self, meters: np.ndarray, texts: list[str], positions: np.ndarray) -> None:
        is_filled = np.array([text.lower() not in MISSING_WORDS for text in texts], bool)
        is_news = is_filled[positions] & (self.codes[meters] != VARIES)
        meters, positions = meters[is_news], positions[is_news]
        code_at = np.zeros(len(texts), np.int32)
        for at in np.flatnonzero(np.bincount(positions, minlength=len(texts))):
            code_at[at] = self.code_of.setdefault(texts[at], len(self.code_of))
        codes, is_first = code_at[positions], self.codes[meters] == UNKNOWN
        self.codes[meters[is_first]] = codes[is_first]
        self.codes[meters[self.codes[meters] != codes]] = VARIES

    def texts(self) -> tuple[list[str], np.ndarray]:
        """The distinct texts, with '' for unknown, and each meter's position among them."""
        return [*self.code_of, ""], np.where(self.codes < 0, len(self.code_of), self.codes)

    def column(self) -> np.ndarray:
        """Numbers if every text is one, or else text with None for unknown."""
        texts, positions = self.texts()
        is_code = any(text[:1] == "0" and text[1:2].isdigit() for text in texts)
        # Addresses are many, and the first one shows that they are no numbers.
        may_be_numbers = not is_code and is_number(texts[0] or "0")
        try:
            if may_be_numbers and GARBLED not in (numbers := parse_numbers(text_array(texts))):
                return numbers[positions]
        except AmbiguousNumberError:
            pass
        return np.array([text or None for text in texts], object)[positions]


class Facts:
    def __init__(self, meters: int) -> None:
        # The latest day with each label, honest and theft; NO_DAY + 1 if the label has no date.
        self._label_days = np.full((2, meters), NO_DAY, np.int64)
        self._visit_days = np.full(meters, NO_DAY, np.int64)
        self.attributes: dict[str, Attribute] = {}

    def grow(self, more: int) -> None:
        self._label_days = np.pad(self._label_days, ((0, 0), (0, more)), constant_values=NO_DAY)
        self._visit_days = np.pad(self._visit_days, (0, more), constant_values=NO_DAY)
        for attribute in self.attributes.values():
            attribute.codes = np.pad(attribute.codes, (0, more), constant_values=UNKNOWN)

    def _attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            self.attributes[name] = Attribute(np.full(len(self._visit_days), UNKNOWN, np.int32))
        return self.attributes[name]

    def add(self, meters: np.ndarray, rows: FactRows) -> None:
        days = np.full(len(meters), NO_DAY, np.int64)
        if rows.inspection_days is not None:
            days = rows.inspection_days.astype(np.int64)
            np.maximum.at(self._visit_days, meters, days)
        if rows.labels is not None:
            for label, latest in enumerate(self._label_days):
                has_it = rows.labels == label
                np.maximum.at(latest, meters[has_it], np.maximum(days[has_it], NO_DAY + 1))
        for name, (texts, positions) in rows.attributes.items():
            self._attribute(name).add(meters, texts, positions)

    def regroup(self, meter_of_key: np.ndarray, meters: int) -> "Facts":
        """The facts of each meter, from those of its keys. Keys of a meter past the last go."""
        keys = np.flatnonzero(meter_of_key < meters)
        owners, merged = meter_of_key[keys], Facts(meters)
        np.maximum.at(merged._visit_days, owners, self._visit_days[keys])
        for latest, own in zip(merged._label_days, self._label_days, strict=True):
            np.maximum.at(latest, owners, own[keys])
        for name, attribute in sorted(self.attributes.items()):
            varying, known = (attribute.codes == VARIES).sum(), (attribute.codes >= 0).sum()
            if known and varying <= MAX_VARYING_SHARE * (varying + known):
                texts, positions = attribute.texts()
                merged._attribute(name).add(owners, texts, positions[keys])
        return merged

    @property
    def has_both_labels(self) -> np.ndarray:
        return (self._label_days != NO_DAY).all(axis=0)

    @property
    def labels(self) -> np.ndarray:
        honest, theft = self._label_days
        return np.where(np.maximum(honest, theft) == NO_DAY, np.nan, theft >= honest).astype(
            np.float32
        )

    @property
    def inspection_days(self) -> np.ndarray:
        labelled = self._label_days.max(axis=0)
        return np.where(labelled > NO_DAY + 1, labelled, self._visit_days)
