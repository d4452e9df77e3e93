from etd.pipeline.job import Job
from etd.prepare.balance import balance
from etd.prepare.settings import BalanceSettings, SplitSettings
from etd.prepare.table import StepTable


def run(job: Job) -> None:
    balanced = balance(
        StepTable.read(job.input("examples")),
        StepTable.read(job.input("splits")),
        BalanceSettings(**job.params["balance"]),
        split=SplitSettings(**job.params["split"]),
        protocol=job.params["protocol"],
        seed=job.params["seed"],
    )
    balanced.write(job.outputs["balanced"], job.origin)
