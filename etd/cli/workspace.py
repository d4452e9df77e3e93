"""`etd init` and `etd run`."""

import os
import sys
from pathlib import Path

import click

from etd.cli.options import FOLDER
from etd.errors import EtdError


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
def init(folder: Path) -> None:
    """Make a workspace for the pipeline, or upgrade one. No file of yours is overwritten.

    \b
    Example:
      etd init study && cd study && etd run
    """
    from etd.pipeline.workspace import create_workspace

    for remark in create_workspace(folder):
        click.echo(remark)
    click.echo(f"{folder} is ready. Run `etd run` there; real data goes in data/raw/<dataset>/.")


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("snakemake_arguments", nargs=-1, type=click.UNPROCESSED)
def run(snakemake_arguments: tuple[str, ...]) -> None:
    """Run the pipeline in this workspace, on every core. Arguments go to Snakemake.

    \b
    Example:
      etd run
      etd run reproduce --cores 4
    """
    if not Path("Snakefile").exists():
        raise EtdError("This folder is not a workspace. Run `etd init DIR`, then `cd DIR`.")
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", "--cores", "all", *snakemake_arguments]
    )
