from etd.pipeline.job import Job
from etd.prepare.settings import SplitSettings
from etd.prepare.split import split
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    examples, params = StepTable.read(job.input("examples")), job.params
    splits = split(examples, SplitSettings(**params["split"]), params["protocol"], params["seed"])
    splits.write(job.outputs["splits"], job.origin)
