from etd.pipeline.job import Job
from etd.read.options import ReadOptions
from etd.read.parts import ingest_part


def run(job: Job) -> None:
    ingest_part(job.input("file"), job.outputs["part"], ReadOptions(**job.params["options"]))
