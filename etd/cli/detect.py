"""`etd train` and `etd score`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from etd.cli.options import EXISTING_FILE, NEW_FILE, meter_paths, model_file, read_options
from etd.cli.start import load_xgboost_quickly

if TYPE_CHECKING:
    from etd.read.options import ReadOptions


@click.command()
@meter_paths
@click.option("-o", "--out", required=True, type=NEW_FILE, help="The model file to write.")
@click.option("--outcomes", type=EXISTING_FILE, help="Visit results kept by `etd outcomes`.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@read_options
def train(
    paths: tuple[Path, ...], out: Path, outcomes: Path | None, seed: int, options: "ReadOptions"
) -> None:
    """Train the detector: from simulated attacks, and from labels if there are any.

    \b
    Example:
      etd train exports/ -o lookout.etd
      etd train exports/ --outcomes outcomes.json -o lookout.etd
    """
    load_xgboost_quickly()
    from etd.detector.batch import train_files
    from etd.field.labels import labeller
    from etd.read.files.sources import refuse_to_overwrite

    refuse_to_overwrite(out, [*paths, *options.side_files, outcomes])
    model = train_files(paths, options, seed, labeller(outcomes))
    model.save(out)
    click.echo(f"{model.summary()}\nWrote {out}")


@click.command()
@model_file
@meter_paths
@click.option("-o", "--out", required=True, type=NEW_FILE, help="The CSV file to write.")
@click.option("--per-day", is_flag=True, help="Score each day from that day and earlier ones.")
@click.option(
    "--shard",
    type=(int, int),
    default=(0, 1),
    metavar="I N",
    help="Score only part I (from 0) of N. Peers are still all the meters.",
)
@read_options
def score(
    model_path: Path,
    paths: tuple[Path, ...],
    out: Path,
    per_day: bool,
    shard: tuple[int, int],
    options: "ReadOptions",
) -> None:
    """Give every meter its probability of tampering, best suspect first.

    \b
    Example:
      etd score lookout.etd exports/ -o suspects.csv
    """
    load_xgboost_quickly()
    from etd.detector.batch import DAY_COLUMNS, score_day_chunks, score_source
    from etd.detector.lookout import SCORED, Lookout
    from etd.field.spreadsheet import write_in_parts, write_spreadsheet
    from etd.read.files.sources import refuse_to_overwrite
    from etd.read.load import open_meters

    refuse_to_overwrite(out, [model_path, *paths, *options.side_files])
    model = Lookout.load(model_path)
    with open_meters(paths, options) as source:
        if per_day:
            days = write_in_parts(score_day_chunks(model, source, shard), DAY_COLUMNS, out)
            click.echo(f"Scored {days:,} days.")
        else:
            scores = score_source(model, source, shard)
            write_spreadsheet(scores, out)
            click.echo(
                f"Scored {(scores['status'] == SCORED).sum():,} of {len(scores):,} meters, "
                f"assuming that {model.prevalence:.1%} are tampered with."
            )
    click.echo(f"Wrote {out}")
