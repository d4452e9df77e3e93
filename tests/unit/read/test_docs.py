import re
from pathlib import Path

from etd.cli.options import OPTIONS

PAGE = (Path(__file__).parents[3] / "docs" / "reading.md").read_text()


def test_each_layout_reads_as_shown(files):
    examples = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
    totals = [files.read(example)[1].total_kwh for example in examples]
    assert totals == [0.56, 600, 1180, 1.06, 1.06, 22, 655]


def test_every_option_is_listed():
    assert [name for name in OPTIONS if f"`--{name.replace('_', '-')}" not in PAGE] == []
