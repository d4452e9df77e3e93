"""`plan_files` and `write_plan` in one call, until the pipeline makes those calls itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from etd.field.background import InputFiles
from etd.field.plan import plan_files
from etd.field.settings import PlanSettings
from etd.read.options import ReadOptions
from etd.report import visit_files


def write_plan(
    model_path: Path,
    paths: Sequence[Path],
    options: ReadOptions,
    settings: PlanSettings,
    out: Path,
    *,
    outcomes_path: Path | None = None,
    is_synthetic: bool = False,
) -> dict[str, Any]:
    plan = plan_files(InputFiles(model_path, paths, options, outcomes_path), settings, is_synthetic)
    visit_files.write_plan(plan, out)
    return plan.summary
