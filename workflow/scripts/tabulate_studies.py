from etd.files import write_text
from etd.pipeline.job import Job
from etd.prepare.interpolate import unfilled_meters
from etd.prepare.table import StepTable
from etd.report.run_results import load_quality, load_results
from etd.report.studies_page import render_studies, typical_consumers


def run(job: Job) -> None:
    quality, consumers = load_quality(job.inputs["quality"]), {}
    if "sgcc" in quality:
        filled = next(path for path in job.inputs["filled"] if path.stem == "b80_honest")
        consumers = typical_consumers(unfilled_meters(StepTable.read(filled)))
    page, tables = render_studies(load_results(job.inputs), quality, consumers, job.is_synthetic)
    write_text(job.outputs["page"], page)
    write_text(job.outputs["tables"], tables)
