from etd.evaluate.settings import EvaluateSettings
from etd.evaluate.summary import evaluate
from etd.files import write_json, write_text
from etd.pipeline.job import Job
from etd.prepare.table import Table


def run(job: Job) -> None:
    params, scores = job.params, Table.read(job.input("scores"))
    result = evaluate(
        scores, EvaluateSettings(**params["evaluate"]), params["protocol"], params["seed"]
    )
    write_json(job.outputs["metrics"], job.marks | result.metrics)
    write_json(job.outputs["details"], job.marks | result.details)
    for name, curve in (("roc", result.roc), ("pr", result.pr)):
        write_text(job.outputs[name], curve.assign(**job.marks).to_csv(index=False))
