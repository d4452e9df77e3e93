from etd.pipeline.job import Job
from etd.prepare.examples import day_examples, meter_examples
from etd.prepare.settings import AttackSettings
from etd.prepare.table import Table


def run(job: Job) -> None:
    filled, params = Table.read(job.input("filled")), job.params
    if params["attacks"] is None:
        examples = meter_examples(filled, params["scale"])
    else:
        attacks = AttackSettings(**params["attacks"])
        examples = day_examples(
            filled, attacks, params["scale"], params["protocol"], params["seed"]
        )
    examples.write(job.outputs["examples"], job.origin)
