"""`etd train` and `etd score`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from etd.cli.options import EXISTING_FILE, NEW_FILE, meter_paths, model_file, read_options
from etd.files import MODEL, output_file, table_kind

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
    """Train the detector: from simulated theft, and from labels if there are any.

    \b
    Example:
      etd train exports/ -o lookout.etd
      etd train exports/ --outcomes outcomes.json -o lookout.etd
    """
    from etd.detector.batch import train_files
    from etd.field.labels import labeller

    with output_file(out, MODEL, [*paths, *options.side_files, outcomes]):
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
@click.option("--outcomes", type=EXISTING_FILE, help="Visit results kept by `etd outcomes`.")
@click.option("--trust", is_flag=True, help="Open a model that runs code of your own.")
@read_options
def score(
    model_path: Path,
    paths: tuple[Path, ...],
    out: Path,
    per_day: bool,
    shard: tuple[int, int],
    outcomes: Path | None,
    trust: bool,
    options: "ReadOptions",
) -> None:
    """Give every meter its probability of tampering, best suspect first.

    \b
    Example:
      etd score lookout.etd exports/ -o suspects.csv
      etd score models/sgcc/xgboost.etd exports/ -o suspects.csv
    """
    from etd.artifact import read_artifact
    from etd.cli.experiment_models import write_scores
    from etd.detector.batch import DAY_COLUMNS, EVERY_METER
    from etd.detector.lookout import COLUMNS, NAME
    from etd.models.base.new_data import SCORE_COLUMNS
    from etd.read.load import open_meters

    kind = table_kind("a table of scores", COLUMNS, DAY_COLUMNS, SCORE_COLUMNS)
    with output_file(out, kind, [model_path, *paths, *options.side_files, outcomes]):
        if read_artifact(model_path)[0].get("model") == NAME:
            summary = _write_lookout_scores(
                model_path, paths, options, out, per_day=per_day, shard=shard, outcomes=outcomes
            )
        elif shard != EVERY_METER or outcomes:
            raise click.UsageError("Only lookout takes --shard and --outcomes.")
        else:
            with open_meters(paths, options) as source:
                chunks = source.chunks()
                summary = write_scores(model_path, chunks, out, per_day=per_day, trust=trust)
    click.echo(f"{summary}\nWrote {out}")


def _write_lookout_scores(
    model_path: Path,
    paths: tuple[Path, ...],
    options: "ReadOptions",
    out: Path,
    *,
    per_day: bool,
    shard: tuple[int, int],
    outcomes: Path | None,
) -> str:
    from etd.detector.batch import DAY_COLUMNS, Population, score_day_chunks, score_source
    from etd.detector.lookout import SCORED, Lookout
    from etd.field.labels import labeller
    from etd.field.spreadsheet import write_in_parts, write_spreadsheet
    from etd.read.load import open_meters

    if per_day and outcomes:
        raise click.UsageError("Scores of single days use no outcomes. Leave out --outcomes.")
    model, relabel = Lookout.load(model_path), labeller(outcomes) or (lambda meters: meters)
    with open_meters(paths, options) as source:
        if per_day:
            days = write_in_parts(score_day_chunks(model, source, shard), DAY_COLUMNS, out)
            return f"Scored {days:,} days."
        population = Population(source, lambda chunk: relabel(model.convert(chunk)))
        scores = score_source(model, source, shard, population)
    write_spreadsheet(scores, out)
    for caution in model.cautions(population.peers):
        click.echo(f"Caution: {caution}", err=True)
    return (
        f"Scored {(scores['status'] == SCORED).sum():,} of {len(scores):,} meters, "
        f"assuming that {model.prevalence:.1%} are tampered with."
    )
