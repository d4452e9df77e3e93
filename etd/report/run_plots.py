"""Figures as inline SVG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from etd.report.run_results import ExperimentResult

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "etd",
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "grid.color": "#e8eaed",
        "legend.frameon": False,
        "text.parse_math": False,
    }
)
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222"]
DASHES = ["-", "--", ":"]
PANELS_PER_ROW = 4


def panels(count: int, height: float) -> tuple[Figure, Sequence[Axes]]:
    columns = min(count, PANELS_PER_ROW)
    rows = -(-count // columns)
    figure = Figure((11, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def svg(figure: Figure) -> Markup:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def roc_and_pr(experiment: ExperimentResult) -> Markup:
    figure, (roc, zoom, pr) = panels(3, 3.9)
    for index, (name, model) in enumerate(experiment.models.items()):
        dash, colour = divmod(index, len(COLOURS))
        style: dict[str, Any] = {
            "color": COLOURS[colour],
            "linestyle": DASHES[dash % len(DASHES)],
            "linewidth": 1.3,
        }
        roc.plot("false_alarm_rate", "detection_rate", data=model.roc, label=name, **style)
        zoom.plot(
            "false_alarm_rate",
            "detection_rate",
            data=model.roc.query("false_alarm_rate <= 0.05"),
            label="_",
            **style,
        )
        pr.plot("recall", "precision", data=model.pr, label="_", **style)
    guide: dict[str, Any] = {"color": "#9aa0a6", "linewidth": 0.8, "zorder": 1}
    roc.plot([0, 1], [0, 1], label="chance", **guide)
    zoom.axvline(experiment.facts["false_alarm_rate"], **guide)
    pr.axhline(experiment.facts["prevalence"], **guide)
    roc.set(title="ROC", xlabel="False alarm rate", ylabel="Detection rate")
    zoom.set(
        title="ROC where crews work", xlabel="False alarm rate", xlim=(0, 0.05), ylim=(0, None)
    )
    pr.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=7)
    return svg(figure)


def learning_curves(experiment: ExperimentResult) -> Markup | None:
    """The first fold's, for the models that learn in rounds."""
    curves = {
        name: model.details["folds"][0]["learning_curves"]
        for name, model in experiment.models.items()
    }
    curves = {name: curve for name, curve in sorted(curves.items()) if curve}
    if not curves:
        return None
    figure, axes = panels(len(curves), 2.3)
    for panel, (name, curve) in zip(axes, curves.items(), strict=True):
        is_network = "loss" in curve
        lines = (
            {"validation": "val_loss", "training": "loss"}
            if is_network
            else {"validation": "val_auc"}
        )
        for colour, (label, key) in zip(COLOURS, lines.items(), strict=False):
            panel.plot(range(1, len(curve[key]) + 1), curve[key], color=colour, label=label)
        panel.set(
            title=name,
            xlabel="Epoch" if is_network else "Tree",
            ylabel="Loss" if is_network else "ROC-AUC",
        )
        panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        panel.legend()
    return svg(figure)


def consumption(examples: dict[str, pd.Series]) -> Markup:
    """Each consumer's four weeks: by date, and week over week."""
    figure, axes = panels(2 * len(examples), 2.8)
    for (name, kwh), daily, weekly in zip(examples.items(), axes[::2], axes[1::2], strict=True):
        daily.plot(range(1, len(kwh) + 1), kwh.to_numpy(), color=COLOURS[0])
        daily.set(
            title=f"{name}, by day", xlabel=f"Day, from {kwh.index[0]:%Y-%m-%d}", ylabel="kWh"
        )
        for number, (_, week) in enumerate(kwh.groupby(kwh.index.to_period("W"))):
            weekly.plot(
                week.index.dayofweek,
                week.to_numpy(),
                ".-",
                color=COLOURS[number],
                label=f"week {number + 1}",
            )
        weekly.set_xticks(range(7), "MTWTFSS")
        weekly.set(title=f"{name}, by week")
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return svg(figure)
