from etd.files import atomic_path
from etd.pipeline.job import Job
from etd.report.run_figures import figure_files
from etd.report.run_results import load_results


def run(job: Job) -> None:
    (experiment,) = load_results(job.inputs).values()
    figures = figure_files(experiment, job.params["model_names"], job.is_synthetic)
    for name, content in figures.items():
        with atomic_path(job.outputs[name]) as scratch:
            scratch.write_bytes(content)
