"""`etd train` and `etd score`."""

import sys
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from etd.cli.options import read_options

if TYPE_CHECKING:
    import pandas as pd

    from etd.read.options import ReadOptions

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def _refuse_to_overwrite(out: Path, inputs: Iterable[Path | None]) -> None:
    if out.exists() and any(path and out.samefile(path) for path in inputs):
        raise click.BadParameter(f"{out} is also an input.", param_hint="--out")


def load_xgboost_quickly() -> None:
    """XGBoost spends a second importing scikit-learn, which is optional to it and unused here.

    Without it, XGBoost's estimator classes are lost to the process, so only `etd` itself does this.
    """
    if click.get_current_context().find_root().info_name == "etd" and "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        try:
            import_module("xgboost")
        finally:
            del sys.modules["sklearn"]


@click.command()
@click.argument("paths", nargs=-1, required=True, type=EXISTING)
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

    _refuse_to_overwrite(out, [*paths, outcomes])
    relabel = None
    if outcomes:
        from etd.field.outcomes import apply_outcomes

        relabel = partial(apply_outcomes, outcomes_path=outcomes)
    model = train_files(paths, options, seed, relabel)
    model.save(out)
    click.echo(f"{model.summary()}\nWrote {out}")


@click.command()
@click.argument("model_path", metavar="MODEL", type=EXISTING_FILE)
@click.argument("paths", nargs=-1, required=True, type=EXISTING)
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
    from etd.detector.batch import score_day_chunks, score_source
    from etd.detector.lookout import SCORED, Lookout
    from etd.field.spreadsheet import write_spreadsheet
    from etd.read.load import open_meters

    _refuse_to_overwrite(out, [model_path, *paths])
    model = Lookout.load(model_path)
    with open_meters(paths, options) as source:
        if per_day:
            click.echo(f"Scored {_write_days(score_day_chunks(model, source, shard), out):,} days.")
        else:
            scores = score_source(model, source, shard)
            write_spreadsheet(scores, out)
            click.echo(
                f"Scored {(scores['status'] == SCORED).sum():,} of {len(scores):,} meters, "
                f"assuming that {model.prevalence:.1%} are tampered with."
            )
    click.echo(f"Wrote {out}")


def _write_days(tables: "Iterable[pd.DataFrame]", out: Path) -> int:
    from etd.field.spreadsheet import escape_formulas
    from etd.files import atomic_path

    rows = 0
    with atomic_path(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write("meter_id,date,score\n")
        for table in tables:
            escape_formulas(table).to_csv(file, header=False, index=False, lineterminator="\n")
            rows += len(table)
    return rows
