from etd.files import write_json
from etd.pipeline.job import Job
from etd.read.options import ReadOptions
from etd.read.parts import join_parts


def run(job: Job) -> None:
    part_of = dict(zip(job.inputs["files"], job.inputs["parts"], strict=True))
    quality = join_parts(part_of, job.outputs["readings"], ReadOptions(**job.params["options"]))
    write_json(job.outputs["quality"], job.origin | quality.as_dict())
