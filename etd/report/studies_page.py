"""Both studies' tables and figures, as a page and as Markdown."""

from typing import Any

import numpy as np
import pandas as pd

from etd.meters import Meters
from etd.report.run_charts import COLOURS, Chart, Style, line
from etd.report.run_page import render
from etd.report.run_results import Results
from etd.report.run_tables import PAPER_NOTICE, SYNTHETIC_NOTICE, markdown
from etd.report.studies_tables import data_note, study_a, study_b

PLOTTED_DAYS = 28


def typical_consumers(meters: Meters) -> dict[str, pd.Series]:
    """The last weeks of each class's median consumer: picked by rule, not for their looks."""
    kwh, dates = meters.kwh[:, -PLOTTED_DAYS:], pd.DatetimeIndex(meters.timestamps[-PLOTTED_DAYS:])
    totals, chosen = np.nansum(kwh, axis=1), {}
    for label, name in enumerate(("Honest", "Thief")):
        rows = np.flatnonzero((meters.labels == label) & (totals > 0))
        if len(rows):
            chosen[name] = pd.Series(kwh[rows[np.argsort(totals[rows])[len(rows) // 2]]], dates)
    return chosen


def _consumption_charts(consumers: dict[str, pd.Series]) -> list[Chart]:
    """Each consumer's four weeks: by date, and week over week."""
    charts = []
    for name, kwh in consumers.items():
        kwh = kwh.dropna()
        days = line("kWh", (kwh.index - kwh.index[0]).days + 1, kwh, Style(COLOURS[0]))
        since = f"Day, from {kwh.index[0]:%Y-%m-%d}"
        charts.append(Chart(title=f"{name}, by day", x_title=since, y_title="kWh", lines=[days]))
        by_week = zip(COLOURS, kwh.groupby(kwh.index.to_period("W")), strict=False)
        weeks = [
            line(f"week {number}", week.index.dayofweek + 1, week, Style(colour))
            for number, (colour, (_, week)) in enumerate(by_week, 1)
        ]
        charts.append(
            Chart(
                title=f"{name}, by week",
                x_title="Weekday, from Monday",
                y_title="kWh",
                lines=weeks,
                has_legend=True,
            )
        )
    return charts


def render_studies(
    results: Results, quality: dict[str, Any], consumers: dict[str, pd.Series], is_synthetic: bool
) -> tuple[str, str]:
    """The page and the Markdown. A study whose dataset has no files is left out."""
    studies = {
        name: tabulate(results, data_note(dataset, quality[dataset]))
        for name, dataset, tabulate in (("A", "precon", study_a), ("B", "sgcc", study_b))
        if dataset in quality
    }
    page = render(
        "studies_page.html",
        results,
        studies=studies,
        consumption=_consumption_charts(consumers),
        is_synthetic=is_synthetic,
    )
    parts = ["# The studies, reproduced", PAPER_NOTICE]
    if is_synthetic:
        parts.insert(1, SYNTHETIC_NOTICE)
    for tables in studies.values():
        for table in tables:
            parts += [f"## {table.title}", table.note, markdown(table.cells)]
    return page, "\n\n".join(parts) + "\n"
