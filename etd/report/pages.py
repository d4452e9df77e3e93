"""What every page shares. Users' text reaches a page only through autoescaping."""

from jinja2 import Environment, PackageLoader, StrictUndefined

NOTHING = "\N{EN DASH}"


def templates() -> Environment:
    return Environment(
        loader=PackageLoader("etd.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
