"""What each chart of a run shows. Plotly draws them on the page, and Matplotlib as PDF."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired, TypedDict

import pandas as pd

from etd.report.run_results import ExperimentResult

COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222"),
    *("#56b4e9", "#7b3294", "#8c510a", "#c4003c", "#7f9a00", "#00747a"),
]
DASHES = ["solid", "dash", "dot"]
GUIDE_COLOUR = "#9aa0a6"
LOW_FALSE_ALARM_RATE = 0.05


class Style(NamedTuple):
    colour: str
    dash: str = "solid"


class Line(TypedDict):
    name: str
    x: list[float]
    y: list[float]
    colour: str
    dash: str
    is_guide: NotRequired[bool]


class Chart(TypedDict):
    title: str
    x_title: str
    y_title: str
    lines: list[Line]
    shape: NotRequired[str]
    """In Plotly's terms: `hv` holds each value until the next point, and `vh` since the last."""
    has_legend: NotRequired[bool]


def model_styles(names: Iterable[str]) -> dict[str, Style]:
    """A colour and a dash for each of a run's models, which it keeps in every experiment."""
    styles = (Style(colour, dash) for dash in itertools.cycle(DASHES) for colour in COLOURS)
    return dict(zip(sorted(set(names)), styles, strict=False))


def line(name: str, x: Any, y: Any, style: Style) -> Line:
    points = [[round(float(value), 5) for value in values] for values in (x, y)]
    return Line(name=name, x=points[0], y=points[1], colour=style.colour, dash=style.dash)


def _guide(name: str, x: list[float], y: list[float]) -> Line:
    return line(name, x, y, Style(GUIDE_COLOUR, "dot")) | {"is_guide": True}


def curves(experiment: ExperimentResult, styles: dict[str, Style]) -> dict[str, Chart]:
    """The ROC curve, its part at low false alarm rates, and the precision-recall curve."""

    def lines(tables: dict[str, pd.DataFrame], x: str, y: str) -> list[Line]:
        return [line(name, table[x], table[y], styles[name]) for name, table in tables.items()]

    def roc_lines(highest_rate: float) -> list[Line]:
        tables = {
            name: model.roc[model.roc["false_alarm_rate"] <= highest_rate]
            for name, model in experiment.models.items()
        }
        return lines(tables, "false_alarm_rate", "detection_rate")

    rate, prevalence = experiment.facts["false_alarm_rate"], experiment.facts["prevalence"]
    low_lines = roc_lines(max(LOW_FALSE_ALARM_RATE, rate))
    top = max(each["y"][-1] for each in low_lines)
    precision_tables = {name: model.pr for name, model in experiment.models.items()}
    return {
        "roc": Chart(
            title="ROC",
            x_title="False alarm rate",
            y_title="Detection rate",
            lines=[*roc_lines(1), _guide("chance", [0, 1], [0, 1])],
            shape="hv",
        ),
        "roc_low": Chart(
            title="ROC at few false alarms",
            x_title="False alarm rate",
            y_title="Detection rate",
            lines=[*low_lines, _guide(f"{rate:.1%} false alarms", [rate, rate], [0, top])],
            shape="hv",
        ),
        "pr": Chart(
            title="Precision and recall",
            x_title="Recall",
            y_title="Precision",
            lines=[
                *lines(precision_tables, "recall", "precision"),
                _guide("chance", [0, 1], [prevalence, prevalence]),
            ],
            shape="vh",
        ),
    }


def learning_curves(experiment: ExperimentResult) -> list[Chart]:
    """The first fold's, for each model that learns in rounds: epochs, or trees."""
    charts = []
    for name, model in sorted(experiment.models.items()):
        recorded = model.facts["folds"][0]["learning_curves"]
        metrics = [key.removeprefix("val_") for key, values in recorded.items() if values]
        if not metrics:
            continue
        metric = "loss" if "loss" in metrics else metrics[0]
        keys = {"validation": f"val_{metric}", "training": metric}
        lines = [
            line(label, range(1, len(recorded[key]) + 1), recorded[key], Style(colour))
            for colour, (label, key) in zip(COLOURS, keys.items(), strict=False)
            if key in recorded
        ]
        y_title = "ROC-AUC" if metric == "auc" else metric.capitalize()
        charts.append(
            Chart(title=name, x_title="Round", y_title=y_title, lines=lines, has_legend=True)
        )
    return charts
