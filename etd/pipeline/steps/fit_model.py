from etd.evaluate.folds import PreparedData, fit_folds
from etd.models.base.registry import model_class, save_models
from etd.pipeline.hashes import file_hash
from etd.pipeline.job import Job
from etd.prepare.interpolate import unfilled_meters
from etd.prepare.table import Table


def run(job: Job) -> None:
    entry = job.params["model"]
    experiment = PreparedData(
        Table.read(
            job.input("examples"), ("kwh",) if model_class(entry["kind"]).needs_context else ()
        ),
        Table.read(job.input("splits")),
        Table.read(job.input("balanced")),
        lambda: unfilled_meters(Table.read(job.input("filled"))),
    )
    models, scores = fit_folds(experiment, entry, job.params["seed"])
    sha256 = {str(job.input(name)): file_hash(job.input(name)) for name in job.inputs}
    save_models(job.outputs["model"], entry["kind"], models, job.origin | {"sha256": sha256})
    scores.write(job.outputs["scores"], job.origin)
