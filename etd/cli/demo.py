"""`etd demo`."""

from pathlib import Path

import click

from etd.cli.options import EXISTING_FILE, FOLDER
from etd.files import output_file


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--meters", type=click.IntRange(20), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--fill", type=EXISTING_FILE, help="Play the crews: fill in this visit list.")
def demo(folder: Path, meters: int, seed: int, fill: Path | None) -> None:
    """Make up a utility to practise on: exports, customers, a network, and what crews would find.

    \b
    Example:
      etd demo town
      etd demo town --fill week1/visits.csv
    """
    if fill:
        from etd.field.demo_crews import DemoCrews

        crews, target = DemoCrews(folder), fill.with_name("filled.csv")
        with output_file(target, crews.filled_kind):
            crews.fill(fill, target)
        click.echo(f"Wrote {target}, with synthetic findings.")
    else:
        from etd.datasets.town import write_town

        write_town(folder, meters, seed)
        click.echo(f"Wrote a synthetic utility of {meters:,} meters to {folder}")
