"""Files as people save them read as the clean file does, or are refused with the cause."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from etd.errors import EtdError
from etd.read.tables import parse_dates, parse_numbers, read_table
from tests.unit.read.helpers import assert_same, stamps, table

CLEAN = table(
    "meter_id,timestamp,kwh",
    ["007"] * 4 + ["Ab"] * 4,
    stamps("2024-01-31 11:00", 4) * 2,
    [0.5, 0, "", 1234.25, 2, 3.5, 0.125, 1],
)
HEADER, *ROWS = CLEAN.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


MESSY = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "titles": lines("Usage report", "Account:,12345", "Created,2024-02-01,3", "", HEADER, *ROWS),
    "titles with semicolons": lines("Report, final", "") + CLEAN.replace(",", ";"),
    "units row": lines("meter_id,timestamp,value", ",,kWh", *ROWS),
    "empty rows": lines(HEADER, "", *ROWS[:3], ",,", "  ", *ROWS[3:], ""),
    "padded": CLEAN.replace(",", " ,  "),
    "quoted": lines(*('"' + line.replace(",", '", "') + '"' for line in [HEADER, *ROWS])),
    "null": CLEAN.replace(",\n", ",Null\n"),
    "newest first": lines(HEADER, *ROWS[::-1]),
    "overlap": lines(HEADER, *ROWS[:6], *ROWS[3:]),
    "joined exports": lines(HEADER, *ROWS[:6], HEADER, *ROWS[3:]),
    "letter case": lines(HEADER.upper(), *ROWS[:-1], ROWS[-1].lower()),
    "trailing separators": lines(HEADER, *(row + "," for row in ROWS)),
    "total": lines(HEADER, *ROWS, "Total,,1241.375"),
    "footer": lines(HEADER, *ROWS, "End of report"),
}


@pytest.mark.parametrize("mess", MESSY)
def test_mess_changes_nothing(files, mess):
    assert_same(files.read(MESSY[mess])[0], files.read(CLEAN)[0])


def test_zero_is_a_reading_and_a_gap_is_not(files):
    meters, quality = files.read(CLEAN)
    assert list(meters.ids) == ["007", "Ab"]
    np.testing.assert_array_equal(meters.kwh[0, 22:26], [0.5, 0, np.nan, 1234.25])
    assert (quality.rows, quality.used, quality.missing) == (8, 7, 1)


def frame(files):
    return pd.read_csv(files.write(CLEAN), dtype={"meter_id": str}, parse_dates=["timestamp"])


@pytest.mark.parametrize(
    "kind", ["csv.gz", "csv.bz2", "csv.xz", "csv.zst", "zip", "parquet", "xlsx"]
)
def test_containers(files, kind):
    path = files.folder / "in" / f"export.{kind}"
    files.write("not data", "in/README.txt")
    files.write("not data", "in/.hidden/export.csv")
    packers = {"csv.gz": gzip.compress, "csv.bz2": bz2.compress, "csv.xz": lzma.compress}
    packers["csv.zst"] = lambda data: pa.compress(data, "zstd", asbytes=True)
    if kind in packers:
        path.write_bytes(packers[kind](CLEAN.encode()))
    elif kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("exports/a.csv", lines(HEADER, *ROWS[:5]))
            archive.writestr("exports/b.csv", lines(HEADER, *ROWS[5:]))
    elif kind == "parquet":
        frame(files).astype({"meter_id": "category", "kwh": "float32"}).to_parquet(path)
    else:
        with pd.ExcelWriter(path) as workbook:
            pd.DataFrame({"Notes": ["Exported today"]}).to_excel(
                workbook, sheet_name="About", index=False
            )
            frame(files).to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert_same(files.read(path.parent)[0], files.read(CLEAN)[0])
    path.write_bytes(path.read_bytes()[:-30])
    assert path.name in files.refusal(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(files, encoding):
    path = files.write(CLEAN.replace("Ab", "Zoé").encode(encoding))
    assert "--encoding" in files.refusal(path)
    assert list(files.read(path, encoding=encoding)[0].ids) == ["007", "Zoé"]


AT = stamps("2024-01-31", 30)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["empty"]),
        ("Date_Time,Usage_kW\n", ["no rows"]),
        ("just some words\nand more\n", ["--time-column"]),
        (table("date,kwh", ["01/02/2024", "02/02/2024"], "1"), ["01/02/2024", "--date-order"]),
        (table("date,kwh", ["13/02/2024", "02/14/2024"], "1"), ["different orders"]),
        (table("date,kwh", ["24-01-13", "24-01-14"], "1"), ["--date-order ymd"]),
        (table("time,value", AT, "1"), ["'value'", "--unit"]),
        (table("time,a_kwh,b_kwh", AT, "1", "2"), ["'a_kwh', 'b_kwh'", "--value-column"]),
        (table("time,kwh", AT, '"1,234"'), ["1,234", "--decimal"]),
        (table("time,kwh", AT, ["1"] * 20 + ["oops"] * 10), ["line 22", "'oops' is not a number"]),
        (table("time,kwh", ["noon", "later", "never"], "1"), ["line 2", "'noon' is not a date"]),
        (table("time,kwh", AT, "0,5"), ["line 2", "has 3 cells"]),
        (table("time,kwh,note", AT, "1", ["a", '"b', *"c" * 28]), ["line 3", "quotation"]),
        (table("time,kwh", [*AT, *stamps("2090-12-31", 30)], "1"), ["2090", "30 years"]),
        ("id,2024-01-01,2024-01-02,2024-01-03\nA,1,2,3\nB,1,2,3\nC,1", ["line 4", "cut short"]),
        ("id,label,2024-01-01,2024-01-02\nA,maybe,1,2\n", ["line 2", "'maybe'"]),
        ("time,kwh\n2024-01-31,1\n", ["--interval"]),
        ("x" * (9 << 20), ["line 1", "longer than"]),
        ("," * 300_000 + "x\n", ["columns", "limit"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_refusals_name_the_file_and_the_cause(files, text, words):
    message = files.refusal(text)
    assert all(word in message for word in ["export.csv", *words]), message


def test_a_few_garbled_cells_are_gaps_with_their_lines(files):
    text = table("time,kwh", AT, ["1", "0.950350.001", *"2" * 28]).replace("\n", "\n\n", 1)
    quality = files.read(text)[1]
    assert (quality.used, quality.garbled) == (29, 1)
    assert quality.findings[0].evidence == ["export.csv, line 4: '0.950350.001' is not a number"]


def test_a_late_date_settles_day_against_month(files, monkeypatch):
    monkeypatch.setattr("etd.read.files.lines.BLOCK_BYTES", 4096)
    text = table("time,kwh", stamps("2024-02-01", 48 * 13, spelling="%d/%m/%Y %H:%M"), "1")
    assert files.read(text)[1].last == "2024-02-13 23:30:00"


def test_a_compression_bomb_stops_in_little_memory(files, monkeypatch):
    monkeypatch.setattr("etd.read.limits.RATIO_APPLIES_FROM_BYTES", 1 << 20)
    monkeypatch.setattr("etd.read.limits.MAX_UNPACKED_RATIO", 100)
    path = files.write(
        gzip.compress(CLEAN.encode() + ROWS[0].encode().join([b"\n"] * 1_000_000)), "export.csv.gz"
    )
    tracemalloc.start()
    message = files.refusal(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "unpacks to more" in message
    assert peak_bytes < 100 << 20


def test_a_users_table_is_text_by_line(files):
    path = files.write('Visits\n\nmeter;date;kWh;note\n007; 31/01/2024;1,5;"a;b"\n\n8;\n')
    rows = read_table(path)
    assert rows.to_dict("index") == {
        4: {"meter": "007", "date": "31/01/2024", "kWh": "1,5", "note": "a;b"},
        6: {"meter": "8", "date": "", "kWh": "", "note": ""},
    }
    assert parse_dates(rows.date, path).astype(str).tolist() == ["2024-01-31", "NaT"]
    np.testing.assert_array_equal(parse_numbers(rows.kWh, path), [1.5, np.nan])
    with pytest.raises(EtdError, match="line 4: 'a;b' under 'note' is not a number"):
        parse_numbers(rows.note, path)


def test_a_typed_number_is_read_with_the_whole_tables_decimal_mark(files):
    path = files.write("meter;score;kWh\n007;0,85;1.800\n")
    assert parse_numbers(read_table(path).kWh, path).tolist() == [1800]
    path = files.write("meter;kWh\n007;1.800\n")
    with pytest.raises(EtdError, match="--decimal"):
        parse_numbers(read_table(path).kWh, path)
