from etd.pipeline.job import Job
from etd.prepare.settings import SplitSettings
from etd.prepare.split import split
from etd.prepare.table import Table


def run(job: Job) -> None:
    examples, params = Table.read(job.input("examples"), series=()), job.params
    splits = split(examples, SplitSettings(**params["split"]), params["protocol"], params["seed"])
    splits.write(job.outputs["splits"], job.origin)
