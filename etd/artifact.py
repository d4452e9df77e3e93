"""The model file: a zip of data-only files and a manifest. Opening one runs no code from it."""

import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from etd.errors import EtdError, refuse_newer
from etd.files import atomic_path

FORMAT = "etd-model"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 8 << 30
# Beyond a small allowance, a file that claims to have shrunk this much is refused unopened.
MAX_COMPRESSION = 50
ALWAYS_UNPACKED_BYTES = 128 << 20


def write_artifact(
    path: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes], libraries: Iterable[str]
) -> None:
    """Store a model. `manifest` gives at least its `model` name, `parameters` and `data`."""
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "libraries": {name: version(name) for name in sorted({"etd", "numpy", *libraries})},
        **manifest,
    }
    contents = {MANIFEST: json.dumps(header, indent=2).encode(), **files}
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in contents.items():
            # A bare ZipInfo has a fixed date, so equal models give equal bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def _unpack(path: Path) -> dict[str, bytes]:
    limit = min(ALWAYS_UNPACKED_BYTES + MAX_COMPRESSION * path.stat().st_size, MAX_UNPACKED_BYTES)
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        if sum(entry.file_size for entry in entries) > limit:
            raise EtdError(
                f"{path}: unpacks to more than {limit >> 20:,} MiB, which no model of its size "
                "does. Train it again."
            )
        # Asking for the stated size keeps an entry that understates it from filling the memory.
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def read_artifact(path: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The manifest and the other files. Truncated, foreign and newer files are refused."""
    try:
        files = _unpack(path)
        manifest = json.loads(files.pop(MANIFEST))
        if manifest["format"] == FORMAT:
            refuse_newer(path, manifest["format_version"], FORMAT_VERSION)
            return manifest, files
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        pass
    raise EtdError(f"{path}: not an etd model, or a damaged one. Train it again.")
