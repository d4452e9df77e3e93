"""Make a plan and write its folder. The command and the pipeline both call this."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from etd.detector.lookout import Lookout
from etd.errors import EtdError
from etd.field.network import FeederNetwork
from etd.field.outcomes import read_outcomes
from etd.field.plan import make_plan
from etd.field.settings import PlanSettings
from etd.field.spreadsheet import write_spreadsheet
from etd.field.visit_list import FILE_NAME, refuse_to_overwrite_findings, write_visit_list
from etd.files import sha256, write_json, write_text
from etd.read.load import open_meters
from etd.read.options import ReadOptions
from etd.report.visit_page import render_page


def write_plan(
    model_path: Path,
    paths: Sequence[Path],
    options: ReadOptions,
    settings: PlanSettings,
    out: Path,
    *,
    outcomes_path: Path | None = None,
    feeder_map: Path | None = None,
    transformer_paths: Sequence[Path] = (),
    is_synthetic: bool = False,
) -> dict[str, Any]:
    """Write the list, the page and the tables beside them. Returns what plan.json holds."""
    if bool(feeder_map) != bool(transformer_paths):
        raise EtdError("Feeder balance needs both a feeder map and the transformers' readings.")
    refuse_to_overwrite_findings(out / FILE_NAME)
    model = Lookout.load(model_path)
    outcomes = read_outcomes(outcomes_path) if outcomes_path else None
    network = FeederNetwork.read(feeder_map, transformer_paths, options) if feeder_map else None
    with open_meters(paths, options) as source:
        plan = make_plan(model, source, settings, outcomes, network)
    plan.summary["model_sha256"] = sha256(model_path)
    mark = {"data": "synthetic"} if is_synthetic else {}
    plan.summary.update(mark)
    page = render_page(plan)

    # The list goes first and comes back last, so it never lies beside another plan's page.
    (out / FILE_NAME).unlink(missing_ok=True)
    write_text(out / "index.html", page)
    tables = {
        "set_apart.csv": plan.apart.round({"probability": 4}),
        "gain_by_visits.csv": plan.curve,
    }
    for name, table in (tables | (plan.feeders.tables() if plan.feeders else {})).items():
        write_spreadsheet(table.assign(**mark), out / name)
    write_json(out / "plan.json", plan.summary)
    attributes = plan.attributes.assign(**mark)
    write_visit_list(plan.visits, attributes, plan.summary["plan"], out / FILE_NAME)
    return plan.summary
