from etd.pipeline.job import Job
from etd.prepare.balance import balance_then_split, balance_training
from etd.prepare.settings import BalanceSettings, SplitSettings
from etd.prepare.table import Table


def run(job: Job) -> None:
    examples, params = Table.read(job.input("examples"), series=("values",)), job.params
    settings, seed = BalanceSettings(**params["balance"]), params["seed"]
    if params["protocol"] == "paper" and examples.about["unit"] == "meter":
        balanced = balance_then_split(examples, settings, SplitSettings(**params["split"]), seed)
    else:
        balanced = balance_training(examples, Table.read(job.input("splits")), settings, seed)
    balanced.write(job.outputs["balanced"], job.origin)
