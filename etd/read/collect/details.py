"""Each meter's labels, inspections, events and attributes, gathered from any number of rows."""

from dataclasses import dataclass, field

import numpy as np

from etd.read.arrays import Texts, distinct_rows, run_starts, text_array
from etd.read.cells.numbers import (
    GARBLED,
    MISSING_WORDS,
    AmbiguousNumberError,
    is_number,
    parse_numbers,
)
from etd.read.readings import NO_DAY, DetailRows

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

    def texts(self) -> Texts:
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


def _distinct(tables: list[np.ndarray]) -> np.ndarray:
    """Tables of three whole numbers a row as one, sorted, with each row once."""
    rows = np.concatenate([np.empty((0, 3), np.int64), *tables])
    rows = rows[run_starts(*rows.T)]
    return rows[distinct_rows(*rows.T)[0]]


class Details:
    def __init__(self, meters: int) -> None:
        self.has_undated_label = np.zeros((2, meters), bool)
        """Whether a row without a date calls the meter honest, and whether one calls it a thief."""
        self.visit_days = np.full(meters, NO_DAY, np.int64)
        """The latest inspection date in a table that leaves the label to another."""
        self.record_end_days = np.full(meters, NO_DAY, np.int64)
        self.attributes: dict[str, Attribute] = {}
        self.event_names: dict[str, int] = {}
        self._inspections: list[np.ndarray] = []
        self._events: list[np.ndarray] = []

    def grow(self, more: int) -> None:
        self.has_undated_label = np.pad(self.has_undated_label, ((0, 0), (0, more)))
        self.visit_days = np.pad(self.visit_days, (0, more), constant_values=NO_DAY)
        self.record_end_days = np.pad(self.record_end_days, (0, more), constant_values=NO_DAY)
        for attribute in self.attributes.values():
            attribute.codes = np.pad(attribute.codes, (0, more), constant_values=UNKNOWN)

    def _attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            self.attributes[name] = Attribute(np.full(len(self.visit_days), UNKNOWN, np.int32))
        return self.attributes[name]

    def add(self, meters: np.ndarray, rows: DetailRows) -> None:
        days = (
            np.full(len(meters), NO_DAY) if rows.inspection_days is None else rows.inspection_days
        )
        if rows.inspection_days is not None and (rows.labels is None or rows.ends_record):
            np.maximum.at(self.visit_days, meters, days)
        if rows.ends_record:
            np.maximum.at(self.record_end_days, meters, days)
        if rows.labels is not None:
            has_result = rows.labels >= 0
            table = np.stack([meters, days, rows.labels == 1], axis=1)[has_result]
            undated = table[table[:, 1] == NO_DAY]
            self.has_undated_label[undated[:, 2], undated[:, 0]] = True
            self._inspections.append(_distinct([table[table[:, 1] != NO_DAY]]))
        if rows.events is not None and rows.event_s is not None:
            texts, positions = rows.events
            codes = [self.event_names.setdefault(text, len(self.event_names)) for text in texts]
            self._events.append(
                np.stack([meters, rows.event_s, np.array(codes, int)[positions]], 1)
            )
        for name, (texts, positions) in rows.attributes.items():
            self._attribute(name).add(meters, texts, positions)

    def regroup(self, meter_of_key: np.ndarray, meters: int) -> "Details":
        """The details of each meter, from those of its keys. Keys of a meter past the last go."""
        keys = np.flatnonzero(meter_of_key < meters)
        owners, merged = meter_of_key[keys], Details(meters)
        np.maximum.at(merged.visit_days, owners, self.visit_days[keys])
        np.maximum.at(merged.record_end_days, owners, self.record_end_days[keys])
        for label, has_it in enumerate(self.has_undated_label):
            merged.has_undated_label[label, owners[has_it[keys]]] = True

        def by_meter(tables: list[np.ndarray]) -> list[np.ndarray]:
            rows = _distinct(tables)
            rows[:, 0] = meter_of_key[rows[:, 0]]
            return [_distinct([rows[rows[:, 0] < meters]])]

        merged._inspections, merged._events = by_meter(self._inspections), by_meter(self._events)
        merged.event_names = self.event_names
        for name, attribute in sorted(self.attributes.items()):
            varying, known = (attribute.codes == VARIES).sum(), (attribute.codes >= 0).sum()
            if known and varying <= MAX_VARYING_SHARE * (varying + known):
                texts, positions = attribute.texts()
                merged._attribute(name).add(owners, texts, positions[keys])
        return merged

    @property
    def undated_labels(self) -> np.ndarray:
        """1, 0 or NaN for each meter. Theft outweighs an honest label."""
        honest, theft = self.has_undated_label
        return np.where(honest | theft, theft, np.nan).astype(np.float32)

    @property
    def inspections(self) -> np.ndarray:
        """Sorted rows of meter, day and label."""
        labels = self.undated_labels
        dated = np.flatnonzero(~np.isnan(labels) & (self.visit_days != NO_DAY))
        visits = np.stack([dated, self.visit_days[dated], labels[dated].astype(int)], axis=1)
        return _distinct([*self._inspections, visits])

    @property
    def events(self) -> np.ndarray:
        """Sorted rows of meter, second and the event's position in `event_names`."""
        return _distinct(self._events)

    @property
    def has_label(self) -> np.ndarray:
        """Whether anything calls each meter honest, and whether anything calls it a thief."""
        has_label, (meters, _, labels) = self.has_undated_label.copy(), self.inspections.T
        has_label[labels, meters] = True
        return has_label
