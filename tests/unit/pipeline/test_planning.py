import os
import re
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from etd.cli.main import MODULE_OF_COMMAND, cli
from etd.errors import EtdError
from etd.pipeline.code import code_hashes, find_import
from etd.pipeline.hashes import file_hash
from etd.pipeline.params import load_params
from etd.pipeline.sources import find_sources
from etd.pipeline.workspace import create_workspace
from tests.integration.workspace import CHECKOUT

SCRIPTS = CHECKOUT / "workflow/scripts"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    create_workspace(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit_params(old, new):
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed: 0", "sead: 0", "sead: unknown key"),
        ("seed: 0", "seed: yes", "seed: .* integer"),
        ("max_depth: 6", "max_depth: -1", "models.xgboost.max_depth: .*got -1"),
        ("  knn:", "  nearest:", "models.nearest: `nearest` is not a model"),
        ("{neighbours: 25}", "{search: {neighbours: [1, 0]}}", "models.knn.neighbours"),
        ("protocol: honest", "protocol: fair", "experiments.precon.protocol"),
        ("dataset: sgcc", "dataset: other", "experiments.sgcc.dataset: `other`"),
        ("share: 0.125", "kinds: [melt]", "`melt` is not one of"),
        ("test: 0.25", "test: 0.9", "nothing to train on"),
        ("interval: null", "interval: 7min", "datasets.precon.interval"),
        ("seed: 0", "seed: [", "not valid YAML"),
    ],
)
def test_bad_parameters_are_named(folder, old, new, message):
    edit_params(old, new)
    with pytest.raises(EtdError, match=message):
        load_params()


def test_numbers_are_read_as_dvc_writes_them(folder):
    edit_params("learning_rate: 0.1", "learning_rate: 1e-05")
    assert load_params().models["xgboost"]["settings"]["learning_rate"] == 0.00001


@pytest.mark.parametrize("stray", ["data/raw/House1.csv", "data/raw/mine/meters.csv"])
def test_a_raw_file_outside_every_dataset_is_never_ignored(folder, stray):
    Path(stray).parent.mkdir(parents=True)
    Path(stray).touch()
    with pytest.raises(EtdError, match=f"{stray} belongs to no dataset"):
        find_sources(load_params())


def test_a_models_code_is_its_own_module_and_what_that_imports():
    code = code_hashes(find_import("etd.models.cnn_lstm") | {SCRIPTS / "fit_model.py"})
    assert {"etd/models/cnn_lstm.py", "etd/models/base/network.py", "keras"} <= set(code)
    assert not {"etd/models/lstm.py", "etd/evaluate/metrics.py", "catboost"} & set(code)


def test_an_ingests_code_has_every_layout():
    layouts = {f"etd/read/layouts/{path.name}" for path in CHECKOUT.glob("etd/read/layouts/*.py")}
    assert "etd/read/layouts/nem.py" in layouts
    assert layouts <= set(code_hashes(frozenset([SCRIPTS / "ingest_file.py"])))


@pytest.mark.parametrize(
    "statement", ["import kit.deep", "from kit import deep", "from kit.deep import x", "import kit"]
)
def test_a_users_code_includes_all_that_it_imports(tmp_path, statement):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/__init__.py").touch()
    (tmp_path / "kit/deep.py").write_text("from .deeper import x")
    (tmp_path / "kit/deeper.py").write_text("import numpy\nfrom etd import Lookout")
    (tmp_path / "script.py").write_text(f"def run():\n    {statement}")
    code = code_hashes(frozenset([tmp_path / "script.py"]))
    assert {"deeper.py", "lookout.py", "numpy"} <= {Path(name).name for name in code}


def test_a_large_file_is_hashed_again_when_only_its_content_changes(folder):
    path = Path("large")
    path.write_bytes(b"a" * 2**20)
    before, stat = file_hash(path), path.stat()
    time.sleep(0.02)
    path.write_bytes(b"b" * 2**20)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert file_hash(path) != before


def test_init_keeps_a_users_files(folder):
    Path("params.yaml").write_text("mine")
    Path("Snakefile").unlink()
    assert "Kept your params.yaml" in CliRunner().invoke(cli, ["init", "."]).output
    assert Path("params.yaml").read_text() == "mine"
    assert "include: ETD_SNAKEFILE" in Path("Snakefile").read_text()


@pytest.mark.parametrize("command", MODULE_OF_COMMAND)
def test_each_commands_help_has_an_example(command):
    assert re.search(
        rf"Example.*etd {command}", CliRunner().invoke(cli, [command, "--help"]).output, re.S
    )
