"""Delimited text: DuckDB sniffs the dialect, and Arrow parses blocks of whole lines."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

from etd.read.arrays import clean_row, text_array, to_arrow
from etd.read.files.header import MAX_TITLE_ROWS, find_header
from etd.read.files.inputs import InputFile
from etd.read.files.lines import Lines, LinesError, not_text, read_lines
from etd.read.files.loggers import scan_first_columns
from etd.read.files.table import SAMPLE_ROWS, Block, CellTable, Result
from etd.read.limits import unpacked_limit
from etd.workers import map_ahead

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SNIFF = """
    SELECT Delimiter FROM sniff_csv(
        $1, buffer_size = $2, max_line_size = $2,
        all_varchar = true, null_padding = true, ignore_errors = true
    )
"""
_SAMPLE_BYTES = 1 << 17


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


def sniff_delimiter(lines: list[str]) -> str:
    if hint := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0], re.IGNORECASE):
        return hint[1]
    filled = [line.rstrip("\r\n") for line in lines if line.strip()]
    with tempfile.TemporaryDirectory() as folder, _database().cursor() as database:
        sample = Path(folder, "sample.csv")
        size = sample.write_bytes("\n".join([*filled, ""]).encode())
        try:
            ((found,),) = database.execute(_SNIFF, [str(sample), size + 1000]).fetchall()
        except duckdb.Error:
            # The rows are then parsed as comma-separated, which names the line at fault.
            return ","
    # The sniffer breaks a tie for the comma, though here it is the decimal mark.
    return ";" if found == "," and all(";" in line for line in filled) else found


class TextTable(CellTable):
    def __init__(self, file: InputFile, encoding: str, content: bytes | None = None) -> None:
        """`content` is comma-separated UTF-8 that stands in for the file's bytes."""
        self.file, self._encoding, self._content = file, encoding, content
        lines = self._first_lines()
        if not any(line.strip() for line in lines):
            raise self.error("the file is empty.")
        self.check_width(max(max(map(line.count, ",;\t|")) for line in lines))
        if content is None:
            self.delimiter = sniff_delimiter(lines[: 2 * MAX_TITLE_ROWS])
        rows, line_after = [], [0]
        for line, row in self.split(lines):
            rows.append(row)
            line_after.append(line)
        self.first_rows = [row for row in rows if any(row)][:MAX_TITLE_ROWS]
        if not self.first_rows:
            raise self.error("the file is empty.")
        header = find_header(rows)
        self.names, self.title = header.names, header.title
        self._skipped_bytes = len("".join(lines[: line_after[header.first_data_row]]).encode())
        self._skipped_lines = line_after[header.first_data_row]
        width = len(self.names)
        body = (row for row in rows[header.first_data_row :] if any(row))
        self.sample = [row[:width] + [""] * (width - len(row)) for row in body]

    def split(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's last line number and clean cells."""
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for row in reader:
                yield reader.line_num, clean_row(row)
        except csv.Error as error:
            raise self.error(f"not a table ({error}).", reader.line_num) from None

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except LinesError as error:
            raise self.error(error, error.line) from None

    def _blocks(self) -> Iterator[Lines]:
        if self._content is not None:
            yield from read_lines(io.BytesIO(self._content), "utf-8", len(self._content))
            return
        with self.file.open() as stream:
            size = self.file.path.stat().st_size
            is_plain = not self.file.is_packed and self._encoding == "utf-8"
            yield from read_lines(
                stream, self._encoding, size if is_plain else unpacked_limit(size)
            )

    def _first_lines(self) -> list[str]:
        with self._naming_errors():
            head = next(self._blocks(), Lines(bytearray(), 1)).data
            if b"\0" in head[:4]:
                raise not_text(1)
            found = [bytearray(line[0]) for line in islice(_LINE.finditer(head), SAMPLE_ROWS)]
            # Few rows of a wide table tell as much as many of a narrow one.
            enough = np.searchsorted(np.cumsum([len(line) for line in found]), _SAMPLE_BYTES)
            return [
                Lines(line, n).decode() for n, line in enumerate(found[: max(20, int(enough))], 1)
            ]

    def text_lines(self) -> Iterator[str]:
        with self._naming_errors():
            for block in self._blocks():
                yield from io.StringIO(block.decode(), newline="")

    def _data_blocks(self) -> Iterator[Lines]:
        for block in self._blocks():
            if block.first == 1:
                block = Lines(block.data[self._skipped_bytes :], self._skipped_lines + 1)
            if block.data:
                yield block

    def map_blocks(
        self, columns: Sequence[int], work: Callable[[Block], Result], is_logger: bool = False
    ) -> Iterator[Result]:
        def parse(lines: Lines) -> Block:
            if is_logger and (scanned := scan_first_columns(lines.data, len(self.names))):
                return Block(dict(enumerate(scanned)), lines.first + np.arange(len(scanned[0])))
            return self._parse(lines, columns)

        with self._naming_errors():
            yield from map_ahead(lambda lines: work(parse(lines)), self._data_blocks())

    def _parse(self, lines: Lines, columns: Sequence[int]) -> Block:
        if not lines.data.isascii():
            lines.decode()
        misfits: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            misfits[lines.first + row.number - 1] = row.text
            return "skip"

        names = [str(column) for column in range(len(self.names))]
        wanted = {names[column]: pa.string() for column in columns}
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines.data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(lines.data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=wanted,
                include_columns=list(wanted),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        numbers = lines.first + np.arange(len(table) + len(misfits))
        lines.check_quotes(len(numbers))
        arrays = {
            int(name): pa.concat_arrays(table[name].chunks or [text_array([])]) for name in wanted
        }
        if not misfits:
            return Block(arrays, numbers)
        block = Block(arrays, np.delete(numbers, np.array(list(misfits)) - lines.first))
        is_cut_short = not lines.data.endswith((b"\n", b"\r"))
        return self._mend(block, misfits, numbers[-1] if is_cut_short else None)

    def _mend(self, block: Block, misfits: dict[int, str], cut_line: int | None) -> Block:
        """Put back rows that only lack unused cells, or only have spare empty ones."""
        mended, needed = {}, max(block.columns) + 1
        for line, text in misfits.items():
            cells = [cell for _, row in self.split(io.StringIO(text, newline="")) for cell in row]
            is_cut = line == cut_line and len(cells) == needed < len(self.names)
            if len(cells) >= needed and not any(cells[len(self.names) :]) and not is_cut:
                mended[line] = cells
            elif any(cells):
                block.ragged.append((line, cells))
        lines = np.append(block.lines, np.array(list(mended), int))
        order = np.argsort(lines, kind="stable")
        for column, array in block.columns.items():
            extra = text_array([cells[column] for cells in mended.values()])
            block.columns[column] = pa.concat_arrays([array, extra]).take(to_arrow(order))
        block.lines = lines[order]
        return block
