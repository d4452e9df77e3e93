"""etd beside each alternative, as whole processes. Run it on a machine that is otherwise idle.

python -m benchmarks.speed [CASE...] [--scale 0.1] [--keep FOLDER]
"""

import tempfile
from pathlib import Path

import click

from benchmarks.speed import alternatives, commands, layouts, pipeline, weekly

CASES = {
    case.__name__: case
    for case in (
        alternatives.ingest,
        alternatives.idb,
        layouts.every_layout,
        commands.start_up,
        commands.every_command,
        commands.long_page,
        commands.daily_meters,
        commands.half_hourly_meters,
        weekly.scoring,
        weekly.new_week,
        weekly.plan_after_score,
        weekly.shards,
        pipeline.nothing_to_do,
        pipeline.demo_run,
        pipeline.study_b,
        pipeline.all_models,
    )
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--scale", type=float, default=1.0, help="Multiplies each input's size.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep generated inputs here.")
def main(names: tuple[str, ...], scale: float, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in names or CASES:
            print(f"\n{name}, at scale {scale:g}: {CASES[name].__doc__}", flush=True)
            CASES[name](folder, scale)


main()
