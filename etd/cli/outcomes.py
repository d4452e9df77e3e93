"""`etd issue` and `etd outcomes`."""

import datetime
import json
from pathlib import Path
from typing import Any

import click

from etd.cli.options import EXISTING_FILE, NEW_FILE, OPTIONS, validated
from etd.files import check_output, keep_out_of_git

STORE = Path("outcomes.json")
store_option = click.option(
    "--store", type=NEW_FILE, default=STORE, show_default=True, help="Where outcomes are kept."
)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@store_option
@click.option("--encoding", **OPTIONS["encoding"])
def issue(folder: Path, store: Path, **given: Any) -> None:
    """Record that the plan in FOLDER went to the crews, which keeps its visits off later lists.

    Rows that were deleted from its visits.csv are not issued.

    \b
    Example:
      etd issue week1
    """
    from etd.field.outcomes import Issue, record_issue
    from etd.field.plan_folder import known_meters, read_summary
    from etd.field.visit_list import FILE_NAME, listed_meters
    from etd.read.options import ReadOptions

    options, summary = validated(ReadOptions, given), read_summary(folder)
    ids = listed_meters(folder / FILE_NAME, options, known_meters([folder], store))
    today, last = datetime.date.today(), summary["last_reading"]
    issued = Issue(plan=summary["plan"], issued_on=today, last_reading=last, meter_ids=ids)
    new = record_issue(store, issued)
    keep_out_of_git(store)
    click.echo(
        f"{store}: issued {new:,} visits of plan {issued.plan}, {len(set(ids)) - new:,} before."
    )


@click.command()
@click.argument("filled", nargs=-1, type=EXISTING_FILE)
@store_option
@click.option("--page", type=NEW_FILE, help="The page of results.  [default: beside the store]")
@click.option("--history", type=NEW_FILE, help="Write every record and correction as a CSV.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--tariff", type=click.FloatRange(0), help="For visits that no plan priced.")
@click.option("--visit-cost", type=click.FloatRange(0), help="For visits that no plan priced.")
@click.option(
    "--known-meters",
    type=EXISTING_FILE,
    multiple=True,
    help="A table or export with every meter's id, to check typed ids against.  "
    "[default: the meters of the plans beside the list or the store]",
)
@click.option("--code", **OPTIONS["code"])
@click.option("--date-order", **OPTIONS["date_order"])
@click.option("--decimal", **OPTIONS["decimal"])
@click.option("--encoding", **OPTIONS["encoding"])
def outcomes(
    filled: tuple[Path, ...],
    store: Path,
    page: Path | None,
    history: Path | None,
    as_json: bool,
    tariff: float | None,
    visit_cost: float | None,
    known_meters: tuple[Path, ...],
    **given: Any,
) -> None:
    """Record what crews found, from FILLED visit lists, and report how the visits went.

    Under `outcome`, write theft, fault, clean or no access. Without a list, this only reports.

    \b
    Example:
      etd outcomes week1/filled.xlsx
    """
    from etd.field import plan_folder
    from etd.field.history import history_kind, write_history
    from etd.field.outcomes import read_outcomes, read_pending, record_visits
    from etd.field.results import outcome_results, results_text
    from etd.field.visit_list import read_filled_list
    from etd.read.options import ReadOptions
    from etd.report.results_page import RESULTS_PAGE, write_results_page

    options, page = validated(ReadOptions, given), page or store.with_suffix(".html")
    check_output(page, RESULTS_PAGE, [store, *filled, history])
    if history:
        check_output(history, history_kind(store), [store, *filled])
    if filled:
        known = plan_folder.known_meters([path.parent for path in filled], store, known_meters)
        visits = [visit for path in filled for visit in read_filled_list(path, options, known)]
        counts = record_visits(store, visits)
        keep_out_of_git(store)
        text = "{new:,} new, {corrected:,} corrected, {unchanged:,} already recorded."
        if counts["outdated"]:
            text += " {outdated:,} skipped, as corrected since: to go back, add a note to the row."
        if not known.tables and not any(visit.plan for visit in visits):
            text += " No plan is near, so the ids were not checked: give --known-meters."
        click.echo(f"{store}: {text.format(**counts)}", err=as_json)
    prices = {"tariff": tariff, "visit_cost": visit_cost}
    made = read_outcomes(store).fillna({name: x for name, x in prices.items() if x is not None})
    results = outcome_results(made) | {"pending": len(read_pending(store))}
    click.echo(json.dumps(results, indent=2) if as_json else results_text(results))
    write_results_page(results, page)
    if history:
        write_history(store, history)
    for path in filter(None, (page, history)):
        keep_out_of_git(path)
        click.echo(f"Wrote {path}", err=as_json)
