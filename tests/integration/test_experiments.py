"""Grids, several datasets and a researcher's own attack, through params.yaml."""

import json

import pandas as pd

from etd.datasets.demo import demo_homes, write_house_file
from tests.integration.workspace import TINY_PARAMS, Workspace

ATTACK = "from factor import FACTOR\ndef halve(days, rng):\n    return days * FACTOR\n"


def test_a_grid_and_another_dataset_follow_the_code_of_an_own_attack(tmp_path):
    shared = {"evaluate": {"resamples": 20}, "balance": {"method": "none"}, "models": ["knn"]}
    attacks = {"warm_up_days": 0, "share": 0.4}
    own = {"test_dataset": "others", "attacks": attacks | {"kinds": ["mine.halve"]}}
    params = TINY_PARAMS | {
        "datasets": {
            "homes": {"interval": "1h"},
            "coarse": {"folder": "homes", "interval": "2h"},
            "others": {"interval": "1h"},
        },
        "experiments": {
            "seeds": shared | {"dataset": "coarse", "attacks": attacks, "grid": {"seed": [1, 2]}},
            "own": shared | own | {"dataset": "homes"},
        },
    }
    workspace = Workspace.create(tmp_path / "grid", params)
    root = workspace.path
    for number, kwh in enumerate(demo_homes(7, 20, 48, 0).kwh):
        folder = "homes" if number < 5 else "others"
        write_house_file(kwh, 1800, number, root / f"data/raw/{folder}/House{number}.csv")
    (root / "mine.py").write_text(ATTACK)
    (root / "factor.py").write_text("FACTOR = 0.5")

    workspace.shell("snakemake --cores all")
    results = pd.read_csv(root / "reports/results.csv")
    assert set(zip(results["experiment"], results["model"], strict=True)) == {
        (name, "knn") for name in ("seeds-1", "seeds-2", "own")
    }
    assert workspace.metrics("knn", "seeds-1") != workspace.metrics("knn", "seeds-2")
    assert json.loads((root / "reports/quality/coarse.json").read_text())["interval"] == "2h"
    tested = pd.read_parquet(root / "data/scores/own/knn.parquet").query("part == 'test'")
    assert {name[-6:] for name in tested["meter_id"]} == {"House5", "House6"}
    assert (root / "reports/figures/own/roc.pdf").read_bytes().startswith(b"%PDF")
    assert (
        json.loads((root / "lineage/records/fit_model/own/knn.json").read_text())["device"] == "cpu"
    )

    workspace.edit("factor.py", "0.5", "0.9")
    computed = workspace.computed_by("dvc")
    assert {"make_examples own", "fit_model own knn"} <= computed
    assert not any("seeds" in job for job in computed)
