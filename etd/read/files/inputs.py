"""From the paths that a user gives to the files inside them, unpacked as they are read."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from etd.errors import EtdError
from etd.read.files.folders import is_skipped, walk

PARQUET_SUFFIXES = {".parquet", ".pq"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".nem12", ".nem13"}
UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_TABLE_SUFFIXES = PARQUET_SUFFIXES | WORKBOOK_SUFFIXES | TEXT_SUFFIXES
_HEAD_BYTES = 1 << 14
_NEM = re.compile(rb"(\xef\xbb\xbf)?\s*(100,NEM1[23],|200,\w{10},)", re.IGNORECASE)
_GREEN_BUTTON = re.compile(rb"(\xef\xbb\xbf)?\s*<.*naesb\.org/espi", re.DOTALL)
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@dataclass(frozen=True)
class InputFile:
    """A file, or an entry in a zip."""

    path: Path
    entry: str = ""

    def __str__(self) -> str:
        return str(self.path / self.entry.lstrip("/"))

    @property
    def name(self) -> str:
        return PurePath(self.entry or self.path).name

    @property
    def unpacked_name(self) -> PurePath:
        name = PurePath(self.name)
        return PurePath(name.stem) if name.suffix.lower() in UNPACKERS else name

    @property
    def is_packed(self) -> bool:
        return bool(self.entry) or self.unpacked_name.name != self.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Damage found while they are read is reported by name."""
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            try:
                if self.entry:
                    stream = stack.enter_context(zipfile.ZipFile(stream)).open(self.entry)
                if unpack := UNPACKERS.get(PurePath(self.name).suffix.lower()):
                    stream = stack.enter_context(unpack(stream))
                yield stream
            except (*_DAMAGE, RuntimeError) as error:
                raise EtdError(f"{self}: truncated, damaged or locked ({error}).") from None

    def head(self) -> bytes:
        """The first bytes, by which a file without a telling suffix is known."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @property
    def is_green_button(self) -> bool:
        is_table = self.unpacked_name.suffix.lower() in _TABLE_SUFFIXES
        return not is_table and _GREEN_BUTTON.match(self.head()) is not None

    @property
    def is_data(self) -> bool:
        if self.unpacked_name.suffix.lower() in _TABLE_SUFFIXES:
            return True
        # A bare name in a packed file, such as readings.gz, is taken for delimited text.
        is_packed_text = self.unpacked_name.name != self.name and not self.unpacked_name.suffix
        return is_packed_text or self.is_green_button or _NEM.match(self.head()) is not None


@dataclass
class FoundFiles:
    """Each file once, in an order that does not depend on the order of the paths given."""

    data: list[InputFile] = field(default_factory=list)
    unknown: list[InputFile] = field(default_factory=list)
    """Files in a folder or a zip that are of no kind that etd reads."""
    notes: list[InputFile] = field(default_factory=list)
    """Hidden files and READMEs."""


def _zip_entries(path: Path) -> list[InputFile]:
    with InputFile(path).open() as stream, zipfile.ZipFile(stream) as archive:
        return [InputFile(path, info.filename) for info in archive.infolist() if not info.is_dir()]


def _search(path: Path) -> FoundFiles:
    found = FoundFiles()
    visible, notes = walk(path) if path.is_dir() else ([path], [])
    found.notes += map(InputFile, notes)
    for file_path in visible:
        is_zip = file_path.suffix.lower() == ".zip"
        for file in _zip_entries(file_path) if is_zip else [InputFile(file_path)]:
            if is_zip and is_skipped(PurePath(file.entry)):
                found.notes.append(file)
            elif file == InputFile(path) or file.is_data:
                found.data.append(file)
            else:
                found.unknown.append(file)
    if not found.data:
        others = "".join(f" {file.name} is none of these." for file in found.unknown[:3])
        raise EtdError(
            f"{path}: holds no CSV, TSV, parquet, Excel, NEM or Green Button file.{others}"
        )
    return found


def _each_once(files: Iterable[InputFile]) -> list[InputFile]:
    by_place = {(file.path.resolve(), file.entry): file for file in files}
    return [by_place[place] for place in sorted(by_place)]


def find_files(paths: Sequence[Path]) -> FoundFiles:
    """The files at some paths, in folders at any depth and in zips."""
    if absent := [path for path in paths if not Path(path).exists()]:
        raise EtdError(f"{absent[0]}: no such file or folder.")
    searches = [_search(Path(path)) for path in paths]
    return FoundFiles(
        data=_each_once(file for found in searches for file in found.data),
        unknown=_each_once(file for found in searches for file in found.unknown),
        notes=_each_once(file for found in searches for file in found.notes),
    )
