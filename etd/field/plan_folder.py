"""A plan's folder: which files it has, replacing them safely, and finding it again."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from etd.errors import EtdError
from etd.field.feeders import FEEDER_FILES
from etd.field.meter_ids import KnownMeters
from etd.field.outcomes import read_store
from etd.field.visit_list import FILE_NAME, is_blank_list
from etd.files import FileKind, check_output, marked_kind, sha256, write_bytes, write_json

SUMMARY, ALL_METERS = "plan.json", "meters.csv"
PAGE = marked_kind("a plan's page", "<title>Visit plan")
FILES = {
    FILE_NAME: FileKind("an empty visit list", is_blank_list),
    "index.html": PAGE,
    ALL_METERS: marked_kind("a plan's table", "^meter_id,standing,"),
    "set_apart.csv": marked_kind("a plan's table", "^category,meter_id,evidence,"),
    "gain_by_visits.csv": marked_kind("a plan's table", "^visits,expected_thefts,"),
    SUMMARY: marked_kind("a plan's summary", r'^\{\s+"plan": .*"expected_thefts"'),
}
CREW_FILES = {"html": PAGE, "geojson": marked_kind("a crew's route", '"name": "Visit plan')}


def read_summary(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if FILES[SUMMARY].matches(folder / SUMMARY):
            return json.loads((folder / SUMMARY).read_bytes())
    raise EtdError(f"{folder}: holds no plan. Give the folder that `etd plan -o` wrote.")


def _recorded_digests(folder: Path) -> dict[str, str]:
    with suppress(EtdError):
        return read_summary(folder).get("files", {})
    return {}


def _kind(name: str) -> FileKind | None:
    if crew_file := re.fullmatch(r"crew_\d+\.(\w+)", name):
        return CREW_FILES.get(crew_file[1])
    return (FILES | FEEDER_FILES).get(name)


def file_names(crews: int, has_feeders: bool) -> list[str]:
    """All that a plan may write."""
    crew_files = [f"crew_{crew + 1}.{suffix}" for crew in range(crews) for suffix in CREW_FILES]
    return [*FILES, *crew_files, *(FEEDER_FILES if has_feeders else ())]


def file_kinds(folder: Path, names: Iterable[str]) -> dict[str, FileKind]:
    """What a new plan may replace under each name.

    The earlier plan's summary has a digest of each of its files, which shows any edit at all. A
    file that it does not name is judged by its look.
    """
    digests = _recorded_digests(folder)
    unedited = FileKind(
        "an unedited file of a plan", lambda path: sha256(path) == digests[path.name]
    )
    return {name: unedited if name in digests else kind for name in names if (kind := _kind(name))}


def replace_plan(folder: Path, files: Mapping[str, bytes], summary: Mapping[str, Any]) -> None:
    """Write a plan's files in the place of the earlier plan's, unless someone has edited those."""
    for name, kind in file_kinds(folder, [*files, SUMMARY]).items():
        check_output(folder / name, kind)
    # The earlier plan may have had more crews, or a feeder balance.
    for name, kind in file_kinds(folder, _recorded_digests(folder)).items():
        if name not in files and (folder / name).is_file() and kind.matches(folder / name):
            (folder / name).unlink()
    # The list goes first and comes back last, so it never lies beside another plan's page.
    for name in (FILE_NAME, SUMMARY):
        (folder / name).unlink(missing_ok=True)
    for name in files.keys() - {FILE_NAME}:
        write_bytes(folder / name, files[name])
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    write_json(folder / SUMMARY, {**summary, "files": digests})
    write_bytes(folder / FILE_NAME, files[FILE_NAME])


def plans_near(folders: Iterable[Path]) -> list[Path]:
    """The folders of the plans in these folders or up to two levels down, the newest first."""
    patterns = [f"{levels}{ALL_METERS}" for levels in ("", "*/", "*/*/")]
    tables = {
        path.resolve() for folder in folders for each in patterns for path in folder.glob(each)
    }
    tables = {path for path in tables if path.with_name(SUMMARY).is_file()}
    return [path.parent for path in sorted(tables, key=lambda path: -path.stat().st_mtime_ns)]


def known_meters(folders: Iterable[Path], store: Path, tables: Iterable[Path] = ()) -> KnownMeters:
    """The meters in the tables, in the store, and in the plans near the store or the folders."""
    plans = [folder / ALL_METERS for folder in plans_near([*folders, store.parent])]
    stored = [visit.meter_id for visit in read_store(store).records] if store.exists() else []
    return KnownMeters([*tables, *plans], stored)
