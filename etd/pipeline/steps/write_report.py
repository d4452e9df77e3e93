from etd.files import atomic_path
from etd.pipeline.job import Job
from etd.pipeline.records import read_record
from etd.report.run_files import report_files
from etd.report.run_results import load_quality, load_results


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
    files = report_files(experiments, quality, job.params, _origins(job), job.is_synthetic)
    for name, content in files.items():
        with atomic_path(job.outputs["report"].parent / name) as scratch:
            scratch.write_bytes(content)
