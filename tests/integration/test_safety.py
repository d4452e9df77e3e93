"""What a user supplied is never lost, never stale in DVC, and never put in git."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from etd.pipeline.records import delete_recorded_outputs, hashes_of
from etd.pipeline.workspace import create_workspace
from tests.integration.workspace import KNN_ONWARDS, Workspace


def test_applying_an_experiment_deletes_no_file_of_the_users(workspace):
    workspace.shell("dvc exp run -n trial -S models.knn.neighbours=9")
    workspace.commit()
    workspace.add_consumers("west.csv", slice(2, None, 3))
    with (workspace.path / "data/raw/sgcc/south.csv").open("a") as export:
        export.write("\n")
    edited = (workspace.path / "data/raw/sgcc/south.csv").read_bytes()
    own = ["models/lookout.etd", "models/sgcc/notes.txt", "reports/figures/sgcc/mine.pdf"]
    for name in own:
        (workspace.path / name).write_text("mine")
    workspace.shell("dvc exp apply trial && dvc checkout --force && snakemake --delete-all-output")
    assert all((workspace.path / name).exists() for name in [*own, "data/raw/sgcc/west.csv"])
    assert "The edit is in data/rescued/" in workspace.shell("snakemake -c1 --until make_demo")
    assert [path.read_bytes() for path in workspace.path.glob("data/rescued/*/*")] == [edited]


def test_a_linked_folder_is_followed_and_versioned(workspace, tmp_path):
    drive = Workspace(tmp_path / "drive")
    drive.add_consumers("west.csv", slice(2, None, 3))
    (workspace.path / "data/raw/sgcc/more").symlink_to(drive.path / "data/raw/sgcc")
    assert "ingest_file sgcc more/west.csv" in workspace.computed_by("snakemake")
    drive.add_consumers("west.csv", slice(2, None, 3), seed=1)
    assert {"ingest_file sgcc more/west.csv", *KNN_ONWARDS} <= workspace.computed_by("dvc")

    workspace.shell(f"dvc remote add -d store {tmp_path}/remote && dvc push")
    workspace.commit()
    workspace.shell("git clone -q . ../clone")
    assert Workspace(tmp_path / "clone").computed_by("dvc pull && snakemake -c1") == set()
    workspace.shell("git checkout -q HEAD~1 && dvc checkout")
    assert (drive.path / "data/raw/sgcc/west.csv").exists()


def test_a_raw_file_edited_without_a_new_size_or_time_reaches_dvc(workspace):
    workspace.shell("dvc status")
    path = workspace.path / "data/raw/sgcc/south.csv"
    before, text = path.stat(), path.read_bytes()
    path.write_bytes(edited := text.replace(b".5", b".6"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "ingest_file sgcc south.csv" in workspace.computed_by(
        "snakemake -c1 --until ingest_file"
    )
    path.unlink()
    workspace.shell("dvc checkout data/raw/sgcc/south.csv")
    assert path.read_bytes() == edited != text


def test_a_run_of_some_rules_deletes_no_other_rules_results(workspace):
    workspace.shell("snakemake -c1 --allowed-rules all write_report")
    assert (workspace.path / "models/sgcc/knn.etd").exists()


def test_only_unedited_outputs_inside_the_workspace_are_deleted(tmp_path, monkeypatch):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    paths = [Path(name) for name in ("output", "edited", "../outside")]
    for path in paths:
        path.write_text("result")
    Path("record").write_text(json.dumps({"outputs": hashes_of(paths)}))
    Path("edited").write_text("mine")
    delete_recorded_outputs(Path("record"), keep=set())
    assert [path.exists() for path in paths] == [False, True, True]


@pytest.mark.parametrize("place", [".", "study"])
def test_a_workspace_in_a_repository_stages_only_its_settings(tmp_path, place):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text("mine")
    for _ in range(2):
        create_workspace(tmp_path / place)
    private = (
        "town/exports/week1.csv town/customers.xlsx lookout.etd suspects.csv week1/index.html "
        "week1/crew1.gpx outcomes.json data/outcomes/homes.json data/raw/a/meters.txt exports/x "
        "inspections/homes/notes.txt mine"
    )
    for name in private.split():
        (tmp_path / place / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / place / name).write_text("12 Demo Street")
    staged = Workspace(tmp_path).shell("git add -A && git diff --cached")
    assert f"{Path(place, 'params.yaml')}" in staged
    assert "Demo Street" not in staged
    assert "b/.etd" not in staged.replace("study/", "")
    assert staged.count("*.geojson") == 1
