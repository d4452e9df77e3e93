"""The results of the visits, as a page for management. It names no meter."""

from pathlib import Path
from typing import Any

from etd.field.outcomes import SYNTHETIC
from etd.files import marked_kind, write_text
from etd.report.pages import field_templates

RESULTS_PAGE = marked_kind("a page of results", "<title>Inspection results")


def write_results_page(results: dict[str, Any], path: Path) -> None:
    """`results` is what `outcome_results` gives, with the count of `pending` visits."""
    is_synthetic = any(plan.endswith(SYNTHETIC) for plan in results["plans"])
    template = field_templates().get_template("results_page.html")
    write_text(path, template.render(results=results, is_synthetic=is_synthetic))
