"""A run as one self-contained page."""

import json
from typing import Any

from etd.read.quality.account import FATES, FINDINGS
from etd.report import run_plots, run_tables
from etd.report.pages import templates
from etd.report.run_results import ExperimentResult


def render(template: str, **content: Any) -> str:
    return templates().get_template(template).render(tables=run_tables, plots=run_plots, **content)


def render_report(
    experiments: dict[str, ExperimentResult],
    quality: dict[str, dict[str, Any]],
    params: dict[str, Any],
    hashes: dict[str, dict[str, str]],
    is_synthetic: bool,
) -> str:
    """`hashes` has a titled table of names and their hashes or versions for each kind of origin."""
    return render(
        "run_report.html",
        experiments=experiments,
        quality=quality,
        fates=FATES,
        findings=FINDINGS,
        params=json.dumps(params, indent=2),
        hashes=hashes,
        is_synthetic=is_synthetic,
    )
