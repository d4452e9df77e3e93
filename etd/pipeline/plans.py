"""Hands a plan to the user, as files that no tool will restore or delete.

Crews type into a plan's visit list, so that list must not be an output of Snakemake or DVC. The
output is a zip of the plan, and inspections/<name>/ gets a copy of its files.
"""

import json
import sys
import zipfile
from pathlib import Path

from etd.files import atomic_path, write_json
from etd.pipeline.hashes import file_hash
from etd.pipeline.records import delete_recorded_outputs, hashes_of, read_record

RECORD = ".plan_files.json"


def pack_plan(folder: Path, archive: Path) -> None:
    with atomic_path(archive) as scratch, zipfile.ZipFile(scratch, "w") as packed:
        for path in sorted(filter(Path.is_file, folder.rglob("[!.]*"))):
            # A bare ZipInfo has a fixed date, so equal plans give equal bytes.
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            packed.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


def _is_edited(folder: Path, names: list[str]) -> bool:
    """Whether one of these files, or of the last plan's, differs from what etd put there."""
    written = read_record(folder / RECORD).get("outputs", {})
    paths = {*written, *((folder / name).as_posix() for name in names)}
    return any(file_hash(Path(path)) not in (None, written.get(path)) for path in paths)


def hand_out_plan(archive: Path) -> None:
    """Unpack the plan. If the folder holds an edited plan, a subfolder takes the new one."""
    folder = Path("inspections", archive.stem)
    if not zipfile.is_zipfile(archive):  # The inspection was skipped.
        delete_recorded_outputs(folder / RECORD, keep=set())
        return
    with zipfile.ZipFile(archive) as packed:
        names, plan = packed.namelist(), json.loads(packed.read("plan.json"))["plan"]
        if _is_edited(folder, names):
            if read_record(folder / RECORD).get("plan") == plan:
                return
            folder /= Path(plan).name
            if _is_edited(folder, names):
                return
            print(
                f"{folder.parent} holds an edited plan, so the new one is in {folder}.",
                file=sys.stderr,
            )
        paths = [folder / name for name in names]
        is_whole = all(map(Path.exists, paths))
        if is_whole and read_record(folder / RECORD).get("archive") == file_hash(archive):
            return
        delete_recorded_outputs(folder / RECORD, keep=set())
        packed.extractall(folder)
    write_json(
        folder / RECORD, {"plan": plan, "archive": file_hash(archive), "outputs": hashes_of(paths)}
    )
