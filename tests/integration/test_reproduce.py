"""The `reproduce` target, with every study's model swapped for a quick one."""

from tests.integration.workspace import TINY_PARAMS, Workspace

QUICK_MODELS = """
for models in (STUDY_A_MODELS, STUDY_B_MODELS):
    models.update(dict.fromkeys(models, {"kind": "logistic_regression"}))
STUDY_B_GRIDS.update(dict.fromkeys(STUDY_B_GRIDS, {"C": [0.1, 1]}))
"""


def test_both_studies_are_tabulated_and_versioned(tmp_path):
    params = TINY_PARAMS | {
        "demo": {"houses": 9, "house_days": 70, "consumers": 200, "consumer_days": 28},
        "datasets": {"precon": {}, "sgcc": {}},
        "experiments": {},
        "models": {},
    }
    workspace = Workspace.create(tmp_path / "studies", params)
    with (workspace.path / "etd/pipeline/studies.py").open("a") as studies:
        studies.write(QUICK_MODELS)
    workspace.edit("etd/evaluate/settings.py", "default=200", "default=20")

    computed = workspace.computed_by("etd run reproduce")
    assert {"write_report reproduce/", "tabulate_studies"} <= computed
    assert "up to date" in workspace.shell("dvc status reproduce/dvc.yaml join_files")
    tables = (workspace.path / "reproduce/reports/studies.md").read_text()
    assert "SYNTHETIC" in tables
    assert tables.count("\n## Study") == 7
    rows = [tables.count(f"| {source}") for source in ("published", "paper", "honest")]
    published, with_squared_loss = 7 + 7 + 3 + 3 + 3 * 6, 3 + 3
    assert rows == [published, published + with_squared_loss, published + with_squared_loss]
    assert "Thief, by week" in (workspace.path / "reproduce/reports/studies.html").read_text()
    assert workspace.computed_by("dvc repro reproduce/dvc.yaml") == set()
