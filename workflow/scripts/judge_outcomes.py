from etd.field.retraining import outcome_metrics
from etd.files import write_json
from etd.pipeline.job import Job
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    metrics = {"visits": 0}
    if outcomes := job.optional_input("outcomes"):
        metrics = outcome_metrics(
            job.input("model"), job.inputs["readings"], ReadOptions(), outcomes
        )
    write_json(job.outputs["metrics"], job.origin | metrics)
