from etd.pipeline.job import Job
from etd.read.load import ingest
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    ingest(
        job.inputs["file"], job.outputs["part"], ReadOptions(**job.params), allow_no_readings=True
    )
