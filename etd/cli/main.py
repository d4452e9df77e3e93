"""The command group. A command's module is imported when it is listed or run."""

import os
from importlib import import_module

import click

from etd.errors import exit_on_user_error

MODULE_OF_COMMAND = {
    "init": "workspace",
    "run": "workspace",
    "download": "read",
    "check": "read",
    "ingest": "read",
    "train": "detect",
    "score": "detect",
    "peers": "detect",
    "demo": "demo",
    "plan": "plan",
    "issue": "outcomes",
    "outcomes": "outcomes",
    "case": "plan",
    "backtest": "backtest",
    "feeders": "plan",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF_COMMAND)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULE_OF_COMMAND:
            return None
        return getattr(import_module(f"etd.cli.{MODULE_OF_COMMAND[cmd_name]}"), cmd_name)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="etd")
def cli() -> None:
    """Detect electricity theft in meter readings, and compare detectors.

    \b
    Example:
      etd train exports/ -o lookout.etd
      etd score lookout.etd exports/ -o suspects.csv
    """


def main() -> None:
    # The commands have their own threads. NumPy's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with exit_on_user_error():
        cli()
