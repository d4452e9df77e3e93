"""Each published table beside ours under both protocols."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from etd.report import studies_published as published
from etd.report.pages import NOTHING
from etd.report.run_results import ModelResult, Results
from etd.report.run_tables import with_interval

PROTOCOLS = ("paper", "honest")
HEADINGS = {"f1": "F1", "fpr": "FPR", "roc_auc": "ROC-AUC", "map_at_100": "MAP@100"}


@dataclass(frozen=True)
class StudyTable:
    title: str
    note: str
    cells: pd.DataFrame


def _heading(metric: str) -> str:
    return HEADINGS.get(metric, metric.replace("_", " ").capitalize())


def _ours(results: Results, table: str, model: str) -> Iterator[tuple[str, ModelResult]]:
    return ((protocol, results[f"{table}_{protocol}"].models[model]) for protocol in PROTOCOLS)


def _cell(metrics: dict[str, Any], name: str) -> str:
    return (
        f"{metrics['confusion'][name]:,}"
        if name in metrics["confusion"]
        else with_interval(metrics, name)
    )


def _our_line(result: ModelResult, source: str, columns: Sequence[str]) -> list[str]:
    if result.facts["method"] != "exact":
        source += ", approximate"
    return [source, *(_cell(result.facts, name) for name in columns)]


def _side_by_side(
    results: Results, columns: Sequence[str], rows: Sequence[tuple[str, str, str, Sequence[Any]]]
) -> pd.DataFrame:
    """Each of `rows` is a label, our table and model, and the published figures."""
    lines = []
    for label, table, model, figures in rows:
        lines.append(
            [
                label,
                "published",
                *(NOTHING if figure is None else str(figure) for figure in figures),
            ]
        )
        for protocol, result in _ours(results, table, model):
            lines.append(["", *_our_line(result, f"{protocol} protocol", columns)])
        # The squared loss departs from the study's equation, so it is shown beside it.
        if f"{model}_squared" in results[f"{table}_paper"].models:
            for protocol, result in _ours(results, table, f"{model}_squared"):
                lines.append(
                    ["", *_our_line(result, f"{protocol} protocol, squared loss", columns)]
                )
    return pd.DataFrame(lines, columns=["", "Source", *map(_heading, columns)])


def data_note(dataset: str, quality: dict[str, Any]) -> str:
    return (
        f"The study used {published.STUDIED_DATA[dataset]}. Ours is {quality['data']} data: "
        f"{quality['meters']:,} meters at {quality['interval']}, from {quality['first'][:10]} to "
        f"{quality['last'][:10]}."
    )


def study_a(results: Results, note: str) -> list[StudyTable]:
    note += " The paper protocol uses the first house only, as the study seems to have."

    def table(columns: Sequence[str], figures: dict[str, Any]) -> pd.DataFrame:
        return _side_by_side(
            results, columns, [(model, "a", model, figures[model]) for model in figures]
        )

    return [
        StudyTable(
            "Study A, Table I: confusion matrices",
            f"{note} Theft is the positive class here; the study prints the reverse.",
            table(published.A_CONFUSION_COLUMNS, published.A_CONFUSION),
        ),
        StudyTable(
            "Study A, Table II: rates",
            f"{note} The published FPR is not the share of honest days flagged; ours is.",
            table(published.A_RATE_COLUMNS, published.A_RATES),
        ),
    ]


def study_b(results: Results, note: str) -> list[StudyTable]:
    balancing = [
        (method, "b80" if method == "adasyn" else f"b80_{method}", "siamese", figures)
        for method, figures in published.B_BALANCING.items()
    ]
    tables = [
        StudyTable(
            "Study B, Table I: balancing, for the siamese network",
            note,
            _side_by_side(results, published.B_COLUMNS, balancing),
        ),
        StudyTable(
            "Study B, Tables II to IV: grid search",
            f"{note} Settings are chosen on validation rows, from a sample of the training rows; "
            "the forest's one setting at a time. ROC-AUC is on test rows.",
            _chosen_settings(results),
        ),
    ]
    for percent, figures in published.B_BY_TRAINING_PERCENT.items():
        rows = [(model, f"b{percent}", model, figures[model]) for model in figures]
        cells = _side_by_side(results, published.B_COLUMNS, rows)
        tables.append(StudyTable(f"Study B, Table VI: {percent}% training", note, cells))
    return tables


def _chosen_settings(results: Results) -> pd.DataFrame:
    def spelled(settings: dict[str, Any]) -> str:
        return ", ".join(f"{name} {value}" for name, value in settings.items())

    lines = []
    for model, optimal in published.B_OPTIMAL_SETTINGS.items():
        lines.append(
            [
                model,
                "published",
                spelled(optimal),
                str(published.B_BY_TRAINING_PERCENT[80][model][-1]),
            ]
        )
        for protocol, result in _ours(results, "b80_search", model):
            chosen = result.facts["folds"][0]["chosen"]
            lines.append(
                ["", f"{protocol} protocol", spelled(chosen), _cell(result.facts, "roc_auc")]
            )
    return pd.DataFrame(lines, columns=["", "Source", "Chosen", "ROC-AUC"])
