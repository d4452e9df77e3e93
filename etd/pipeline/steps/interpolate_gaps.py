from etd.pipeline.job import Job
from etd.prepare.interpolate import interpolate
from etd.prepare.settings import InterpolateSettings
from etd.read.load import read_meters


def run(job: Job) -> None:
    settings = InterpolateSettings(**job.params["interpolate"])
    interpolate(read_meters(job.inputs["readings"]), settings).write(
        job.outputs["filled"], job.origin
    )
