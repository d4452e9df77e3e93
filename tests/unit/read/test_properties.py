"""Fuzzing of the parsing: the right value or a clear refusal, and never a crash."""

import contextlib
import os
from datetime import UTC, datetime
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from etd.errors import EtdError
from etd.read.arrays import text_array
from etd.read.cells.numbers import GARBLED, AmbiguousNumberError, parse_numbers
from etd.read.cells.stamps import NO_TIME, parse_stamps
from etd.read.files.loggers import scan_first_columns
from etd.read.tables import read_table
from tests.unit.read.helpers import assert_same, noise, stamps, table

fuzz = settings(
    max_examples=int(os.environ.get("ETD_FUZZ_EXAMPLES", 25)),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
SPELLINGS = {
    "%Y-%m-%d %H:%M:%S": "ymd",
    "%Y/%m/%dT%H:%M:%S.0000000": "ymd",
    "%d/%m/%Y %H:%M:%S": "dmy",
    "%m/%d/%Y %I:%M:%S %p": "mdy",
    " %d.%m.%Y, %H:%M:%S ": "dmy",
    "%a %d %B %Y %I:%M:%S%p": "mdy",
    "%b %d, %Y %H:%M:%S": "dmy",
    "%Y%m%d%H%M%S": "dmy",
}
AT = stamps("2024-01-30 22:00", 6, "h")
SAMPLES = [
    table("meter_id,timestamp,kwh,label", [*"AAABBB"], AT, noise(6), "1"),
    table('"Date_Time","Usage_kW","AC_kW"', stamps("2024-01-31", 70, "s"), noise(70), "0.1250"),
    table(
        "nmi,serial,channel,date,time,register,unit",
        "A",
        "X",
        "E1",
        "31/01/2024",
        ["0:00", "1:00", "2:00"],
        [5, 6, 8],
        "kWh",
    ),
    "NMI;DATE;00:00 - 00:30;00:30 - 01:00\n1;31/Jan/2024;0,5;0,25\n1;01/Feb/2024;1,5;2\n",
    "CONS_NO,FLAG,zone,2014/1/1,2014/1/10,2014/1/2\nA,1,n,1.5,,0\nB,0,s,2,3,4\n",
    "index,2_anterior,1_anterior,fecha_inspeccion,target\n1,10,20,2018-03-15,1\n",
    "id,from,to,kwh\nA,2024-01-01,2024-01-25,250\nA,2024-01-26,2024-03-04,390\n",
    "id,date,months,t1_kwh,t2_kwh,old_index,new_index,read_type,serial\n"
    "A,2024-03-01,2,5,1,10,16,E,X\nA,2024-05-01,2,7,1,16,24,A,Y\n",
    "id,bill_date,kwh\nA,2024-01-31,300\nA,2024-03-05,340\nA,2024-04-01,270\n",
    "100,NEM12,202402010000,A,B\n200,1,E1,1,E1,N1,9,KWH,60,\n"
    f"300,20240131,{'1,' * 24}V,,,,\n400,1,24,A,,\n900\n",
]
PIECES = [
    *',;\t"\n\r:-./ 019eTZ+\0²٣é\x1f',
    "",
    "\r\n",
    "Null",
    "inf",
    "1e999",
    "Total",
    "24:00",
    "+01:00",
    "9999",
    "kW",
]
OPTIONS = [
    {},
    {"interval": "1d"},
    {"interval": "1month"},
    {"timezone": "Europe/London"},
    {"stamps": "end"},
    {"readings": "register"},
    {"repeats": "mean"},
]


def damaged(text, edits):
    for place, cut, piece in edits:
        at = place % (len(text) + 1)
        text = text[:at] + piece + text[at + cut :]
    return text


EDITS = st.lists(
    st.tuples(st.integers(0, 5000), st.sampled_from([0, 1, 2, 11, 400]), st.sampled_from(PIECES)),
    max_size=4,
)


@fuzz
@given(
    st.lists(st.integers(40_000_000, 4_000_000_000), min_size=1), st.sampled_from(list(SPELLINGS))
)
def test_stamps_survive_any_spelling(seconds, spelling):
    texts = [datetime.fromtimestamp(second, UTC).strftime(spelling) for second in seconds]
    assert parse_stamps(text_array(texts), SPELLINGS[spelling]).tolist() == seconds


@fuzz
@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1),
    st.sampled_from([",.", ".,", " ,"]),
)
def test_numbers_survive_any_marks(numbers, marks):
    texts = [f"{number:,}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert parse_numbers(text_array(texts)).tolist() == [float(number) for number in numbers]


@fuzz
@given(st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_a_bad_cell_does_not_disturb_its_neighbour(text):
    assert parse_stamps(text_array(["1970-01-02", text]), "dmy")[0] == 86_400
    with contextlib.suppress(AmbiguousNumberError):
        assert parse_numbers(text_array(["0.5", text]), ".")[0] == 0.5


def test_mixed_marks_are_read_only_where_plain():
    texts = text_array(["0,5", "1,25", "2,5", "0.75", "1.234"])
    assert parse_numbers(texts).tolist() == [0.5, 1.25, 2.5, 0.75, GARBLED]


@pytest.mark.parametrize("text", ["2023-02-29", "2024-01-31 25:00", "31/01/2024 13:00 PM", "1:2"])
def test_impossible_stamps_are_unreadable(text):
    assert parse_stamps(text_array([text]), "dmy")[0] == NO_TIME


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@fuzz
@given(edits=EDITS, options=st.sampled_from(OPTIONS))
def test_a_damaged_file_is_read_or_refused_by_name(files, sample, edits, options):
    path = files.write(damaged(sample, edits))
    with contextlib.suppress(EtdError):
        read_table(path)
    try:
        meters = files.read(path, **options)[0]
    except EtdError as error:
        assert "export.csv" in str(error)
    else:
        assert not np.isinf(meters.kwh).any()
        assert list(meters.ids) == sorted(set(meters.ids))


@fuzz
@given(edits=EDITS, quote=st.sampled_from(["", '"']), overlap=st.integers(0, 200))
def test_the_logger_shortcuts_change_nothing(files, edits, quote, overlap):
    at = stamps("2024-01-31 00:28:40", 200, "s", f"{quote}%F %T{quote}")
    rows = table("", at, noise(200) / 7, "0.125", "0.5")[1:]
    assert scan_first_columns(bytearray(rows.encode()), 4) is not None
    text = "time,Usage_kW,a_kW,b_kW\n" + damaged(rows, edits)
    again = "time,Usage_kW,a_kW,b_kW\n" + "".join(rows.splitlines(True)[overlap:] or rows)
    paths = [files.write(text, "a/home.csv"), *[files.write(again, "b/home.csv")] * (not edits)]

    def read():
        with contextlib.suppress(EtdError):
            return files.read(*paths)

    quick = read()
    with (
        patch("etd.read.files.text_table.scan_first_columns", return_value=None),
        patch("etd.read.layouts.grid.fold_minutes", lambda readings, *_: readings),
    ):
        plain = read()
    assert (quick is None) == (plain is None)
    if quick:
        np.testing.assert_allclose(quick[0].kwh, plain[0].kwh, rtol=0.02 if edits else 1e-6)
        assert (quick[1].used, quick[1].garbled) == (plain[1].used, plain[1].garbled)


@fuzz
@given(st.integers(0, 2**32), st.sampled_from(["5min", "30min", "h", "D"]), st.floats(0, 0.4))
def test_shuffled_readings_with_gaps_read_back_exactly(files, seed, every, gap_share):
    rng, at = np.random.default_rng(seed), stamps("2024-01-01", 80, every)
    kwh = np.where(rng.random(80) < gap_share, np.nan, noise(80, seed))
    rows = rng.permutation(np.flatnonzero(~np.isnan(kwh)))
    long = files.read(table("id,time,kwh", "A", np.array(at)[rows], kwh[rows]))[0]
    wide = files.read(f"id,{','.join(at)}\nA,{','.join(map(str, kwh))}\n")[0]
    assert_same(long, wide)
    assert np.nansum(long.kwh) == pytest.approx(np.nansum(kwh), rel=1e-5)
