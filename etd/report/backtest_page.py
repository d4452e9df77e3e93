"""A back-test as a page, and its figures as JSON. Neither names a meter."""

from pathlib import Path
from typing import Any

from etd.files import marked_kind, write_json, write_text
from etd.report.pages import field_templates

PAGE, FIGURES = "index.html", "backtest.json"
FILE_KINDS = {
    PAGE: marked_kind("a back-test", "<title>Back-test"),
    FIGURES: marked_kind("a back-test", '"backtest_from":'),
}


def list_titles(figures: dict[str, Any]) -> dict[str, str]:
    return {
        "plan": "etd's plan",
        "drop_rule": "Largest drops in use",
        "utility": f"The utility's {figures['utility_list']}",
        "random": "Random visits",
    }


def write_backtest(figures: dict[str, Any], folder: Path) -> None:
    """`figures` is what `backtest_figures` gives."""
    template = field_templates().get_template("backtest_page.html")
    write_text(folder / PAGE, template.render(test=figures, titles=list_titles(figures)))
    write_json(folder / FIGURES, figures)
