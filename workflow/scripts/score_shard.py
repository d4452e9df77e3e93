from etd.field.scoring import open_scoring
from etd.pipeline.job import Job


def run(job: Job) -> None:
    shard = int(job.wildcards["shard"]), job.params["shards"]
    model, readings, store = (
        job.input("model"),
        job.inputs["readings"],
        job.optional_input("outcomes"),
    )
    with open_scoring(model, readings, store=store, peers=job.input("peers")) as scoring:
        scoring.save_survey(shard, job.outputs["scores"], job.origin)
