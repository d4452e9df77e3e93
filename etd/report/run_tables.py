"""The tables and sentences of a run, as text for the page, for Markdown and for the terminal."""

from typing import Any

import pandas as pd

from etd.report.pages import NOTHING
from etd.report.run_results import ExperimentResult, Results

SYNTHETIC_NOTICE = "SYNTHETIC demo data: these figures say nothing about real meters."
PAPER_NOTICE = "Paper protocol: this evaluation leaks, and overstates what the field would see."
VERDICT = "ROC-AUC against the best"
MODELS_IN_SUMMARY = 5
ROWS_IN_SUMMARY = 20


def with_interval(facts: dict[str, Any], metric: str) -> str:
    low, high = facts["intervals"][metric]
    return f"{facts[metric]:.3f} ({low:.2f}{NOTHING}{high:.2f})"


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def describe(experiment: ExperimentResult) -> str:
    """What the experiment tested, in a few sentences."""
    facts = experiment.facts
    tested = _counted(facts["test_rows"], f"distinct {facts['unit']}")
    if facts["unit"] == "day":
        tested += f" of {_counted(facts['test_meters'], 'meter')}"
    sentences = [
        f"{facts['data'].capitalize()} data, {facts['protocol']} protocol.",
        f"Tested on {facts['split']}: {tested} in {_counted(len(facts['folds']), 'fold')}.",
        f"Theft is {facts['prevalence']:.1%} of the test rows.",
    ]
    if facts["unseen_attacks"]:
        sentences.append(f"Left out of training: {', '.join(facts['unseen_attacks'])}.")
    if facts["hidden_theft"]:
        of = "meters steal but" if facts["unit"] == "day" else "thieves"
        sentences.append(
            f"In training, {facts['hidden_theft']:.0%} of the {of} are labelled honest."
        )
    passed_over = [
        name for name, each in experiment.models.items() if not each.facts["used_balancing"]
    ]
    balancing = f"Balancing: {facts['balance']}"
    if passed_over and not facts["balance"].startswith("none"):
        balancing += f" (not used by {', '.join(passed_over)})"
    return " ".join([*sentences, f"{balancing}.", "Brackets are 95% intervals."])


def leaderboard(experiment: ExperimentResult) -> pd.DataFrame:
    """A row of text for each model, with the best first, and then one for each baseline."""
    verdicts = {next(iter(experiment.models)): "best"} | {
        pair["lower"]: "behind" if pair["is_real"] else "too close to call"
        for pair in experiment.comparisons("roc_auc", only_with_best=True)
    }
    rows = {name: model.facts for name, model in experiment.models.items()}
    for name, figures in experiment.facts["baselines"].items():
        rows[f"baseline: {name.replace('_', ' ')}"] = figures
    caught = f"Caught at {experiment.facts['false_alarm_rate']:.1%} false alarms"
    return pd.DataFrame(
        {
            "Model": name if facts.get("method", "exact") == "exact" else f"{name} (approximate)",
            "ROC-AUC": with_interval(facts, "roc_auc"),
            "PR-AUC": with_interval(facts, "pr_auc"),
            caught: with_interval(facts, "detection_rate"),
            "F1": f"{facts['f1']:.3f}",
            "FPR": f"{facts['fpr']:.3f}",
            "MAP@100": f"{facts['map_at_100']:.3f}",
            VERDICT: verdicts.get(name, ""),
        }
        for name, facts in rows.items()
    )


def overview(experiments: Results, metric: str = "roc_auc") -> pd.DataFrame:
    """One metric of every model (the rows) in every experiment (the columns)."""
    values = pd.DataFrame(
        {
            name: {model: result.facts[metric] for model, result in experiment.models.items()}
            for name, experiment in experiments.items()
            if experiment.models
        }
    )
    values = values.loc[values.rank(pct=True).mean(axis=1).sort_values(ascending=False).index]
    cells = values.map(lambda value: NOTHING if pd.isna(value) else f"{value:.3f}")
    return cells.reset_index(names="Model")


def notices(experiment: ExperimentResult, is_synthetic: bool) -> list[str]:
    """The warnings that must go wherever this experiment's figures go."""
    applies = {
        SYNTHETIC_NOTICE: is_synthetic,
        PAPER_NOTICE: experiment.facts["protocol"] == "paper",
    }
    return [notice for notice in applies if applies[notice]]


def skip_reasons(experiment: ExperimentResult) -> list[str]:
    return [f"Skipped: {reason}." for reason in sorted(set(experiment.skipped.values()))]


def leaderboard_text(experiments: Results, is_synthetic: bool) -> str:
    """Every experiment's whole leaderboard, in Markdown."""
    parts = ["# Leaderboard"]
    if is_synthetic:
        parts.append(SYNTHETIC_NOTICE)
    if sum(bool(experiment.models) for experiment in experiments.values()) > 1:
        parts += ["## ROC-AUC in every experiment", markdown(overview(experiments))]
    for name, experiment in experiments.items():
        parts.append(f"## {name}")
        if experiment.models:
            if experiment.facts["protocol"] == "paper":
                parts.append(PAPER_NOTICE)
            parts += [describe(experiment), markdown(leaderboard(experiment))]
        parts += skip_reasons(experiment)
    return "\n\n".join(parts) + "\n"


def short_leaderboard(experiments: Results, is_synthetic: bool) -> str:
    """The best few models of each experiment, for the terminal at the end of a run."""
    shown = min(MODELS_IN_SUMMARY, max(1, ROWS_IN_SUMMARY // max(len(experiments), 1)))
    tables, lines = [], [SYNTHETIC_NOTICE] if is_synthetic else []
    for name, experiment in experiments.items():
        if not experiment.models:
            lines.append(" ".join([f"{name}:", *skip_reasons(experiment)]))
            continue
        if experiment.facts["protocol"] == "paper":
            lines.append(f"{name}: {PAPER_NOTICE}")
        best = leaderboard(experiment)[: min(shown, len(experiment.models))]
        tables.append(best.assign(Experiment=name))
    if tables:
        table = pd.concat(tables)[["Experiment", "Model", "ROC-AUC", "PR-AUC", VERDICT]]
        lines += ["The best models of each experiment:", table.to_string(index=False)]
    return "\n".join(lines) + "\n"
