from etd.detector.batch import train_files
from etd.field.labels import labeller
from etd.pipeline.job import Job
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    relabel = labeller(job.optional_input("outcomes"))
    model = train_files(job.inputs["readings"], ReadOptions(), job.params["seed"], relabel)
    model.save(job.outputs["model"])
