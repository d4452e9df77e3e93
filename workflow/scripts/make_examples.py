from etd.pipeline.job import Job
from etd.prepare.make_examples import make_examples
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    examples = make_examples(
        StepTable.read(job.input("filled")),
        attacks=job.params["attacks"],
        scale=job.params["scale"],
        protocol=job.params["protocol"],
        repeats=job.params["repeats"],
        seed=job.params["seed"],
    )
    examples.write(job.outputs["examples"], job.origin)
