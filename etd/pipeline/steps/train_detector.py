from functools import partial

from etd.detector.batch import train_files
from etd.field.outcomes import apply_outcomes
from etd.pipeline.job import Job
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    outcomes = job.optional_input("outcomes")
    relabel = partial(apply_outcomes, outcomes_path=outcomes) if outcomes else None
    model = train_files(job.inputs["readings"], ReadOptions(), job.params["seed"], relabel)
    model.save(job.outputs["model"])
