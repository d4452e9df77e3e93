"""Everything that the simulated model sees of a meter, in one row."""

from dataclasses import dataclass, field

import numpy as np

from etd.detector.days import DayModel
from etd.detector.features.change import Change, change_features
from etd.detector.features.panel import Panel
from etd.detector.features.signatures import signature_features
from etd.detector.onset import OnsetFinder
from etd.windows import Features, mean, prefixed, quantiles

HABIT_DAYS = 56
"""The latest days are compared with this many days from before the onset."""
AVERAGED = (
    *("forecast_gain_if_reversed", "forecast_gain_if_random", "forecast_fit", "forecast_first_fit"),
    *("midnight_gain_if_reversed", "step_skew", "rising", "smoothness", "zigzag", "range"),
    *("peak_share", "zero_run", "zero_edges", "gaps"),
)
"""Features of single days whose mean over the latest days describes the meter."""


@dataclass(frozen=True)
class MeterFeatures:
    """Finds each meter's onset, and describes the change there."""

    onsets: OnsetFinder = field(default_factory=OnsetFinder)
    days: DayModel | None = None
    """Scores the latest days of interval data."""

    def of(self, panel: Panel, folds: np.ndarray | None = None) -> tuple[Change, Features]:
        """The change, and a row of features, for each row of the panel.

        Given each row's fold, its days are scored by the trees that did not see that meter.
        """
        onset, features = self.onsets.find(panel)
        change = Change(panel, onset)
        features |= change_features(change) | signature_features(change)
        return change, features | (_latest_days(self.days, change, folds) if self.days else {})


def _latest_days(days: DayModel, change: Change, folds: np.ndarray | None) -> Features:
    """The last two weeks, set straight after the weeks before the onset.

    Months of theft would otherwise pass for the meter's habit.
    """
    spans, length = change.panel.spans, change.panel.kwh.shape[1]
    habit_ends = np.minimum(change.onset, length - spans.medium)
    panel = change.panel.spliced(habit_ends, HABIT_DAYS, spans.medium)
    features = prefixed("still", Change(panel, np.full_like(habit_ends, HABIT_DAYS)).shape_features)
    latest = days.features(panel, spans.medium)
    is_seen = panel.is_seen[:, -spans.medium :]
    odds = np.where(is_seen, days.log_odds(latest, folds), np.nan)
    for name in AVERAGED:
        features[f"days_{name}"] = mean(np.where(is_seen, latest[name], np.nan))
    for count in (spans.short // 2, spans.short, spans.medium):
        features[f"days{count}_mean"] = mean(odds[:, -count:])
    names = ("days_low", "days_middle", "days_high", "days_highest")
    return features | dict(zip(names, quantiles(odds, 0.2, 0.5, 0.8, 1), strict=True))
