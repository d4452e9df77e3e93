"""A real Slurm and a real S3 server, both on loopback. See docs/scale.md for what to install."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from etd.datasets.demo import demo_homes, write_house_file
from tests.integration.workspace import ENVIRONMENT, TINY_PARAMS, Workspace

pytestmark = pytest.mark.skipif(
    "ETD_SERVICES" not in os.environ, reason="set ETD_SERVICES=1 to start Slurm and SeaweedFS"
)
S3_PORT = 18333


@contextmanager
def serving(command, port, log):
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        for _ in range(120):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        else:
            pytest.fail(log.read_text())
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_slurm_gives_the_metrics_and_scores_of_a_local_run(tmp_path, monkeypatch):
    plan = {"visits": 2, "tariff": 0.2, "visit_cost": 1}
    params = TINY_PARAMS | {
        "datasets": {"sgcc": {}, "homes": {}},
        "inspections": {"homes": {"dataset": "homes", "shards": 2, "plan": plan}},
    }
    local = Workspace.create(tmp_path / "local", params)
    local.add_consumers("data.csv", slice(None))
    for number, kwh in enumerate(demo_homes(3, 42, 48, 0).kwh):
        write_house_file(kwh, 900, number, local.path / f"data/raw/homes/House{number}.csv")
    cluster = local.copy(tmp_path / "cluster")
    local.edit("params.yaml", "shards: 2", "shards: 1")
    local.shell("snakemake --cores all")

    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}/bin:{ENVIRONMENT['PATH']}")
    with serving(
        ["sh", Path(__file__).with_name("start_slurm.sh"), tmp_path], 16818, tmp_path / "log"
    ):
        # This cluster keeps no accounting database.
        cluster.shell(
            "snakemake --profile profiles/slurm --slurm-no-account --slurm-status-command squeue "
            "--slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 2"
        )
        finished = cluster.shell("squeue --states=COMPLETED --noheader").splitlines()
    assert len(finished) == len(list(cluster.path.glob("lineage/records/**/*.json")))
    for name in (
        "metrics/sgcc/knn.json",
        "metrics/sgcc/xgboost.json",
        "inspections/homes/scores.csv",
    ):
        assert (cluster.path / name).read_bytes() == (local.path / name).read_bytes()


def test_a_clone_pulls_a_run_from_s3(tmp_path, monkeypatch):
    keys = {"accessKey": "test", "secretKey": "test-only"}
    identity = {
        "name": "test",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    for name, value in {
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{S3_PORT}",
    }.items():
        monkeypatch.setitem(ENVIRONMENT, name, value)
    origin = Workspace.create(tmp_path / "origin")
    origin.add_consumers("data.csv", slice(None))
    origin.shell("snakemake --cores all")
    server = [
        shutil.which("weed"),
        "server",
        f"-dir={tmp_path}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
    ]
    server += [
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-s3",
        f"-s3.port={S3_PORT}",
    ]
    with serving([*server, f"-s3.config={tmp_path}/s3.json"], S3_PORT, tmp_path / "log"):
        origin.shell("python -c \"import s3fs; s3fs.S3FileSystem().mkdir('etd')\"")
        origin.shell("dvc remote add -d store s3://etd/study")
        origin.shell(f"dvc remote modify store endpointurl {ENVIRONMENT['AWS_ENDPOINT_URL']}")
        origin.commit()
        origin.shell("dvc push && git clone -q . ../clone")
        clone = Workspace(tmp_path / "clone")
        clone.shell("dvc pull")
    for name in ("data/raw/sgcc/data.csv", "models/sgcc/xgboost.etd"):
        assert (clone.path / name).read_bytes() == (origin.path / name).read_bytes()
    assert "Nothing to be done" in clone.shell("snakemake --cores all")
