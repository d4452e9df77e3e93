"""Measure the detector on real data: `python -m benchmarks.accuracy [SECTION...]`."""

import click

from benchmarks.accuracy import limits, real_cases, targets
from benchmarks.accuracy.honest_changes import honest_changes

SECTIONS = {
    section.__name__: section
    for section in (
        *(
            targets.without_labels,
            targets.days,
            targets.meters,
            real_cases.buildings,
            real_cases.air_conditioners,
        ),
        *(limits.estimates, honest_changes, limits.ages, limits.countries, limits.left_out),
    )
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
def main(sections: tuple[str, ...]) -> None:
    """Print the figures of docs/detector-results.md, from the data under ETD_REAL_DATA."""
    for name in sections or SECTIONS:
        click.echo(f"## {name}")
        for line in SECTIONS[name]():
            click.echo(line)


if __name__ == "__main__":
    main()
