"""`etd backtest`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from etd.cli.options import EXISTING_FILE, meter_paths, read_options, validated
from etd.cli.plan import DATE_OPTION, out_folder, plan_options
from etd.files import output_folder

if TYPE_CHECKING:
    from etd.read.options import ReadOptions


@click.command()
@meter_paths
@click.option(
    "--from", "start", required=True, **DATE_OPTION, help="Train before this day; test from it."
)
@plan_options
@click.option(
    "--random-share", default=0.0, show_default=True, help="Of the plan's visits, drawn by lot."
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option("--outcomes", "store", type=EXISTING_FILE, help="Results kept by `etd outcomes`.")
@click.option("--own-list", type=EXISTING_FILE, help="The utility's own suspects, best first.")
@out_folder
@read_options
def backtest(
    paths: tuple[Path, ...],
    start: datetime,
    store: Path | None,
    own_list: Path | None,
    out: Path,
    options: "ReadOptions",
    **given: Any,
) -> None:
    """See what a plan would have found among past inspections, before sending a crew.

    \b
    Example:
      etd backtest exports/ --labels inspections.csv --from 2024-01-01 \\
        --visits 300 --tariff 0.25 --visit-cost 60 -o backtest
    """
    import numpy as np

    from etd.field.backtest import run_backtest
    from etd.field.backtest_figures import backtest_figures
    from etd.field.meter_ids import read_id_list
    from etd.field.outcomes import read_outcomes
    from etd.field.settings import PlanSettings
    from etd.read.load import open_meters
    from etd.report.backtest_page import FIGURES, FILE_KINDS, PAGE, list_titles, write_backtest

    settings = validated(PlanSettings, given)
    with output_folder(out, FILE_KINDS, [*paths, *options.side_files, store, own_list]):
        outcomes = read_outcomes(store) if store else None
        suspects = read_id_list(own_list, options.encoding) if own_list else None
        with open_meters(paths, options) as source:
            test = run_backtest(source, np.datetime64(start, "D"), settings, outcomes, suspects)
        figures = backtest_figures(test)
        write_backtest(figures, out)
    click.echo(test.model.summary())
    for name, title in list_titles(figures).items():
        found = figures["lists"][name]
        text = "{thefts:,.0f} thefts in {visits:,} visits"
        if found["visits"]:
            text += ", a hit rate of {hit_rate:.0%} ({hit_rate_low:.0%} to {hit_rate_high:.0%})"
        click.echo(f"{title}: {text.format(**found)}.")
    click.echo(f"{figures['caution']}\nWrote {out / PAGE} and {out / FIGURES}")
