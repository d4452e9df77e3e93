"""A copy of the project with tiny data, driven through the real Snakemake, DVC and git."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from etd.datasets.demo import demo_consumers, write_sgcc_table
from etd.pipeline.workspace import create_workspace

CHECKOUT = Path(__file__).parents[2]
CHECKOUT_FILES = (
    *("Snakefile", "dvc.yaml", "requirements.txt", ".gitignore"),
    *("data/watched_raw", "data/raw/.gitkeep", "data/outcomes/.gitkeep"),
)
TOOLS = {"snakemake": "snakemake --cores all", "dvc": "dvc repro"}
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}
KNN_ONWARDS = {"fit_model sgcc knn", "evaluate_model sgcc knn", "draw_figures sgcc", "write_report"}
TINY_PARAMS = {
    "seed": 0,
    "datasets": {"sgcc": {}},
    "experiments": {"sgcc": {"dataset": "sgcc", "scale": "minmax", "evaluate": {"resamples": 20}}},
    "models": {"knn": {"neighbours": 5}, "xgboost": {"n_estimators": 10, "max_depth": 6}},
    "inspections": {},
}


class Workspace:
    def __init__(self, path):
        self.path = path

    @classmethod
    def create(cls, path, params=TINY_PARAMS):
        for name in ("etd", "workflow"):
            shutil.copytree(CHECKOUT / name, path / name)
        (path / "data/raw").mkdir(parents=True)
        (path / "data/outcomes").mkdir()
        for name in CHECKOUT_FILES:
            shutil.copy(CHECKOUT / name, path / name, follow_symlinks=False)
        YAML().dump(params, path / "params.yaml")
        create_workspace(path)
        return cls(path)

    def copy(self, path):
        return Workspace(shutil.copytree(self.path, path, symlinks=True))

    def add_consumers(self, name, rows, seed=0):
        consumers = demo_consumers(300, 21, seed).take(rows)
        write_sgcc_table(consumers, self.path / "data/raw/sgcc" / name)

    def start(self, command):
        return subprocess.Popen(
            command,
            shell=True,
            cwd=self.path,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # Tests run in the background inherit an ignored Ctrl-C, which a terminal would not.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def shell(self, command, should_fail=False):
        process = self.start(command)
        output = process.communicate()[0]
        assert bool(process.returncode) == should_fail, output
        assert "Traceback" not in output, output
        return output

    def computed_by(self, command):
        """The jobs that did their work, as `rule wildcard...`."""
        return set(re.findall(r"^(.+): running$", self.shell(TOOLS.get(command, command)), re.M))

    def commit(self):
        self.shell("git add -A && git commit -qm run")

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def metrics(self, model, experiment="sgcc"):
        return json.loads((self.path / f"metrics/{experiment}/{model}.json").read_text())
