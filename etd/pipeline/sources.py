"""Which raw files there are. One file in data/raw/ turns the demo off for every dataset."""

from dataclasses import dataclass
from pathlib import Path

from etd.errors import EtdError
from etd.pipeline.params import Params
from etd.pipeline.workspace import RAW
from etd.read.files.folders import visible_files


@dataclass(frozen=True)
class Sources:
    is_demo: bool
    files: dict[str, list[str]]
    """For each dataset, the paths of its files of readings within its folder."""


def raw_files() -> list[Path]:
    """Every file counts, whatever its suffix, since the reader names what it cannot read."""
    return visible_files(RAW) if RAW.exists() else []


def find_sources(params: Params) -> Sources:
    folder_of, real = params.folder_of, raw_files()
    if not real:
        houses = [f"DemoHouse{number}.csv" for number in range(1, params.demo.houses + 1)]
        demo = {"precon": houses, "sgcc": ["demo.csv"], "town": ["week1.csv"]}
        return Sources(True, {name: demo.get(folder, []) for name, folder in folder_of.items()})
    side_files = {path for dataset in params.datasets.values() for path in dataset.side_files}
    in_folder: dict[str, list[str]] = {folder: [] for folder in folder_of.values()}
    for path in real:
        folder, *within = path.relative_to(RAW).parts
        if not path.exists():
            raise EtdError(f"{path} is a link that leads nowhere. Mount its target, or delete it.")
        if folder not in in_folder or not within:
            folders = ", ".join(f"{RAW}/{name}/" for name in in_folder)
            raise EtdError(
                f"{path} belongs to no dataset. Move it into one of {folders}, or into a new "
                "folder there that you name under `datasets` in params.yaml."
            )
        if path not in side_files:
            in_folder[folder].append("/".join(within))
    return Sources(False, {name: in_folder[folder] for name, folder in folder_of.items()})
