import pandas as pd

from etd.detector.lookout import ranked
from etd.field.spreadsheet import write_spreadsheet
from etd.pipeline.job import Job
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    shards = [StepTable.read(path).frame for path in job.inputs["shards"]]
    scores = ranked(pd.concat(shard for shard in shards if len(shard)))
    write_spreadsheet(scores.assign(**job.origin), job.outputs["scores"])
