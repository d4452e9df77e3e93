import re

from etd.datasets.demo import demo_consumers, demo_homes, write_house_file, write_sgcc_table
from etd.pipeline.job import Job

PER_SECOND_DAYS = 3


def run(job: Job) -> None:
    size, seed, path = job.params["demo"], job.params["seed"], job.outputs["file"]
    if job.wildcards["folder"] == "sgcc":
        write_sgcc_table(demo_consumers(size["consumers"], size["consumer_days"], seed), path)
        return
    number = int(re.sub(r"\D", "", path.stem))
    kwh = demo_homes(size["houses"], size["house_days"], 48, seed).kwh[number - 1]
    if number == size["houses"]:
        write_house_file(kwh[: PER_SECOND_DAYS * 48], 1, seed + number, path)
    else:
        write_house_file(kwh, 60, seed + number, path)
