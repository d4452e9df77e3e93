"""The manual's examples, as things to run."""

import re
import shlex

from click.testing import CliRunner

from etd.cli.main import cli
from tests.integration.workspace import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(page, language, heading=""):
    """The page's code blocks, from a heading on."""
    text = (CHECKOUT / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text[text.index(heading) :], re.S)


def run_etd_commands(script):
    """In this process, which saves importing the libraries for each."""
    for line in script.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert (program, result.exit_code) == ("etd", 0), result.output
