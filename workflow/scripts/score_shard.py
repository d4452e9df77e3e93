from etd.detector.batch import score_source
from etd.detector.lookout import Lookout
from etd.pipeline.job import Job
from etd.prepare.table import StepTable
from etd.read.load import open_meters
from etd.read.options import ReadOptions


def run(job: Job) -> None:
    shard = int(job.wildcards["shard"]), job.params["shards"]
    with open_meters(job.inputs["readings"], ReadOptions()) as source:
        scores = score_source(Lookout.load(job.input("model")), source, shard)
    StepTable(scores).write(job.outputs["scores"], job.origin)
