import pytest
from filelock import FileLock

from tests.integration.workspace import Workspace


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, worker_id):
    """Run by Snakemake and committed, once for all test workers."""
    folder = tmp_path_factory.getbasetemp()
    path = (folder if worker_id == "master" else folder.parent) / "first run"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            workspace = Workspace.create(path)
            workspace.add_consumers("north side.csv", slice(0, None, 3))
            workspace.add_consumers("south.csv", slice(1, None, 3))
            workspace.shell("snakemake --cores all")
            workspace.commit()
    return Workspace(path)


@pytest.fixture
def workspace(first_run, tmp_path):
    return first_run.copy(tmp_path / "my study")
