import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etd.field.spreadsheet import escape_formulas, unescape, write_in_parts, write_spreadsheet


def test_ordinary_ids_and_numbers_are_written_as_they_are(tmp_path):
    ids = ["House7", "007", "12345678901234567890", "A-1", "o'neil", "Zähler"]
    write_spreadsheet(pd.DataFrame({"meter_id": ids, "gain": -1.5}), tmp_path / "out.csv")
    expected = "meter_id,gain\n" + "".join(f"{name},-1.5\n" for name in ids)
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("=1+1", "'=1+1"),
        ("+44", "'+44"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" =1", "' =1"),
        ("'=1", "''=1"),
        ("a;=1+1", "a;'=1+1"),
        ("a\r=1+1", "a\n'=1+1"),
    ],
)
def test_formulas_stay_text_in_cells_and_headers(tmp_path, text, written):
    write_spreadsheet(pd.DataFrame({text: [text], "n": 1}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [[written, "n"], [written, "1"]]


@given(st.text("=+-@' ;\t\na1"))
def test_escaping_can_be_undone(text):
    (escaped,) = escape_formulas(pd.DataFrame({"id": [text]}))["id"]
    assert not escaped.lstrip(" ").startswith(tuple("=+-@"))
    assert unescape(escaped) == text


@given(st.lists(st.text("ab=-;,\"\n\r'é", min_size=1), min_size=1, unique=True))
def test_a_table_written_in_parts_reads_as_one_written_whole(tmp_path_factory, ids):
    whole, parts = (tmp_path_factory.mktemp("out") / "table.csv" for _ in range(2))
    table = pd.DataFrame({"id": pd.Categorical(ids), "score": 1e-9})
    write_spreadsheet(table, whole)
    assert write_in_parts([table[:1], table[1:]], ["id", "score"], parts) == len(ids)
    pd.testing.assert_frame_equal(pd.read_csv(parts), pd.read_csv(whole))
