"""Writes that fail, and model files that are not what they claim."""

import resource
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from etd import artifact
from etd.artifact import read_artifact, write_artifact
from etd.datasets.demo import demo_consumers, write_sgcc_table
from etd.errors import EtdError


def test_truncated_foreign_and_newer_models_are_refused_by_name(tmp_path, monkeypatch):
    write_artifact(tmp_path / "whole", {"model": "knn"}, {"weights": b"123"}, [])
    assert read_artifact(tmp_path / "whole")[1] == {"weights": b"123"}
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-30])
    with zipfile.ZipFile(tmp_path / "foreign", "w") as archive:
        archive.writestr("manifest.json", "[]")
    with monkeypatch.context() as patch:
        patch.setattr(artifact, "FORMAT_VERSION", 2)
        write_artifact(tmp_path / "newer", {}, {}, [])
    for name, cause in (
        ("cut", "damaged"),
        ("foreign", "not an etd model"),
        ("newer", "newer etd"),
    ):
        with pytest.raises(EtdError, match=f"{name}: .*{cause}"):
            read_artifact(tmp_path / name)


def run_out_of_space():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@pytest.mark.parametrize(
    ("command", "stored"), [("ingest", "dataset_v1.parquet"), ("train", "lookout_v1.etd")]
)
def test_a_disk_that_fills_keeps_the_earlier_output(tmp_path, command, stored):
    write_sgcc_table(demo_consumers(100, 40, 0), tmp_path / "data.csv")
    out = tmp_path / "out.parquet"
    earlier = (Path(__file__).parents[1] / "formats" / stored).read_bytes()
    out.write_bytes(earlier)
    code = "from etd.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code, command, tmp_path / "data.csv", "-o", out],
        preexec_fn=run_out_of_space,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert "Traceback" not in done.stderr
    assert out.read_bytes() == earlier
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "out.parquet"]
