import subprocess
from importlib.metadata import version

from etd.files import atomic_path
from etd.pipeline.job import Job
from etd.pipeline.records import hashes_of
from etd.report.run_files import report_files
from etd.report.run_results import load_quality, load_results


def _provenance(job: Job) -> dict[str, dict]:
    head = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    return {
        "Version": {"etd": version("etd"), "commit": head.stdout.strip() or "none"},
        "Data files (SHA-256)": hashes_of(job.inputs["files"]),
        "Code (SHA-256)": {name: job.code[name] for name in job.code if "." in name},
        "Libraries": {name: job.code[name] for name in job.code if name.isidentifier()},
    }


def run(job: Job) -> None:
    experiments, quality = load_results(job.inputs), load_quality(job.inputs["quality"])
    settings = job.params["settings"]
    files = report_files(experiments, quality, settings, _provenance(job), job.is_synthetic)
    for name, content in files.items():
        with atomic_path(job.outputs[name]) as scratch:
            scratch.write_bytes(content)
