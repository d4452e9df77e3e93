"""Delimited text: DuckDB sniffs the dialect, and Arrow parses blocks of whole lines."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

from etd.read.arrays import clean, text_array, to_arrow
from etd.read.header import MAX_TITLE_ROWS, find_header
from etd.read.limits import MAX_LINE_BYTES, unpacked_limit
from etd.read.sources import Source
from etd.read.table import SAMPLE_ROWS, Block, Result, Table
from etd.read.workers import map_ahead

BLOCK_BYTES = 4 << 20
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Lines:
    """Whole lines of UTF-8."""

    data: bytes
    first: int


def count_byte(data: bytes, byte: bytes) -> int:
    # Several times as fast as bytes.count.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


def _count_lines(data: bytes) -> int:
    return count_byte(data, b"\n") or count_byte(data, b"\r")


def _end_of_last_row(data: bytes) -> int:
    """Just after the last line end that is outside quotes."""
    newline = b"\n" if b"\n" in data else b"\r"
    end = last = data.rfind(newline) + 1
    quotes = count_byte(data, b'"') - data.count(b'"', last)
    for _ in range(100):
        if quotes % 2 == 0:
            return end or last
        previous = data.rfind(newline, 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', previous, end), previous
    return last


def sniff_delimiter(lines: list[str]) -> str:
    if hint := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0], re.IGNORECASE):
        return hint[1]
    filled = [line.rstrip("\r\n") for line in lines if line.strip()]
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(filled) + "\n", encoding="utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, max_line_size = ?, {})"
        # The strict reading tells delimiters apart best, but fails on a ragged row.
        for tolerance in ("ignore_errors = false", "ignore_errors = true"):
            try:
                arguments = [str(sample), 2 * MAX_LINE_BYTES]
                found = database.execute(query.format(tolerance), arguments).fetchall()[0][0]
            except duckdb.Error:
                continue
            if found in filled[len(filled) // 2]:
                return found
    return ","


class TextTable(Table):
    def __init__(self, source: Source, encoding: str, content: bytes | None = None) -> None:
        """`content` is comma-separated UTF-8 that stands in for the file's bytes."""
        self.source, self._encoding, self._content = source, encoding, content
        lines = self._first_lines()
        if not any(line.strip(" ,;\t\r\n") for line in lines):
            raise self.error("the file is empty.")
        self.check_width(max(max(map(line.count, ",;\t|")) for line in lines))
        if content is None:
            self.delimiter = sniff_delimiter(lines[: 2 * MAX_TITLE_ROWS])
        rows, line_after = [], [0]
        for line, row in self.split(lines):
            rows.append(row)
            line_after.append(line)
        self.first_rows = [row for row in rows if any(row)][:2]
        header = find_header(rows)
        self.names, self.title = header.names, header.title
        self._skipped_bytes = len("".join(lines[: line_after[header.first_data_row]]).encode())
        self._skipped_lines = line_after[header.first_data_row]
        width = len(self.names)
        body = (row for row in rows[header.first_data_row :] if any(row))
        self.sample = [row[:width] + [""] * (width - len(row)) for row in body]

    def split(self, lines: Iterator[str] | list[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's last line number and clean cells."""
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for row in reader:
                yield reader.line_num, [clean(cell) for cell in row]
        except csv.Error as error:
            raise self.error(f"not a table ({error}).", reader.line_num) from None

    def _first_lines(self) -> list[str]:
        head = next(self._blocks(), Lines(b"", 1))
        # Few rows of a wide table tell as much as many of a narrow one.
        found = [line[0] for line in islice(_LINE.finditer(head.data), SAMPLE_ROWS)]
        ends = np.cumsum([len(line) for line in found])
        kept = found[: max(20, int(np.searchsorted(ends, 1 << 18)))]
        if b"\0" in head.data[:4]:
            raise self._not_text(1)
        return [self._decode(Lines(line, number)) for number, line in enumerate(kept, 1)]

    def _not_text(self, line: int | None) -> Exception:
        advice = "Save it as CSV UTF-8, or name its encoding, such as --encoding cp1252 or utf-16."
        return self.error(f"not {self._encoding} text. {advice}", line)

    def _decode(self, lines: Lines) -> str:
        try:
            return lines.data.decode()
        except UnicodeDecodeError as error:
            raise self._not_text(lines.first + _count_lines(lines.data[: error.start])) from None

    def _chunks(self) -> Iterator[bytes]:
        if self._content is not None:
            stream = io.BytesIO(self._content)
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            return
        with self.source.open() as file:
            chunks = iter(lambda: file.read(BLOCK_BYTES), b"")
            if self._encoding != "utf-8":
                chunks = map(str.encode, codecs.iterdecode(chunks, self._encoding))
            allowed = unpacked_limit(self.source.path.stat().st_size)
            try:
                for chunk in chunks:
                    if (allowed := allowed - len(chunk)) < 0:
                        raise self.error("unpacks to more than the limit. Unpack it first.")
                    yield chunk
            except UnicodeError:
                raise self._not_text(None) from None

    def _blocks(self) -> Iterator[Lines]:
        rest, line = b"", 1
        for number, chunk in enumerate(self._chunks()):
            data = rest + (chunk if number else chunk.removeprefix(codecs.BOM_UTF8))
            if len(data) > MAX_LINE_BYTES and not re.search(
                b"[\r\n]", memoryview(data)[:MAX_LINE_BYTES]
            ):
                raise self.error(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB.", line)
            end = _end_of_last_row(data) if len(chunk) >= BLOCK_BYTES // 2 else 0
            whole, rest = data[:end], data[end:]
            if whole:
                yield Lines(whole, line)
                line += _count_lines(whole)
        if rest:
            yield Lines(rest, line)

    def text_lines(self) -> Iterator[str]:
        for block in self._blocks():
            yield from io.StringIO(self._decode(block), newline="")

    def data_blocks(self) -> Iterator[Lines]:
        """The lines below the header."""
        for block in self._blocks():
            if block.first == 1:
                block = Lines(block.data[self._skipped_bytes :], self._skipped_lines + 1)
            if block.data:
                yield block

    def map_blocks(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[Result]:
        return map_ahead(lambda lines: work(self.parse(lines, columns)), self.data_blocks())

    def parse(self, lines: Lines, columns: Sequence[int]) -> Block:
        if not lines.data.isascii():
            self._decode(lines)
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
        self._check_quotes(lines, len(numbers))
        arrays = {
            int(name): pa.concat_arrays(table[name].chunks or [text_array([])]) for name in wanted
        }
        if not misfits:
            return Block(arrays, numbers)
        block = Block(arrays, np.delete(numbers, np.array(list(misfits)) - lines.first))
        is_cut_short = not lines.data.endswith((b"\n", b"\r"))
        return self._mend(block, misfits, numbers[-1] if is_cut_short else None)

    def _check_quotes(self, lines: Lines, rows: int) -> None:
        """An open quote would swallow the rows below it."""
        if count_byte(lines.data, b'"') % 2 and rows < _count_lines(lines.data):
            quotes = np.cumsum([line.count(b'"') for line in lines.data.splitlines()])
            closed = np.flatnonzero(np.append(0, quotes) % 2 == 0)
            opened = closed[np.diff(closed, append=len(quotes) + 1) > 1][0]
            raise self.error("a quotation mark is never closed.", lines.first + int(opened))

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
