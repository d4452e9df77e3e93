"""Which files each dataset reads. One file in data/raw/ turns the demo off for every dataset."""

from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from etd.errors import EtdError
from etd.pipeline.params import Params
from etd.pipeline.rules import RAW
from etd.read.files.folders import visible_files

RAW_POINTER = Path(f"{RAW}.dvc")


@dataclass(frozen=True)
class Sources:
    is_demo: bool
    files: dict[str, list[str]]
    """For each dataset, paths within its folder."""

    def one_of_each(self) -> "Sources":
        """A stand-in that gives every rule of every dataset a job."""
        return Sources(True, {name: ["any"] for name in self.files})


def find_sources(params: Params) -> Sources:
    raw = Path(RAW)
    if (
        not raw.exists()
        and RAW_POINTER.exists()
        and YAML(typ="safe").load(RAW_POINTER)["outs"][0].get("nfiles")
    ):
        raise EtdError(
            f"{RAW}/ is missing. Run `dvc pull` to fetch it, or `mkdir {RAW}` for the demo."
        )
    # Whatever their suffixes: the reader refuses by name what it cannot read.
    real = visible_files(raw) if raw.exists() else []
    if not real:
        houses = [f"DemoHouse{number}.csv" for number in range(1, params.demo.houses + 1)]
        demo = {"precon": houses, "sgcc": ["demo.csv"]}
        return Sources(True, {name: demo.get(name, []) for name in params.datasets})
    files: dict[str, list[str]] = {name: [] for name in params.datasets}
    for path in real:
        dataset, *within = path.relative_to(raw).parts
        if dataset not in files or not within:
            folders = ", ".join(f"{RAW}/{name}/" for name in files)
            raise EtdError(
                f"{path} belongs to no dataset. Move it into one of {folders}, or into a new "
                "folder there that you name under `datasets` in params.yaml."
            )
        files[dataset].append("/".join(within))
    return Sources(False, files)
