from etd.files import write_text
from etd.pipeline.job import Job
from etd.pipeline.records import read_record
from etd.report.run_page import render_report
from etd.report.run_results import load_quality, load_results
from etd.report.run_tables import all_comparisons, leaderboard_text


def _origins(job: Job) -> dict[str, dict[str, str]]:
    """From the records of the jobs behind the report."""
    files: dict[str, str] = {}
    code: dict[str, str] = {}
    for earlier in job.ancestors():
        record = read_record(earlier)
        code |= record["code"]
        if earlier.rule == "ingest_file":
            files |= record["inputs"]
    ours = {name: digest for name, digest in code.items() if "/" in name}
    libraries = {name: digest for name, digest in code.items() if name not in ours}
    return {"Data files (SHA-256)": files, "Code (SHA-256)": ours, "Libraries": libraries}


def run(job: Job) -> None:
    experiments, quality = load_results(job.inputs), load_quality(job.inputs["quality"])
    page = render_report(experiments, quality, job.params, _origins(job), job.is_synthetic)
    write_text(job.outputs["report"], page)
    write_text(job.outputs["comparisons"], all_comparisons(experiments).to_csv(index=False))
    write_text(job.outputs["leaderboard"], leaderboard_text(experiments, job.is_synthetic))
