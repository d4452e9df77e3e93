from pathlib import Path
from tempfile import TemporaryDirectory

from etd.field.background import InputFiles
from etd.field.plan import plan_files
from etd.field.settings import PlanSettings
from etd.pipeline.job import Job
from etd.pipeline.plans import pack_plan
from etd.report.visit_files import write_plan


def run(job: Job) -> None:
    files = InputFiles(
        job.input("model"),
        job.inputs["readings"],
        store=job.optional_input("outcomes"),
        surveys=job.inputs["shards"],
    )
    plan = plan_files(files, PlanSettings(**job.params["plan"]), job.is_synthetic)
    with TemporaryDirectory() as folder:
        write_plan(plan, Path(folder))
        pack_plan(Path(folder), job.outputs["plan"])
