"""The charts of a run as vector PDF files, to put in a paper."""

import io
from collections.abc import Iterable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from etd.report.run_charts import Chart, curves, learning_curves, model_styles
from etd.report.run_names import FIGURES
from etd.report.run_results import ExperimentResult
from etd.report.run_tables import notices, skip_reasons

SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "text.parse_math": False,
}
LINE_STYLES = {"solid": "-", "dash": "--", "dot": ":"}
DRAW_STYLES = {"hv": "steps-post", "vh": "steps-pre", "linear": "default"}
PANELS_PER_ROW = 3
PANEL_INCHES = (3.2, 2.4)
SINGLE_INCHES = (6, 3.6)


def _draw(chart: Chart, axes: Axes) -> None:
    for line in chart["lines"]:
        shape = "linear" if line.get("is_guide") else chart.get("shape", "linear")
        axes.plot(
            line["x"],
            line["y"],
            label=line["name"],
            color=line["colour"],
            linestyle=LINE_STYLES[line["dash"]],
            drawstyle=DRAW_STYLES[shape],
            linewidth=1.2,
        )
    axes.set(title=chart["title"], xlabel=chart["x_title"], ylabel=chart["y_title"])
    if chart.get("has_legend"):
        axes.legend()
    else:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _as_pdf(charts: list[Chart], notice: str) -> bytes:
    """One page with a panel for each chart. The `notice`, if there is one, stands below them."""
    columns = min(len(charts), PANELS_PER_ROW) or 1
    rows = -(-len(charts) // columns)
    width, height = PANEL_INCHES
    size = (width * columns, height * rows) if len(charts) > 1 else SINGLE_INCHES
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(size, layout="constrained")
        for position, chart in enumerate(charts, 1):
            _draw(chart, figure.add_subplot(rows, columns, position))
        if notice:
            figure.supxlabel(notice, fontsize=7)
        file = io.BytesIO()
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def figure_files(
    experiment: ExperimentResult, model_names: Iterable[str], is_synthetic: bool
) -> dict[str, bytes]:
    """The PDF file of each of FIGURES. `model_names`, from the whole run, decide the colours."""
    if not experiment.models:
        return dict.fromkeys(FIGURES, _as_pdf([], " ".join(skip_reasons(experiment))))
    notice = "\n".join(notices(experiment, is_synthetic))
    charts = curves(experiment, model_styles(model_names))
    learning = learning_curves(experiment)
    return {name: _as_pdf([chart], notice) for name, chart in charts.items()} | {
        "learning": _as_pdf(learning, notice if learning else "No model here learns in rounds.")
    }
