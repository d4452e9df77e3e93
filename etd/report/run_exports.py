"""The tables of a run that other programs read: CSV files, and LaTeX for a paper."""

import json
from collections import defaultdict

import pandas as pd

from etd.evaluate.intervals import compare
from etd.evaluate.settings import COMPARED_METRICS
from etd.report.pages import NOTHING
from etd.report.run_results import ModelResult, Results
from etd.report.run_tables import VERDICT, describe, leaderboard, notices

PAIR_COLUMNS = ["metric", "higher", "lower", "lead", "low", "high", "p_value", "is_real"]
DECIMALS = 5
LATEX_OF_CHARACTER = str.maketrans({"_": r"\_", "%": r"\%", NOTHING: "--"})
"""Names hold no other character that is special in LaTeX."""


def _origin(result: ModelResult) -> dict[str, str]:
    return {name: result.facts[name] for name in ("data", "protocol")}


def results_table(experiments: Results) -> pd.DataFrame:
    """A row for each experiment, model and metric, with the 95% interval from `low` to `high`."""
    columns = ["experiment", "model", "metric", "value", "low", "high", "data", "protocol"]
    rows = [
        (name, model, metric, result.facts[metric], *interval, *_origin(result).values())
        for name, experiment in experiments.items()
        for model, result in experiment.models.items()
        for metric, interval in result.facts["intervals"].items()
    ]
    return pd.DataFrame(rows, columns=columns)


def model_comparisons(experiments: Results) -> pd.DataFrame:
    """A paired test of every two models within each experiment."""
    rows = [
        {"experiment": name, **experiment.facts, "metric": metric, **pair}
        for name, experiment in experiments.items()
        if experiment.models
        for metric in COMPARED_METRICS
        for pair in experiment.comparisons(metric)
    ]
    columns = ["experiment", "data", "protocol", *PAIR_COLUMNS]
    return pd.DataFrame(rows, columns=columns).round(DECIMALS)


def experiment_comparisons(experiments: Results) -> pd.DataFrame:
    """For each model, a paired test of every two experiments that tested the same meters."""
    paired: dict[tuple[str, str], dict[str, ModelResult]] = defaultdict(dict)
    for name, experiment in experiments.items():
        for model, result in experiment.models.items():
            paired[model, result.facts["pairing"]][name] = result
    rows = []
    for (model, _), results in sorted(paired.items()):
        first = next(iter(results.values()))
        for metric in COMPARED_METRICS:
            estimates = {name: result.estimate(metric) for name, result in results.items()}
            for pair in compare(estimates, first.facts["unit_count"]):
                rows.append({"model": model, **_origin(first), "metric": metric, **pair})
    columns = ["model", "data", "protocol", *PAIR_COLUMNS]
    return pd.DataFrame(rows, columns=columns).round(DECIMALS)


def chosen_settings(experiments: Results) -> pd.DataFrame:
    """What each search chose in each fold. Values are written as JSON."""
    rows = [
        (name, model, fold, setting, json.dumps(value))
        for name, experiment in experiments.items()
        for model, result in experiment.models.items()
        for fold, facts in enumerate(result.facts["folds"])
        for setting, value in facts["chosen"].items()
    ]
    return pd.DataFrame(rows, columns=["experiment", "model", "fold", "setting", "value"])


def latex_tables(experiments: Results, is_synthetic: bool) -> str:
    """A table for each experiment, labelled `tab:<experiment>`."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for name, experiment in experiments.items():
        if not experiment.models:
            continue
        caption = " ".join([f"{name}.", describe(experiment), *notices(experiment, is_synthetic)])
        table = leaderboard(experiment).drop(columns=["F1", "FPR", "MAP@100", VERDICT])
        heading, *rows = (
            " & ".join(cells).translate(LATEX_OF_CHARACTER) + r" \\"
            for cells in (table.columns, *table.to_numpy())
        )
        lines += [
            "",
            r"\begin{table*}",
            r"\centering\footnotesize",
            rf"\caption{{{caption.translate(LATEX_OF_CHARACTER)}}}",
            rf"\label{{tab:{name}}}",
            r"\begin{tabular}{lrrr}",
            *(r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"
