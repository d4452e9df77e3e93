from etd.evaluate.folds import fit_folds
from etd.evaluate.prepared import PreparedData
from etd.models.base.registry import save_models
from etd.pipeline.job import Job
from etd.pipeline.records import hashes_of
from etd.prepare.table import StepTable
from etd.read.load import read_meters


def run(job: Job) -> str:
    entry = job.params["model"]
    prepared = PreparedData(
        StepTable.read(job.input("examples")),
        StepTable.read(job.input("splits")),
        StepTable.read(job.input("balanced")),
        lambda: [read_meters([path]) for path in job.inputs["readings"]],
    )
    models, scores = fit_folds(prepared, entry, job.params["seed"])
    sha256 = hashes_of(job.input_paths)
    data = job.origin | {"sha256": sha256}
    save_models(job.outputs["model"], entry["kind"], models, data, prepared.examples.about)
    scores.write(job.outputs["scores"], job.origin)
    return models[0].device
