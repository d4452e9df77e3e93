"""Every model under the harder tests: `python -m benchmarks.comparison FOLDER`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pandas as pd

from etd.files import write_text
from etd.report.run_exports import experiment_comparisons
from etd.report.run_results import Results, load_results
from etd.report.run_tables import markdown, with_interval

PARAMS = Path(__file__).with_name("params.yaml")
PAGE = Path(__file__).parents[2] / "docs/results.md"
DATASETS = ("precon", "sgsc", "sgcc", "idb", "steg")
SIMULATED = {
    "homes": "Other homes",
    "homes_forward": "Later days",
    "homes_elsewhere": "Another country",
    "homes_unseen": "Unseen attacks",
    "homes_hidden": "Hidden theft",
}
LABELLED = {
    "sgcc": "SGCC",
    "sgcc_hidden": "SGCC, hidden theft",
    "idb_mixed": "IDB, years mixed",
    "idb_forward": "IDB, 2018",
    "steg": "STEG",
}


def run_pipeline(folder: Path, data: Path) -> None:
    etd = Path(sys.executable).with_name("etd")
    subprocess.run([etd, "init", folder], check=True)
    shutil.copyfile(PARAMS, folder / "params.yaml")
    for name in DATASETS:
        raw = folder / "data/raw" / name
        raw.mkdir(parents=True, exist_ok=True)
        for path in (data / name).iterdir():
            shutil.copyfile(path, raw / path.name)
    subprocess.run([etd, "run"], cwd=folder, check=True)


def read_results(folder: Path) -> Results:
    names = [path.relative_to(folder / "metrics") for path in folder.glob("metrics/*/*.json")]
    return load_results(
        {
            "metrics": [folder / "metrics" / name for name in names],
            "details": [folder / "data/details" / name for name in names],
            "roc": [folder / "plots/roc" / name.with_suffix(".csv") for name in names],
            "pr": [folder / "plots/pr" / name.with_suffix(".csv") for name in names],
        }
    )


def metric_table(results: Results, titles: dict[str, str], metric: str) -> pd.DataFrame:
    """Models by experiments, in the order of the first experiment's ROC-AUC."""
    order = list(results[next(iter(titles))].models)
    columns = {}
    for name, title in titles.items():
        experiment = results[name]
        rows = {model: experiment.models[model].facts for model in order}
        if unscaled := results.get(f"{name}_unscaled"):
            rows["xgboost, unscaled"] = unscaled.facts
        rows["*mean consumption alone*"] = experiment.facts["baselines"]["mean_consumption"]
        columns[title] = {model: with_interval(facts, metric) for model, facts in rows.items()}
        columns[title]["*Tested*"] = (
            f"{experiment.facts['test_rows']:,} {experiment.facts['unit']}s, "
            f"{experiment.facts['prevalence']:.1%} theft"
        )
    return pd.DataFrame(columns).reset_index(names="Model")


def balancing_table(results: Results) -> pd.DataFrame:
    """Each method's change in ROC-AUC from no balancing, on the same test meters."""
    compared = {name: results[name] for name in sorted(results) if "sgcc_balanced" in name}
    pairs = experiment_comparisons({"sgcc": results["sgcc"], **compared})
    cells: dict[str, dict[str, str]] = {name.split("-")[1]: {} for name in compared}
    for pair in pairs.query(
        "metric == 'roc_auc' and (higher == 'sgcc' or lower == 'sgcc')"
    ).itertuples():
        sign, other = (-1, pair.lower) if pair.higher == "sgcc" else (1, pair.higher)
        low, high = sorted((sign * pair.low, sign * pair.high))
        cells[other.split("-")[1]][pair.model] = (
            f"{sign * pair.lead:+.3f} ({low:+.3f} to {high:+.3f})"
        )
    return pd.DataFrame(cells).reset_index(names="Model")


def write_tables(results: Results) -> None:
    tables = {
        "simulated roc_auc": metric_table(results, SIMULATED, "roc_auc"),
        "simulated detection_rate": metric_table(results, SIMULATED, "detection_rate"),
        "labelled roc_auc": metric_table(results, LABELLED, "roc_auc"),
        "labelled pr_auc": metric_table(results, LABELLED, "pr_auc"),
        "balancing": balancing_table(results),
    }
    # Each table follows a comment that names it.
    page = re.sub(
        r"(<!-- table: (.*) -->\n)(\|.*\n)*",
        lambda found: f"{found[1]}{markdown(tables[found[2]])}\n",
        PAGE.read_text(encoding="utf-8"),
    )
    write_text(PAGE, page)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--data",
    envvar="ETD_REAL_DATA",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"The folder that holds {', '.join(DATASETS)}. By default, ETD_REAL_DATA.",
)
def main(folder: Path, data: Path) -> None:
    """Run the benchmark in the workspace FOLDER, and put its tables into docs/results.md."""
    if (folder / "params.yaml").exists() and (
        folder / "params.yaml"
    ).read_text() != PARAMS.read_text():
        raise click.UsageError(f"{folder} holds other parameters. Name a new folder.")
    run_pipeline(folder, data)
    write_tables(read_results(folder))
    click.echo(f"Wrote the tables of {PAGE}. Check that its text still holds.")


if __name__ == "__main__":
    main()
