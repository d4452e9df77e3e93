"""From the paths that a user gives to the files inside them, unpacked as they are read."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from etd.errors import EtdError
from etd.read.files.folders import is_skipped, visible_files

PARQUET_SUFFIXES = {".parquet", ".pq"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".nem12"}
UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_KNOWN_SUFFIXES = {".zip", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES, *TEXT_SUFFIXES, *UNPACKERS}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip."""

    path: Path
    member: str = ""

    def __str__(self) -> str:
        return str(self.path / self.member.lstrip("/"))

    @property
    def name(self) -> str:
        return PurePath(self.member or self.path).name

    @property
    def unpacked_name(self) -> PurePath:
        name = PurePath(self.name)
        return PurePath(name.stem) if name.suffix.lower() in UNPACKERS else name

    @property
    def is_packed(self) -> bool:
        return bool(self.member) or self.unpacked_name.name != self.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Damage found while they are read is reported by name."""
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(self.path.open("rb"))
            try:
                if self.member:
                    stream = stack.enter_context(zipfile.ZipFile(stream)).open(self.member)
                if unpack := UNPACKERS.get(PurePath(self.name).suffix.lower()):
                    stream = stack.enter_context(unpack(stream))
                yield stream
            except (*_DAMAGE, RuntimeError) as error:
                raise EtdError(f"{self}: truncated, damaged or locked ({error}).") from None


def _is_data(relative: PurePath) -> bool:
    return relative.suffix.lower() in _KNOWN_SUFFIXES and not is_skipped(relative)


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in visible_files(path) if _is_data(file.relative_to(path))]


def _members(path: Path) -> list[Source]:
    if path.suffix.lower() != ".zip":
        return [Source(path)]
    with Source(path).open() as stream, zipfile.ZipFile(stream) as archive:
        names = sorted(archive.namelist())
    return [Source(path, name) for name in names if _is_data(PurePath(name))]


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Each file once, in an order that does not depend on the order given."""
    found: dict[tuple[Path, str], Source] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise EtdError(f"{path}: no such file or folder.")
        sources = [source for file in _data_files(path) for source in _members(file)]
        if not sources:
            raise EtdError(f"{path}: holds no CSV, TSV, parquet or Excel file.")
        found |= {(source.path.resolve(), source.member): source for source in sources}
    return [found[key] for key in sorted(found)]


def refuse_to_overwrite(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is one of the inputs, or that reading one of their folders takes in."""
    files = (file.resolve() for path in inputs if path for file in _data_files(Path(path)))
    if out.resolve() in files:
        raise EtdError(f"{out}: is also an input. Write the output somewhere else.")
