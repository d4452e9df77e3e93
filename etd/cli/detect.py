"""`etd train`, `etd score` and `etd peers`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from etd.cli.options import EXISTING_FILE, NEW_FILE, meter_paths, model_file, read_options
from etd.files import MODEL, output_file, table_kind

if TYPE_CHECKING:
    from etd.field.scoring import Scoring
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
@click.option("--peers", type=EXISTING_FILE, help="From `etd peers`: a shard reads only its part.")
@click.option("--survey", type=NEW_FILE, help="Also write this file for `etd plan --survey`.")
@click.option("--outcomes", type=EXISTING_FILE, help="Visit results kept by `etd outcomes`.")
@click.option("--trust", is_flag=True, help="Open a model that runs code of your own.")
@read_options
def score(
    model_path: Path,
    paths: tuple[Path, ...],
    out: Path,
    per_day: bool,
    shard: tuple[int, int],
    peers: Path | None,
    survey: Path | None,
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
    from etd.detector.batch import DAY_COLUMNS, EVERY_METER
    from etd.detector.lookout import COLUMNS, NAME
    from etd.field.scoring import open_scoring
    from etd.field.survey_file import SURVEY
    from etd.models.base.new_data import SCORE_COLUMNS
    from etd.read.load import open_meters

    if per_day and (outcomes or survey):
        raise click.UsageError("Scores of single days take neither --outcomes nor --survey.")
    kind = table_kind("a table of scores", COLUMNS, DAY_COLUMNS, SCORE_COLUMNS)
    inputs = [model_path, *paths, *options.side_files, outcomes, peers]
    with ExitStack() as stack:
        stack.enter_context(output_file(out, kind, inputs))
        if survey:
            stack.enter_context(output_file(survey, SURVEY, [*inputs, out]))
        if read_artifact(model_path)[0].get("model") == NAME:
            with open_scoring(model_path, paths, options, store=outcomes, peers=peers) as scoring:
                summary = _write_lookout_scores(scoring, out, per_day, shard, survey)
        elif shard != EVERY_METER or outcomes or peers or survey:
            raise click.UsageError("Only lookout takes --shard, --peers, --survey and --outcomes.")
        else:
            from etd.cli.experiment_models import write_scores

            with open_meters(paths, options) as source:
                chunks = source.chunks()
                summary = write_scores(model_path, chunks, out, per_day=per_day, trust=trust)
    click.echo(f"{summary}\nWrote {' and '.join(str(path) for path in (out, survey) if path)}")


def _write_lookout_scores(
    scoring: "Scoring", out: Path, per_day: bool, shard: tuple[int, int], survey: Path | None
) -> str:
    from etd.detector.batch import DAY_COLUMNS, score_day_chunks, score_population
    from etd.detector.lookout import SCORED
    from etd.field.spreadsheet import write_in_parts, write_spreadsheet

    model, population = scoring.model, scoring.population
    if per_day:
        days = write_in_parts(score_day_chunks(model, population, shard), DAY_COLUMNS, out)
        return f"Scored {days:,} days."
    if survey:
        scores = scoring.save_survey(shard, survey, origin={})
    else:
        scores = score_population(model, population, shard)
    write_spreadsheet(scores, out)
    for caution in model.cautions(population.peers):
        click.echo(f"Caution: {caution}", err=True)
    return (
        f"Scored {(scores['status'] == SCORED).sum():,} of {len(scores):,} meters, "
        f"assuming that {model.prevalence:.1%} are tampered with."
    )


@click.command()
@model_file
@meter_paths
@click.option("-o", "--out", required=True, type=NEW_FILE, help="The file to write.")
@read_options
def peers(model_path: Path, paths: tuple[Path, ...], out: Path, options: "ReadOptions") -> None:
    """Count what all the meters did on each date, once for all the shards that score them.

    \b
    Example:
      etd peers lookout.etd readings.parquet -o peers.parquet
      etd score lookout.etd readings.parquet --peers peers.parquet --shard 0 8 -o part0.csv
    """
    from etd.field.scoring import open_scoring
    from etd.field.survey_file import PEERS

    with (
        output_file(out, PEERS, [model_path, *paths, *options.side_files]),
        open_scoring(model_path, paths, options) as scoring,
    ):
        scoring.save_peers(out, origin={})
    click.echo(f"Counted {scoring.population.peers.meter_count:,} meters.\nWrote {out}")
