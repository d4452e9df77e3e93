"""What a command may replace, and what reaches git."""

import errno
import subprocess
from pathlib import Path

import pytest

from etd.errors import EtdError, exit_on_user_error
from etd.files import (
    MODEL,
    atomic_path,
    check_output,
    output_file,
    output_folder,
    table_kind,
    write_text,
)

SCORES = table_kind("a table of scores", ["meter_id", "rank", "score", "status"])
FORMATS = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize(
    ("content", "is_replaced"),
    [
        ("", True),
        ("meter_id,rank,score,status\na,1,0.5,scored\n", True),
        ("\ufeffmeter_id,rank,score\r\n", True),
        ("meter_id,rank,score,status,my notes\n", False),
        ("meter_id,rank,score,status,\na,1,0.5,scored,ask Monday\n", False),
        ("meter_id,status\na,disconnected\n", False),
        ('{"format": "etd-outcomes"}', False),
    ],
)
def test_only_a_table_of_the_same_kind_is_replaced(tmp_path, content, is_replaced):
    write_text(tmp_path / "out.csv", content)
    if is_replaced:
        check_output(tmp_path / "out.csv", SCORES)
    else:
        with pytest.raises(EtdError, match=r"out\.csv: is not a table of scores"):
            check_output(tmp_path / "out.csv", SCORES)


def test_models_are_told_from_other_stored_files():
    found = {path.suffix for path in FORMATS.iterdir() if path.is_file() and MODEL.matches(path)}
    assert found == {".etd"}


@pytest.mark.parametrize("out", ["exports/out.csv", "alias/new/out.csv", "exports/linked/out.csv"])
def test_an_output_in_an_input_folder_is_refused(tmp_path, out):
    for name in ("exports", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "alias").symlink_to("exports")
    (tmp_path / "exports/linked").symlink_to("../elsewhere")
    with pytest.raises(EtdError, match="lies in the input folder"):
        check_output(tmp_path / out, SCORES, [None, tmp_path / "exports"])
    check_output(tmp_path / "exports/../out.csv", SCORES, [tmp_path / "exports"])


def test_outputs_stay_out_of_a_later_repository_and_users_files_do_not(tmp_path):
    write_text(tmp_path / ".gitignore", "*.log")
    write_text(tmp_path / "mine/notes.txt", "mine")
    for _ in range(2):
        with output_file(tmp_path / "top [1].csv", SCORES):
            write_text(tmp_path / "top [1].csv", "")
    for folder in ("new", "mine"):
        with output_folder(tmp_path / folder, {"list.csv": SCORES}):
            write_text(tmp_path / folder / "list.csv", "")
    write_text(tmp_path / "new/filled.xlsx", "findings")
    script = "git init -q && git add -A && git ls-files"
    staged = subprocess.check_output(script, shell=True, cwd=tmp_path, text=True)
    assert staged.split() == [".gitignore", "mine/.gitignore", "mine/notes.txt"]
    assert len((tmp_path / ".gitignore").read_text().splitlines()) == 2


def test_a_failed_write_names_its_file(tmp_path):
    with (
        pytest.raises(SystemExit, match=r"out\.csv: Could not be written\. No space left"),
        exit_on_user_error(),
        atomic_path(tmp_path / "out.csv"),
    ):
        raise OSError(errno.ENOSPC, "")
