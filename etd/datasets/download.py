"""Fetching the official datasets."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import requests
from stream_unzip import UnzipError, stream_unzip

from etd.errors import EtdError
from etd.files import sha256
from etd.progress import progress

log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 16
TIMEOUT_S = 30
MAX_UNPACKED_BYTES = 100 << 30
# A split zip starts with this mark. After it, its parts are one ordinary stream of members.
SPLIT_MARK = b"PK\x07\x08"


@dataclass(frozen=True)
class Official:
    origin: str
    parts: tuple[str, ...]
    sha256: dict[str, str]
    """Of the unpacked files, where it is known."""
    beside: tuple[str, ...] = ()
    """Files that are published beside the archive rather than in it."""


DATASETS = {
    "sgcc": Official(
        "https://github.com/henryRDlab/ElectricityTheftDetection/raw/master",
        ("data.z01", "data.z02", "data.zip"),
        {"data.csv": "99f8fd315626b1f729a9a03a97cb52ed097ab4d43e5771e21554c9e0c369b9b7"},
    ),
    "precon": Official(
        "http://web.lums.edu.pk/~eig/precon_files", ("PRECON.zip",), {}, beside=("Metadata.csv",)
    ),
}


def _part_bytes(origin: str, part: str) -> Iterator[bytes]:
    if not origin.startswith(("http://", "https://")):
        with Path(origin, part).open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")
        return
    with requests.get(f"{origin.rstrip('/')}/{part}", stream=True, timeout=TIMEOUT_S) as response:
        response.raise_for_status()
        with progress(part, "B", int(response.headers.get("Content-Length", 0)) or None) as bar:
            for chunk in response.iter_content(CHUNK_BYTES):
                bar.update(len(chunk))
                yield chunk


def _archive_bytes(origin: str, parts: tuple[str, ...]) -> Iterator[bytes]:
    chunks = (chunk for part in parts for chunk in _part_bytes(origin, part))
    yield next(chunks, b"").removeprefix(SPLIT_MARK)
    yield from chunks


def _unpack(archive: Iterator[bytes], folder: Path) -> None:
    """Write the CSV members under their bare names, so that none can land outside the folder."""
    room = MAX_UNPACKED_BYTES
    for raw_name, _, chunks in stream_unzip(archive):
        name = PureWindowsPath(raw_name.decode(errors="replace")).name
        is_wanted = name.lower().endswith(".csv") and not name.startswith(".")
        with (folder / name).open("xb") if is_wanted else tempfile.TemporaryFile() as file:
            for chunk in chunks:
                if (room := room - len(chunk)) < 0:
                    raise EtdError(
                        f"The archive unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB."
                    )
                file.write(chunk)


def _add_side_file(origin: str, target: Path) -> None:
    """The readings are usable without it, so a mirror that lacks it costs only a warning."""
    if target.exists():
        return
    try:
        target.write_bytes(b"".join(_part_bytes(origin, target.name)))
    except (requests.HTTPError, FileNotFoundError):
        log.warning("Warning: %s has no %s, so the meters lack attributes.", origin, target.name)


def _is_official(dataset: Official, folder: Path) -> bool:
    return all(
        (folder / name).is_file() and sha256(folder / name) == digest
        for name, digest in dataset.sha256.items()
    )


def fetch(dataset: Official, folder: Path, origin: str | None = None) -> list[Path]:
    """Put the dataset's files in `folder`: all of them or none, and never over a user's own."""
    if present := sorted(folder.glob("[!.]*")):
        if dataset.sha256 and _is_official(dataset, folder):
            return present
        raise EtdError(f"{folder}: already holds files. Move them away to download afresh.")
    origin = origin or dataset.origin
    names = ", ".join(dataset.parts + dataset.beside)
    by_hand = (
        f"Get {names} some other way, and give their folder with --from; "
        f"or put the unpacked CSV files in {folder}."
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=folder.parent) as scratch:
        unpacked = Path(scratch, folder.name)
        unpacked.mkdir()
        try:
            _unpack(_archive_bytes(origin, dataset.parts), unpacked)
            if not any(unpacked.iterdir()):
                raise EtdError(f"{origin}: the archive has no CSV file. {by_hand}")
            for name in dataset.beside:
                _add_side_file(origin, unpacked / name)
        except (requests.RequestException, FileNotFoundError) as error:
            raise EtdError(f"Cannot fetch from {origin} ({error}). {by_hand}") from None
        except UnzipError as error:
            cause = type(error).__name__
            raise EtdError(f"{origin}: not a whole zip archive ({cause}). {by_hand}") from None
        if not _is_official(dataset, unpacked):
            raise EtdError(f"{origin}: the SHA-256 checksum is not the official file's. {by_hand}")
        if folder.exists():
            # Hidden files, such as a .gitignore, stay, and so does a link to the folder.
            for file in unpacked.iterdir():
                shutil.move(file, folder / file.name)
        else:
            unpacked.rename(folder)
    return sorted(folder.glob("[!.]*"))
