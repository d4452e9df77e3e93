"""Downloads from a loopback server."""

import hashlib
import shutil
import subprocess
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from click.testing import CliRunner

from etd.cli.main import cli
from etd.datasets.download import DATASETS, fetch
from etd.errors import EtdError

CONTENT = np.random.default_rng(0).bytes(140_000).hex().encode()
SGCC = replace(DATASETS["sgcc"], sha256={"data.csv": hashlib.sha256(CONTENT).hexdigest()})


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def url(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def split_zip(site):
    if not shutil.which("zip"):
        pytest.skip("needs the zip program to make a split archive")
    (site / "data.csv").write_bytes(CONTENT)
    subprocess.run(["zip", "-q", "-m", "-s", "64k", "data.zip", "data.csv"], cwd=site, check=True)
    assert sorted(path.name for path in site.iterdir()) == list(SGCC.parts)


def test_split_zip_from_a_server_or_a_folder(split_zip, site, url, tmp_path):
    for name, origin in (("served", url), ("by hand", str(site))):
        (file,) = fetch(SGCC, tmp_path / name, origin)
        assert (file.name, file.read_bytes()) == ("data.csv", CONTENT)
    assert fetch(SGCC, tmp_path / "served", f"{url}/gone") == [tmp_path / "served" / "data.csv"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("dead link", "404"), ("cut", "not a whole zip"), ("other", "checksum")]
)
def test_a_bad_download_leaves_nothing(split_zip, site, url, tmp_path, fault, cause):
    if fault == "dead link":
        (site / "data.z02").unlink()
    if fault == "cut":
        (site / "data.zip").write_bytes(b"")
    with pytest.raises(EtdError, match=f"{cause}.*--from"):
        fetch(DATASETS["sgcc"] if fault == "other" else SGCC, tmp_path / "raw" / "sgcc", url)
    assert not list((tmp_path / "raw").iterdir())


def test_members_stay_in_their_folder_and_replace_nothing(site, url, tmp_path, monkeypatch):
    with zipfile.ZipFile(site / "PRECON.zip", "w") as archive:
        for name in ("PRECON/House1.csv", "../../House2.csv", "__MACOSX/._House1.csv", "notes.pdf"):
            archive.writestr(name, "content")
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(cli, ["download", "precon", "--from", url]).exit_code == 0
    written = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.csv"))
    assert written == ["data/raw/precon/House1.csv", "data/raw/precon/House2.csv"]
    with pytest.raises(EtdError, match="already holds files"):
        fetch(DATASETS["precon"], tmp_path / "data/raw/precon", url)


def test_precons_metadata_is_fetched_from_beside_its_archive(site, url, tmp_path):
    with zipfile.ZipFile(site / "PRECON.zip", "w") as archive:
        archive.writestr("PRECON/House1.csv", "readings")
    (site / "Metadata.csv").write_text("houses")
    files = fetch(DATASETS["precon"], tmp_path / "precon", url)
    assert {file.name: file.read_text() for file in files} == {
        "House1.csv": "readings",
        "Metadata.csv": "houses",
    }
