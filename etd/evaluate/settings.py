"""Parameters of evaluation."""

from typing import Literal

from pydantic import Field, PositiveInt

from etd.settings import Frozen, Share

COMPARED_METRICS = ["roc_auc", "pr_auc", "detection_rate"]
"""The metrics on which models and experiments are tested against each other."""


class EvaluateSettings(Frozen):
    false_alarm_rate: Share = 0.015
    threshold: Literal["false_alarms", "f1"] = "false_alarms"
    top: PositiveInt = 100
    prevalence: Share = 0.125
    resamples: int = Field(default=200, ge=20, le=100_000)
