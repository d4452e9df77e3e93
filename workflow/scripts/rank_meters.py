from etd.field.spreadsheet import write_spreadsheet
from etd.field.survey import ranked_scores
from etd.field.survey_file import part_of
from etd.pipeline.job import Job
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    scores = ranked_scores([part_of(StepTable.read(path)) for path in job.inputs["shards"]])
    write_spreadsheet(scores.assign(**job.origin), job.outputs["scores"])
