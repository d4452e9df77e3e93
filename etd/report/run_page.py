"""Renders a page about a run as one file that works offline."""

from typing import Any

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from etd.report import run_charts, run_tables
from etd.report.pages import templates
from etd.report.run_results import Results


def render(template: str, experiments: Results, **content: Any) -> str:
    names = [name for each in experiments.values() for name in (*each.models, *each.skipped)]
    return (
        templates()
        .get_template(template)
        .render(
            experiments=experiments,
            styles=run_charts.model_styles(names),
            tables=run_tables,
            charts=run_charts,
            plotly=Markup(get_plotlyjs()),
            **content,
        )
    )
