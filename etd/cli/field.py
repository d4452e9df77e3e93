"""`etd plan`, `etd outcomes`, `etd feeders` and `etd demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from etd.cli.options import (
    EXISTING,
    EXISTING_FILE,
    FOLDER,
    NEW_FILE,
    OPTIONS,
    meter_paths,
    model_file,
    read_options,
    validated,
)
from etd.cli.start import load_xgboost_quickly

if TYPE_CHECKING:
    from etd.read.options import ReadOptions

STORE = Path("outcomes.json")


def _network_options(is_required: bool) -> Callable[..., Any]:
    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        click.option(
            "--technical-loss",
            type=click.FloatRange(0, 1, max_open=True),
            default=0.06,
            show_default=True,
            help="The largest share of a transformer's energy lost in wires and iron.",
        )(command)
        click.option(
            "--transformers",
            type=EXISTING,
            multiple=True,
            required=is_required,
            help="The transformers' own readings: a file or folder. May be repeated.",
        )(command)
        return click.option(
            "--feeder-map",
            type=EXISTING_FILE,
            required=is_required,
            help="A table with the columns meter_id and transformer.",
        )(command)

    return add


def _plan_text(summary: dict[str, Any]) -> str:
    apart = ", ".join(f"{count:,} {name}" for name, count in summary["set_apart"].items() if count)
    lines = [
        "Plan {plan}: {visits:,} visits among {meters:,} meters, {random_visits:,} of them random.",
        "Expected: {expected_thefts:,.1f} thefts, {expected_kwh:,.0f} kWh, "
        "a gain of {expected_gain:,.0f} after visit costs.",
        "Visits that would pay: {paying_visits:,}, for a gain of {gain_of_paying_visits:,.0f}.",
        f"Set apart: {apart or 'none'}. Inspected lately: {{inspected_lately:,}}.",
    ]
    if summary["outcomes_of_unknown_meters"]:
        lines.append("Outcomes of meters not in these readings: {outcomes_of_unknown_meters:,}.")
    return "\n".join(lines).format(**summary)


@click.command()
@model_file
@meter_paths
@click.option("-o", "--out", required=True, type=FOLDER, help="The folder to write.")
@click.option("--visits", required=True, type=int, help="The most visits that crews can make.")
@click.option("--tariff", required=True, type=float, help="What a recovered kWh is worth.")
@click.option("--visit-cost", required=True, type=float, help="In the tariff's currency.")
@click.option("--random-share", type=float, help="Of the visits, drawn by lot.  [default: 0.1]")
@click.option(
    "--outcomes",
    "store",
    type=EXISTING_FILE,
    help=f"The store of earlier visits.  [default: {STORE}, if there is one]",
)
@click.option("--revisit-days", type=int, help="Rest for an inspected meter.  [default: 90]")
@_network_options(is_required=False)
@click.option("--seed", type=int, help="Of the random share.  [default: 0]")
@read_options
def plan(
    model_path: Path,
    paths: tuple[Path, ...],
    out: Path,
    store: Path | None,
    feeder_map: Path | None,
    transformers: tuple[Path, ...],
    options: "ReadOptions",
    **given: Any,
) -> None:
    """Choose the visits with the largest expected gain, and write their case sheets.

    \b
    Example:
      etd plan lookout.etd exports/ --visits 40 --tariff 0.25 --visit-cost 60 -o week1
    """
    load_xgboost_quickly()
    from etd.field.settings import PlanSettings
    from etd.report.visit_plan import write_plan

    settings = validated(PlanSettings, given)
    if store is None and STORE.is_file():
        store = STORE
        click.echo(f"Using the earlier visits in {STORE}.")
    summary = write_plan(
        *(model_path, paths, options, settings, out),
        outcomes_path=store,
        feeder_map=feeder_map,
        transformer_paths=transformers,
    )
    click.echo(f"{_plan_text(summary)}\nWrote {out / 'visits.csv'} and {out / 'index.html'}")


@click.command()
@click.argument("filled", nargs=-1, type=EXISTING_FILE)
@click.option(
    "--store", type=NEW_FILE, default=STORE, show_default=True, help="Where outcomes are kept."
)
@click.option("--history", type=NEW_FILE, help="Write every record and correction as a CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--date-order", **OPTIONS["date_order"])
@click.option("--decimal", **OPTIONS["decimal"])
@click.option("--encoding", **OPTIONS["encoding"])
def outcomes(
    filled: tuple[Path, ...], store: Path, history: Path | None, as_json: bool, **given: Any
) -> None:
    """Record what crews found, from FILLED visit lists, and report how the visits went.

    Under `outcome`, write theft, fault, clean or no access. Without a list, this only reports.

    \b
    Example:
      etd outcomes week1/filled.xlsx
    """
    import json

    from etd.field.outcomes import read_outcomes, record_visits, write_history_table
    from etd.field.results import outcome_results, results_text
    from etd.field.visit_list import read_filled_list
    from etd.read.files.sources import refuse_to_overwrite
    from etd.read.options import ReadOptions

    options = validated(ReadOptions, given)
    if history:
        refuse_to_overwrite(history, [store, *filled])
    if filled:
        visits = [visit for path in filled for visit in read_filled_list(path, options)]
        counts = record_visits(store, visits)
        text = "{new:,} new, {corrected:,} corrected, {unchanged:,} already recorded."
        if counts["outdated"]:
            text += " {outdated:,} skipped, as corrected since: to go back, add a note to the row."
        click.echo(f"{store}: {text.format(**counts)}", err=as_json)
    results = outcome_results(read_outcomes(store))
    click.echo(json.dumps(results, indent=2) if as_json else results_text(results))
    if history:
        write_history_table(store, history)


@click.command()
@meter_paths
@click.option("-o", "--out", required=True, type=FOLDER, help="The folder to write.")
@_network_options(is_required=True)
@read_options
def feeders(
    paths: tuple[Path, ...],
    out: Path,
    feeder_map: Path,
    transformers: tuple[Path, ...],
    technical_loss: float,
    options: "ReadOptions",
) -> None:
    """Rank transformers by unexplained loss, and find the meters that explain it.

    \b
    Example:
      etd feeders exports/ --feeder-map map.csv --transformers transformers/ -o losses
    """
    from etd.field.feeders import feeder_report
    from etd.field.network import FeederNetwork
    from etd.field.spreadsheet import write_spreadsheet
    from etd.read.load import open_meters

    network = FeederNetwork.read(feeder_map, transformers, options)
    with open_meters(paths, options) as source:
        report = feeder_report(source.chunks(), network, technical_loss)
    click.echo(report.text())
    for name, table in report.tables().items():
        write_spreadsheet(table, out / name)
        click.echo(f"Wrote {out / name}")


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--meters", type=click.IntRange(20), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--fill", type=EXISTING_FILE, help="Play the crews: fill in this visit list.")
def demo(folder: Path, meters: int, seed: int, fill: Path | None) -> None:
    """Make up a utility to practise on: exports, a feeder map, and what crews would find.

    \b
    Example:
      etd demo town
      etd demo town --fill week1/visits.csv
    """
    from etd.field.demo import fill_list, write_demo

    if fill:
        click.echo(f"Wrote {fill_list(folder, fill)}, with synthetic findings.")
    else:
        write_demo(folder, meters, seed)
        click.echo(f"Wrote a synthetic utility of {meters:,} meters to {folder}")
