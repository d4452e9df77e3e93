"""The page and the tables of a run's report, from its results."""

import json
from typing import Any

from etd.read.tally import FINDINGS, ROW_CATEGORIES
from etd.report import run_exports, run_tables
from etd.report.run_page import render
from etd.report.run_results import Results


def report_files(
    experiments: Results,
    quality: dict[str, dict[str, Any]],
    params: dict[str, Any],
    provenance: dict[str, dict[str, str]],
    is_synthetic: bool,
) -> dict[str, bytes]:
    """The content of each of `REPORT_FILES`, by its name.

    `provenance` has titled tables of names and their hashes or versions. The one that is titled
    `Version` is also shown at the top of the page.
    """
    paired = run_exports.experiment_comparisons(experiments)
    chosen = run_exports.chosen_settings(experiments)
    texts = {
        "report.html": render(
            "run_report.html",
            experiments,
            quality=quality,
            categories=ROW_CATEGORIES,
            findings=FINDINGS,
            paired=paired[paired["metric"] == "roc_auc"],
            chosen=chosen,
            params=json.dumps(params, indent=2),
            provenance=provenance,
            is_synthetic=is_synthetic,
        ),
        "leaderboard.md": run_tables.leaderboard_text(experiments, is_synthetic),
        "summary.txt": run_tables.short_leaderboard(experiments, is_synthetic),
        "comparisons.csv": run_exports.model_comparisons(experiments).to_csv(index=False),
        "experiment_comparisons.csv": paired.to_csv(index=False),
        "results.csv": run_exports.results_table(experiments).to_csv(index=False),
        "results.tex": run_exports.latex_tables(experiments, is_synthetic),
        "settings_chosen.csv": chosen.to_csv(index=False),
    }
    return {name: text.encode() for name, text in texts.items()}
