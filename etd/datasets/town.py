"""A made-up utility for the tutorial: its exports, its network, and crews who visit it."""

from pathlib import Path

import numpy as np
import pandas as pd

from etd.datasets.demo import demo_homes
from etd.errors import EtdError
from etd.files import write_text
from etd.meters import Meters

HISTORY_DAYS, WEEK_DAYS = 182, 7
METERS_EACH = 20
TRUTH = "truth.csv"
# Each story's share of the meters, and what a crew finds. All other homes are honest.
STORIES = {
    "slowed": (0.03, "theft"),
    "bypassed on some days": (0.01, "theft"),
    "slowed before the data": (0.015, "theft"),
    "dead": (0.005, "fault"),
    "stuck": (0.005, "fault"),
    "empty": (0.01, "clean"),
    "fewer people": (0.03, "clean"),
}
NOTICE = """Everything in this folder is synthetic: `etd demo` made it up from a seed.
No meter, address or finding is real, and no figure from it says how etd does on real homes.

exports/       daily kWh: half a year up to week 1, then the week that follows
transformers/  what the transformers delivered on the same days
feeder_map.csv which meter hangs on which transformer
truth.csv      what a crew would find; only `etd demo --fill` reads it
"""


def _live_out(story: str, used: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The meter's readings. A story that changes real use changes `used` too."""
    since = slice(0 if "before" in story else rng.integers(60, HISTORY_DAYS - 20), None)
    days = len(used[since])
    if story == "empty":
        used[since] = rng.uniform(0.2, 0.4, days)
    if story == "fewer people":
        used[since] *= rng.uniform(0.5, 0.8)
    shown = used.copy()
    if story.startswith("slowed"):
        shown[since] *= rng.uniform(0.2, 0.7)
    if story.startswith("bypassed"):
        shown[since] *= np.where(rng.random(days) < 0.6, rng.uniform(0.1, 0.5, days), 1)
    if story in ("dead", "stuck"):
        shown[since] = shown[since][0] * (story == "stuck")
    return shown


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def _write_weeks(kwh: np.ndarray, heads: pd.DataFrame, homes: Meters, folder: Path) -> None:
    table = pd.DataFrame(kwh.astype(float).round(2), columns=homes.dates.astype(str))
    _write_csv(heads.join(table.iloc[:, :HISTORY_DAYS]), folder / "week1.csv")
    _write_csv(heads.join(table.iloc[:, HISTORY_DAYS:]), folder / "week2.csv")


def write_town(folder: Path, count: int, seed: int) -> None:
    notice = folder / "README.txt"
    is_demo = notice.exists() and notice.read_bytes() == NOTICE.encode()
    if folder.exists() and any(folder.iterdir()) and not is_demo:
        raise EtdError(f"{folder}: is not empty. Give a new folder for the demo.")
    write_text(notice, NOTICE)
    rng = np.random.default_rng([seed, 3])
    homes = demo_homes(count, HISTORY_DAYS + WEEK_DAYS, 1, seed)
    stories = [name for name, (share, _) in STORIES.items() for _ in range(round(share * count))]
    stories = rng.permutation(stories + ["honest"] * (count - len(stories))).tolist()
    used = homes.kwh.copy()
    shown = np.array([_live_out(story, row, rng) for story, row in zip(stories, used, strict=True)])
    street, house = np.divmod(np.arange(count), METERS_EACH)
    ids = pd.DataFrame({"meter_id": [f"{number + 1:07}" for number in range(count)]})
    addresses = [f"{n + 1} Demo Street {s + 1}" for n, s in zip(house, street, strict=True)]
    _write_weeks(shown, ids.assign(address=addresses), homes, folder / "exports")

    load = pd.DataFrame(used).groupby(street).sum().to_numpy()
    usual = load.mean(axis=1, keepdims=True)
    technical = 0.01 * usual + rng.uniform(0.015, 0.04, usual.shape) * load**2 / usual
    supplied = (load + technical) * rng.normal(1, 0.002, load.shape)
    names = np.array([f"T{number + 1:03}" for number in range(len(load))])
    _write_weeks(supplied, pd.DataFrame({"id": names}), homes, folder / "transformers")
    _write_csv(ids.assign(transformer=names[street]), folder / "feeder_map.csv")

    findings = [STORIES.get(story, (0, "clean"))[1] for story in stories]
    hidden_kwh = (used - shown)[:, :HISTORY_DAYS].sum(axis=1).round().astype(int)
    truth = ids.assign(story=stories, outcome=findings, hidden_kwh=hidden_kwh)
    _write_csv(truth, folder / TRUTH)
