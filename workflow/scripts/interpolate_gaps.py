from etd.pipeline.job import Job
from etd.prepare.interpolate import interpolate
from etd.prepare.settings import InterpolateSettings
from etd.read.load import read_meters


def run(job: Job) -> None:
    datasets = [read_meters([path]) for path in job.inputs["readings"]]
    filled = interpolate(datasets, InterpolateSettings(**job.params["interpolate"]))
    filled.write(job.outputs["filled"], job.origin)
