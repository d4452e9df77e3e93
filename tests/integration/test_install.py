"""The built package, away from the checkout and with no environment activated."""

import os
import subprocess
import sys
import sysconfig
import venv

from ruamel.yaml import YAML

from tests.integration.workspace import CHECKOUT, ENVIRONMENT, TINY_PARAMS, Workspace


def test_a_wheel_makes_a_workspace_in_which_an_upgrade_reruns_what_changed(tmp_path, monkeypatch):
    environment = tmp_path / "env"
    venv.create(environment)
    python, site = environment / "bin/python", next(environment.glob("lib/*/site-packages"))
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

    subprocess.run([environment / "bin/etd", "init", tmp_path / "my study"], check=True)
    workspace = Workspace(tmp_path / "my study")
    assert (workspace.path / "params.yaml").read_text() == (CHECKOUT / "params.yaml").read_text()
    YAML().dump(TINY_PARAMS | {"models": {"knn": {}}}, workspace.path / "params.yaml")
    assert "| knn |" in workspace.shell(f"{environment}/bin/etd run")
    workspace.commit()

    model = site / "etd/models/knn.py"
    model.write_text(model.read_text().replace('algorithm="brute"', 'algorithm="brute", p=1'))
    assert workspace.computed_by(f"{python} -m dvc repro") == {
        "fit_model sgcc knn",
        "evaluate_model sgcc knn",
        "write_report",
    }
    assert "roc_auc" in workspace.shell(f"{python} -m dvc metrics diff")
