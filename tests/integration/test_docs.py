"""The manual's examples. The tutorial and the README's comparison have tests of their own."""

import re

import pytest
from ruamel.yaml import YAML

from etd.pipeline.params import Params
from tests.integration.workspace import CHECKOUT, Workspace

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_readmes_inspection_commands(tmp_path):
    commands = blocks(PAGES[0].read_text().split("## Plan inspections")[1], "sh")[0]
    Workspace(tmp_path).shell(f"set -e\n{commands}")
    assert (tmp_path / "suspects.csv").read_text().startswith("meter_id,rank,score")
    assert "meter_id" in (tmp_path / "week1/visits.csv").read_text()


@pytest.mark.parametrize("addition", blocks((CHECKOUT / "docs/pipeline.md").read_text(), "yaml"))
def test_parameter_examples_are_valid(addition):
    yaml = YAML(typ="safe")
    params = yaml.load(CHECKOUT / "params.yaml")
    for section, entries in yaml.load(addition).items():
        params[section] |= entries
        assert set(entries) <= set(getattr(Params.model_validate(params), section))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings
            ]
