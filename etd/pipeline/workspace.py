"""A folder with all that the pipeline needs, for use without a checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

from etd.errors import EtdError
from etd.files import write_text
from etd.pipeline.hashes import INTERPRETER_FILE, PACKAGE
from etd.pipeline.rules import OUTCOMES
from etd.pipeline.stages import dvc_yaml

TEMPLATE_NAMES = (
    "Snakefile",
    "params.yaml",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
    "workflow",
    "profiles",
)
# The wheel carries a copy of these files; an editable install finds them in its checkout.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parent


def template_files() -> dict[Path, str]:
    paths = [
        path for name in TEMPLATE_NAMES for path in (TEMPLATE / name, *(TEMPLATE / name).rglob("*"))
    ]
    texts = {
        path.relative_to(TEMPLATE): path.read_text(encoding="utf-8")
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }
    return texts | {
        Path("dvc.yaml"): dvc_yaml("", always_checks=True),
        Path(OUTCOMES, ".gitkeep"): "",
    }


def create_workspace(folder: Path) -> list[Path]:
    """Add what `folder` lacks. Returns the files that were there already and differ from ours."""
    kept = []
    for name, text in template_files().items():
        if not (folder / name).exists():
            write_text(folder / name, text)
        elif (folder / name).read_bytes() != text.encode():
            kept.append(name)
    write_text(folder / INTERPRETER_FILE, sys.executable)
    if not shutil.which("git"):
        raise EtdError("DVC needs git. Install it, then run this command again.")
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return kept
