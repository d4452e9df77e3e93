"""`etd plan`, `etd case` and `etd feeders`."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from etd.cli.options import (
    EXISTING,
    EXISTING_FILE,
    FOLDER,
    meter_paths,
    model_file,
    read_options,
    validated,
)
from etd.cli.outcomes import STORE
from etd.files import output_folder

if TYPE_CHECKING:
    from etd.field.background import InputFiles
    from etd.read.options import ReadOptions

Command = Callable[..., Any]
DATE_OPTION: dict[str, Any] = {"type": click.DateTime(["%Y-%m-%d"]), "metavar": "YYYY-MM-DD"}
out_folder = click.option("-o", "--out", required=True, type=FOLDER, help="The folder to write.")


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


_tariff_column = click.option(
    "--tariff-column", metavar="NAME", help="An attribute with each meter's own tariff."
)
plan_options = _options(
    click.option("--visits", required=True, type=int, help="The most visits that crews can make."),
    click.option("--tariff", required=True, type=float, help="What a recovered kWh is worth."),
    click.option("--visit-cost", required=True, type=float, help="In the tariff's currency."),
    _tariff_column,
    click.option("--visit-cost-column", metavar="NAME", help="The same for the cost of a visit."),
    click.option("--rank-by", type=click.Choice(["gain", "probability"]), help="[default: gain]"),
    click.option(
        "--min-probability", type=float, help="Of a visit, from 0 to 1.  [default: from the scores]"
    ),
)
"""The options that rank a list. Each is a field of PlanSettings."""


def _network_options(is_required: bool) -> Callable[[Command], Command]:
    return _options(
        click.option(
            "--feeder-map",
            type=EXISTING_FILE,
            required=is_required,
            help="A table with the columns meter_id and transformer.",
        ),
        click.option(
            "--transformers",
            type=EXISTING,
            multiple=True,
            required=is_required,
            help="The transformers' own readings: a file or folder. May be repeated.",
        ),
        click.option(
            "--technical-loss",
            type=click.FloatRange(0, 1, max_open=True),
            default=0.06,
            show_default=True,
            help="The largest share of a transformer's energy lost in wires and iron.",
        ),
    )


def _input_files(command: Command) -> Command:
    """Add what names a plan's files, and pass them to the command as `files: InputFiles`."""

    @model_file
    @meter_paths
    @click.option(
        "--outcomes",
        "store",
        type=EXISTING_FILE,
        help=f"The store of earlier visits.  [default: {STORE}, if there is one]",
    )
    @click.option(
        "--leave-out",
        type=EXISTING_FILE,
        multiple=True,
        help="A list of meters that must not be visited. May be repeated.",
    )
    @click.option(
        "--survey",
        "surveys",
        type=EXISTING_FILE,
        multiple=True,
        help="Take the scores from `etd score --survey`. Give it once for each shard.",
    )
    @_network_options(is_required=False)
    @read_options
    @wraps(command)
    def with_files(
        model_path: Path, paths: tuple[Path, ...], store: Path | None, **given: Any
    ) -> None:
        from etd.field.background import InputFiles

        if store is None and STORE.is_file():
            store = STORE
            click.echo(f"Using the earlier visits in {STORE}.")
        names = ("options", "leave_out", "feeder_map", "transformers", "surveys")
        others = {name: given.pop(name) for name in names}
        command(files=InputFiles(model_path, paths, store=store, **others), **given)

    return with_files


def _warn(cautions: list[str]) -> None:
    for caution in cautions:
        click.echo(f"Warning: {caution}", err=True)


def _plan_text(summary: dict[str, Any]) -> str:
    apart = ", ".join(f"{count:,} {name}" for name, count in summary["set_apart"].items() if count)
    lines = [
        "Plan {plan}: {visits:,} visits among {meters:,} meters, {random_visits:,} of them random.",
        "Expected: {expected_thefts:,.1f} thefts, {expected_kwh:,.0f} kWh, "
        "a gain of {expected_gain:,.0f} after visit costs.",
        "Visits that would pay, at a probability of {least_probability:.0%} or more: "
        "{paying_visits:,}, for a gain of {gain_of_paying_visits:,.0f}.",
        "Inspected lately: {inspected_lately:,}. Pending: {pending:,}. Left out: {left_out:,}. "
        f"Set apart: {apart or 'none'}.",
    ]
    if "crews_by" in summary:
        lines.append("The visits are divided by {crews_by}. Each crew has a page, crew_N.html.")
    if summary["outcomes_of_unknown_meters"]:
        lines.append("Outcomes of meters not in these readings: {outcomes_of_unknown_meters:,}.")
    return "\n".join(lines).format(**summary)


@click.command()
@_input_files
@click.option("--revisit-days", type=int, help="Rest for an inspected meter.  [default: 90]")
@click.option("--lapse-days", type=int, help="Wait for an issued visit's result.  [default: 28]")
@click.option("--crews", type=int, help="Divide the visits among this many crews.")
@click.option("--area-column", metavar="NAME", help="Divide by this attribute, not by coordinates.")
@plan_options
@click.option("--random-share", type=float, help="Of the visits, drawn by lot.  [default: 0.1]")
@click.option("--seed", type=int, help="Of the random share.  [default: 0]")
@out_folder
def plan(files: "InputFiles", out: Path, **given: Any) -> None:
    """Choose the visits with the largest expected gain, and write their case sheets.

    \b
    Example:
      etd plan lookout.etd exports/ --visits 40 --tariff 0.25 --visit-cost 60 -o week1
    """
    from etd.field.plan import plan_files
    from etd.field.plan_folder import file_kinds, file_names
    from etd.field.settings import PlanSettings
    from etd.report.visit_files import write_plan

    settings = validated(PlanSettings, given)
    if settings.area_column and not settings.crews:
        raise click.UsageError("--area-column divides the visits among crews. Give --crews too.")
    names = file_names(min(settings.crews or 0, settings.visits), bool(files.feeder_map))
    with output_folder(out, file_kinds(out, names), files.paths):
        made = plan_files(files, settings)
        write_plan(made, out)
    _warn(made.summary["cautions"])
    if unknown := made.summary["unknown_to_leave_out"]:
        _warn([f"{len(unknown):,} ids to leave out match no meter: {', '.join(unknown[:5])}."])
    click.echo(f"{_plan_text(made.summary)}\nWrote {out / 'visits.csv'} and {out / 'index.html'}")


@click.command()
@_input_files
@click.option(
    "--plan",
    "plan_folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The plan to explain.  [default: the newest in this folder]",
)
@click.option(
    "--theft-start", **DATE_OPTION, help="Add a back-bill from this day, which you confirm."
)
@click.option(
    "--theft-end", **DATE_OPTION, help="When it stopped.  [default: the day a crew found it]"
)
@click.option("--max-months", type=int, help="How far back a bill may go.  [default: 12]")
@click.option("--tariff", type=float, help="The price of a kWh.  [default: the plan's]")
@_tariff_column
@click.option("--meter", required=True, metavar="ID", help="The meter to look at.")
@out_folder
def case(
    files: "InputFiles",
    out: Path,
    meter: str,
    plan_folder: Path | None,
    theft_start: datetime | None,
    theft_end: datetime | None,
    max_months: int | None,
    **given: Any,
) -> None:
    """Write any meter's case sheet, and the back-bill for a confirmed theft.

    \b
    Example:
      etd case lookout.etd exports/ --meter 0000042 -o tip-off
      etd case lookout.etd exports/ --meter 0000042 --theft-start 2024-03-01 --tariff 0.25 -o bill
    """
    from etd.field.back_bill import BillTerms
    from etd.field.inquiry import inquire
    from etd.field.plan_folder import plans_near, read_summary
    from etd.field.settings import PlanSettings
    from etd.report.case_page import FILES, write_case

    plan_folder = plan_folder or next(iter(plans_near([Path()])), None)
    chosen = read_summary(plan_folder)["settings"] if plan_folder else {}
    if given["tariff"] is not None:
        chosen["tariff_column"] = None
    chosen |= {name: value for name, value in given.items() if value is not None}
    if theft_start and "tariff" not in chosen:
        raise click.UsageError("A back-bill needs the price of a kWh. Give --tariff.")
    terms = None
    if theft_start or theft_end or max_months is not None:
        bill = {"theft_start": theft_start, "theft_end": theft_end, "max_months": max_months}
        terms = validated(BillTerms, bill)
    # Without a plan, meters are ranked by their expected kWh alone.
    settings = validated(PlanSettings, {"visits": 1, "tariff": 1, "visit_cost": 0} | chosen)
    with output_folder(out, FILES, files.paths):
        inquiry = inquire(files, meter, settings, plan_folder, terms)
        written = write_case(inquiry, out, has_prices=plan_folder is not None)
    _warn(inquiry.summary["cautions"])
    click.echo("\n".join(inquiry.sentences()))
    click.echo(f"Wrote {' and '.join(map(str, written))}")


@click.command()
@meter_paths
@out_folder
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
    from etd.field.feeders import FEEDER_FILES, feeder_report
    from etd.field.network import FeederNetwork
    from etd.field.spreadsheet import write_spreadsheet
    from etd.read.load import open_meters

    with output_folder(out, FEEDER_FILES, [*paths, *options.side_files, feeder_map, *transformers]):
        network = FeederNetwork.read(feeder_map, transformers, options)
        with open_meters(paths, options) as source:
            report = feeder_report(source.chunks(), network, technical_loss)
        click.echo(report.text())
        for name, table in report.tables().items():
            write_spreadsheet(table, out / name)
            click.echo(f"Wrote {out / name}")
