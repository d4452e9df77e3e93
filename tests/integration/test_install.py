"""The built package, away from the checkout and with no environment activated."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.conftest import FORMATS
from tests.integration.workspace import CHECKOUT, ENVIRONMENT, KNN_ONWARDS, TINY_PARAMS, Workspace


def test_a_wheel_makes_a_workspace_in_which_an_upgrade_reruns_what_changed(tmp_path, monkeypatch):
    environment = tmp_path / "env"
    venv.create(environment)
    python, site = environment / "bin/python", next(environment.glob("lib/*/site-packages"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, CHECKOUT], check=True
    )
    subprocess.run(
        [*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")], check=True
    )
    # Borrows the libraries, but not the editable etd, whose own .pth file is not followed.
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setitem(ENVIRONMENT, "PATH", os.defpath)
    monkeypatch.delitem(ENVIRONMENT, "PYTHONPATH", raising=False)

    subprocess.run(
        [environment / "bin/etd", "init", tmp_path / "my study"], env=ENVIRONMENT, check=True
    )
    workspace = Workspace(tmp_path / "my study")
    assert (workspace.path / "params.yaml").read_text() == (CHECKOUT / "params.yaml").read_text()
    YAML().dump(TINY_PARAMS | {"models": {"knn": {}}}, workspace.path / "params.yaml")
    assert re.search(r"knn +0\.\d+", workspace.shell(f"{environment}/bin/etd run"))
    workspace.commit()

    model = site / "etd/models/knn.py"
    model.write_text(model.read_text().replace('algorithm="brute"', 'algorithm="brute", p=1'))
    assert workspace.computed_by(f"{python} -m dvc repro") == KNN_ONWARDS
    assert "roc_auc" in workspace.shell(f"{python} -m dvc metrics diff")


def test_one_command_upgrades_a_workspace_of_the_first_release(tmp_path):
    files = "Snakefile dvc.yaml workflow profiles .gitignore .dvc .dvcignore data"
    released = subprocess.run(
        ["git", "archive", "5f4db23", *files.split()], cwd=CHECKOUT, capture_output=True
    )
    if released.returncode:
        pytest.skip("the first release is not in this clone's history")
    subprocess.run(["tar", "x"], input=released.stdout, cwd=tmp_path, check=True)
    YAML().dump(TINY_PARAMS, tmp_path / "params.yaml")
    workspace = Workspace(tmp_path)
    workspace.add_consumers("all.csv", slice(None))
    store = Path(shutil.copy(FORMATS / "outcomes_v1.json", tmp_path / "data/outcomes/homes.json"))
    workspace.shell("git init -q && dvc add data/raw")
    workspace.commit()
    for command in ("etd run", "sh workflow/python.sh workflow/scripts/check_params.py"):
        assert "Run `etd init .`" in workspace.shell(command, should_fail=True)

    assert "Kept your Snakefile" not in workspace.shell("etd init .")
    assert workspace.computed_by("etd run --until ingest_file") == {"ingest_file sgcc all.csv"}
    workspace.commit()
    workspace.shell("dvc checkout --allow-missing")
    assert (tmp_path / "data/raw/sgcc/all.csv").exists()
    assert store.read_bytes() == (FORMATS / "outcomes_v1.json").read_bytes()
    assert "homes.json\n" not in workspace.shell("git ls-files")
    assert not list(tmp_path.glob("workflow/scripts/*.py"))
