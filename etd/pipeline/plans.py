"""Hands a plan to the user, as files that no tool will restore or delete.

Crews type into a plan's visit list, so that list must not be an output of Snakemake or DVC. The
output is a zip of the plan, and inspections/<name>/ gets a copy of its files.
"""

import json
import sys
import zipfile
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from etd.files import atomic_path, write_json
from etd.pipeline.hashes import file_hash
from etd.pipeline.records import delete_recorded_outputs, read_record

RECORD = ".plan_files.json"


def pack_plan(folder: Path, archive: Path) -> None:
    with atomic_path(archive) as scratch, zipfile.ZipFile(scratch, "w") as packed:
        for path in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
            # A bare ZipInfo has a fixed date, so equal plans give equal bytes.
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            packed.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


def _is_edited(folder: Path, names: Iterable[str]) -> bool:
    """Whether one of these files, or of the last plan's, differs from what etd put there."""
    written = read_record(folder / RECORD).get("outputs", {})
    paths = {*written, *((folder / name).as_posix() for name in names)}
    return any(file_hash(Path(path)) not in (None, written.get(path)) for path in paths)


def _unpack(files: dict[str, bytes], plan: str, folder: Path) -> bool:
    """Returns whether the folder held another plan, or none."""
    digests = {(folder / name).as_posix(): sha256(files[name]).hexdigest() for name in files}
    record = {"plan": plan, "outputs": digests}
    if is_new := read_record(folder / RECORD) != record:
        delete_recorded_outputs(folder / RECORD, keep=set())
        write_json(folder / RECORD, record)
    for name, content in files.items():
        if not (folder / name).exists():
            with atomic_path(folder / name) as scratch:
                scratch.write_bytes(content)
    return is_new


def hand_out_plan(archive: Path) -> None:
    """Unpack the plan. If the folder holds an earlier, edited plan, a subfolder takes this one."""
    folder = Path("inspections", archive.stem)
    if not zipfile.is_zipfile(archive):  # The inspection was skipped.
        delete_recorded_outputs(folder / RECORD, keep=set())
        return
    with zipfile.ZipFile(archive) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    plan = json.loads(files["plan.json"])["plan"]
    subfolder = folder / Path(plan).name
    if not _is_edited(folder, files):
        _unpack(files, plan, folder)
    elif read_record(folder / RECORD).get("plan") == plan or _is_edited(subfolder, files):
        return
    elif _unpack(files, plan, subfolder):
        print(f"{folder} holds an edited plan, so the new one is in {subfolder}.", file=sys.stderr)
