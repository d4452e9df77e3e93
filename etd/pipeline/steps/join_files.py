from etd.files import write_json
from etd.pipeline.job import Job
from etd.read.load import ingest
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    quality = ingest(job.inputs["parts"], job.outputs["readings"], ReadOptions(**job.params))
    write_json(job.outputs["quality"], job.marks | quality.as_dict())
