from etd.field.settings import PlanSettings
from etd.pipeline.job import Job
from etd.read.options import ReadOptions
from etd.report.visit_plan import write_plan


def run(job: Job) -> None:
    write_plan(
        job.input("model"),
        job.inputs["readings"],
        ReadOptions(),
        PlanSettings(**job.params),
        job.outputs["visits"].parent,
        outcomes_path=job.optional_input("outcomes"),
        is_synthetic=job.is_synthetic,
    )
