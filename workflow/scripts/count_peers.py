from etd.field.scoring import open_scoring
from etd.pipeline.job import Job


def run(job: Job) -> None:
    with open_scoring(job.input("model"), job.inputs["readings"]) as scoring:
        scoring.save_peers(job.outputs["peers"], job.origin)
