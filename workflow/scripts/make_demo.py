import re
from pathlib import Path
from tempfile import TemporaryDirectory

from etd.datasets.demo import demo_consumers, demo_homes, write_house_file, write_sgcc_table
from etd.datasets.town import write_town
from etd.files import write_text
from etd.pipeline.job import Job

PER_SECOND_DAYS = 3


def _write_house(size: dict[str, int], seed: int, path: Path) -> None:
    """Each house has a row a minute, but for the last, which has a few days by the second."""
    number = int(re.sub(r"\D", "", path.stem))
    kwh = demo_homes(size["houses"], size["house_days"], 48, seed).kwh[number - 1]
    if number == size["houses"]:
        write_house_file(kwh[: PER_SECOND_DAYS * 48], 1, seed + number, path)
    else:
        write_house_file(kwh, 60, seed + number, path)


def run(job: Job) -> None:
    size, seed, path = job.params["demo"], job.params["seed"], job.outputs["file"]
    if job.wildcards["folder"] == "precon":
        _write_house(size, seed, path)
    elif job.wildcards["folder"] == "sgcc":
        write_sgcc_table(demo_consumers(size["consumers"], size["consumer_days"], seed), path)
    else:
        with TemporaryDirectory() as town:
            write_town(Path(town), size["town_meters"], seed)
            write_text(path, Path(town, "exports", path.name).read_text(encoding="utf-8"))
