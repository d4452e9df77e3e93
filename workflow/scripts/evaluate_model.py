from etd.evaluate.settings import EvaluateSettings
from etd.evaluate.summary import evaluate
from etd.files import write_json, write_text
from etd.pipeline.job import Job
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    params, scores = job.params, StepTable.read(job.input("scores"))
    result = evaluate(
        scores, EvaluateSettings(**params["evaluate"]), params["protocol"], params["seed"]
    )
    write_json(job.outputs["metrics"], job.origin | result.metrics)
    write_json(job.outputs["details"], job.origin | result.details)
    for name, curve in (("roc", result.roc), ("pr", result.pr)):
        write_text(job.outputs[name], curve.assign(**job.origin).to_csv(index=False))
