"""Gives DVC the files that a user supplied, in such a way that no checkout can lose one.

DVC deletes any file that it does not know from a folder that it tracks. Each raw file therefore
has a pointer (a .dvc file) of its own. A store of outcomes must never go back in time, so DVC
tracks only a copy of it. DVC cannot track a file in a linked folder, and must not write there,
so it tracks a stand-in for each such file.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from etd.errors import EtdError
from etd.files import atomic_path, write_json
from etd.pipeline.hashes import STATE, file_hash
from etd.pipeline.records import hashes_of, read_record
from etd.pipeline.sources import raw_files
from etd.pipeline.workspace import OUTCOMES, RAW, UPGRADE_ADVICE, write_yaml
from etd.read.files.folders import visible_files

DATA = Path("data")
POINTERS = DATA / "pointers"
OUTCOME_COPIES = DATA / "outcome_copies"
STAND_INS = DATA / "linked_raw"
"""Each is a link to a linked raw file, until a checkout puts the stored file in its place."""
KEPT, RESCUED = STATE / "kept", DATA / "rescued"
SEEN = STATE / "versioned.json"
"""The files and hashes of the last run. Any other file that is missing has not been pulled yet."""


def _run_module(*arguments: object) -> None:
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise EtdError(f"DVC could not store the files: {done.stderr.strip()}")


def dvc_commit(*stages: str) -> None:
    _run_module("dvc", "commit", "--force", "--no-relink", *stages)


def is_linked(path: Path) -> bool:
    return path.resolve() != Path.cwd() / path


def _pointer(path: Path) -> Path:
    return POINTERS / f"{path.relative_to(DATA)}.dvc"


def _pointed_files() -> set[Path]:
    return {DATA / path.relative_to(POINTERS).with_suffix("") for path in POINTERS.rglob("*.dvc")}


def _is_stored(path: Path) -> bool:
    """etd writes a file's SHA-256 into its pointer, and DVC adds the MD5 once it has the file."""
    if not _pointer(path).exists():
        return False
    pointer = YAML(typ="safe").load(_pointer(path))
    return "md5" in pointer["outs"][0] and pointer.get("meta") == {"sha256": file_hash(path)}


def _seen() -> dict[str, str]:
    return read_record(SEEN).get("files", {})


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(target.resolve(), link.parent))


def receive_pulled_files() -> None:
    """Stop a clone from running on a part of the data, and put linked raw files in their places."""
    if Path(f"{RAW}.dvc").exists():
        raise EtdError(UPGRADE_ADVICE)
    for path in sorted(_pointed_files() - set(map(Path, _seen()))):
        if not path.exists():
            raise EtdError(
                f"{path} is missing. Run `dvc pull` to fetch it, "
                f"or delete {_pointer(path)} to go on without it."
            )
        if path.is_relative_to(STAND_INS):
            raw = RAW / path.relative_to(STAND_INS)
            if not (raw.exists() or is_linked(raw.parent)):
                _link(raw, path)
    for raw in raw_files():
        if not raw.exists() and raw.resolve().is_relative_to(STAND_INS.resolve()):
            raw.unlink()  # A checkout has removed the stand-in that etd linked this to.


def _copy(source: Path, target: Path) -> None:
    with atomic_path(target) as scratch:
        shutil.copyfile(source, scratch)


def merge_outcomes(inspections: Iterable[str]) -> None:
    """Give each store any visits that only DVC's copy has, and then renew the copy."""
    for name in inspections:
        store, copy = OUTCOMES / f"{name}.json", OUTCOME_COPIES / f"{name}.json"
        if file_hash(store) == file_hash(copy):
            continue
        if not store.exists():
            _copy(copy, store)
        elif copy.exists():
            from etd.field.outcomes import merge_stores  # Most runs need not load pandas.

            merge_stores(store, copy)
        _copy(store, copy)


def borrow_unversioned_files(workspace: Path) -> None:
    """`dvc exp run --temp` works in a copy, which lacks the files whose pointers git lacks."""
    receive_pulled_files()
    for folder in filter(Path.exists, [workspace / RAW, workspace / OUTCOMES]):
        for source in visible_files(folder):
            if source.exists() and not (path := source.relative_to(workspace)).exists():
                _link(path, source)


def _tracked_path(raw: Path) -> Path:
    if not is_linked(raw):
        return raw
    stand_in = STAND_INS / raw.relative_to(RAW)
    if stand_in.resolve() != raw.resolve():
        _link(stand_in, raw)
    return stand_in


def _rescue_replaced_edits(files: list[Path]) -> None:
    """Keep a hard link to each raw file. It holds any edit that a forced checkout replaces."""
    seen = _seen()
    for kept in filter(Path.is_file, list(KEPT.rglob("*"))):
        path = DATA / kept.relative_to(KEPT)
        if path in files and kept.samefile(path):
            continue
        if (digest := file_hash(kept)) in (seen.get(str(path)), file_hash(path)):
            kept.unlink()
        else:
            rescued = RESCUED / str(digest)[:8] / path.name
            rescued.parent.mkdir(parents=True, exist_ok=True)
            kept.replace(rescued)
            print(f"{path} was edited, then replaced. The edit is in {rescued}.", file=sys.stderr)
    for path in files:
        kept = KEPT / path.relative_to(DATA)
        if path.is_relative_to(RAW) and not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # Not every file system has hard links.
                kept.hardlink_to(path)


def version_supplied_files() -> None:
    """Put new and changed files in DVC's cache, and delete the pointers of removed ones."""
    for folder in (RAW, OUTCOMES):
        folder.mkdir(parents=True, exist_ok=True)
    files = [*map(_tracked_path, raw_files()), *OUTCOME_COPIES.glob("*.json")]
    _rescue_replaced_edits(files)
    for path in _pointed_files() - set(files):
        _pointer(path).unlink()
        if path.is_relative_to(STAND_INS):
            path.unlink(missing_ok=True)
    changed = [path for path in files if not _is_stored(path)]
    for path in changed:
        output = {"path": os.path.relpath(path, _pointer(path).parent), "hash": "md5"}
        write_yaml(_pointer(path), {"outs": [output], "meta": {"sha256": file_hash(path)}})
    if changed:
        _run_module("etd.pipeline.store_files", *map(_pointer, changed))
    write_json(SEEN, {"files": hashes_of(files)})


def check_params() -> None:
    """The first stage of etd 0.1.0 calls this, and so learns how to upgrade."""
    sys.exit(f"Error: {UPGRADE_ADVICE}")
