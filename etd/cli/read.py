"""The commands that read and fetch meter files."""

import json
from pathlib import Path

import click

from etd.cli.options import NEW_FILE, meter_paths, read_options
from etd.read.options import ReadOptions


@click.command()
@meter_paths
@click.option("--json", "as_json", is_flag=True, help="Print the account as JSON.")
@read_options
def check(paths: tuple[Path, ...], as_json: bool, options: ReadOptions) -> None:
    """Show how files are understood, and what is odd in them.

    \b
    Example:
      etd check exports/ --timezone Europe/London
    """
    from etd.read import load

    quality = load.check(paths, options)
    click.echo(json.dumps(quality.as_dict(), indent=2) if as_json else quality.report())


@click.command()
@meter_paths
@click.option("-o", "--out", required=True, type=NEW_FILE, help="The parquet file to write.")
@read_options
def ingest(paths: tuple[Path, ...], out: Path, options: ReadOptions) -> None:
    """Turn meter files into one parquet of meter_id, timestamp and kwh.

    \b
    Example:
      etd ingest exports/ --interval 30min -o readings.parquet
    """
    from etd.files import keep_out_of_git
    from etd.read import load

    quality = load.ingest(paths, out, options)
    keep_out_of_git(out)
    click.echo(f"{quality.report()}\nWrote {out}")


@click.command()
@click.argument("dataset", type=click.Choice(["sgcc", "precon"]))
@click.option(
    "--from", "origin", metavar="URL|FOLDER", help="A mirror, or a folder with the archive."
)
def download(dataset: str, origin: str | None) -> None:
    """Fetch an official dataset into data/raw/.

    \b
    Example:
      etd download sgcc
    """
    from etd.datasets.download import DATASETS, fetch

    folder = Path("data", "raw", dataset)
    files = fetch(DATASETS[dataset], folder, origin)
    click.echo(
        f"{folder} holds {len(files)} {'file' if len(files) == 1 else 'files'} of {dataset}."
    )
