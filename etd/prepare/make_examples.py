"""The table of examples: the rows that models learn from and are tested on.

| Column | Meaning |
|---|---|
| `meter_id`, `date` | the meter, and the day or the date of the inspection |
| `label`, `attack` | 1 for theft, and the name of the simulated attack if there is one |
| `twin_group` | a number shared by twins, which are meters with identical readings |
| `has_many_twins` | whether there are so many twins that they would swamp a test |
| `group` | the id of the first of the twins, or the meter's own id where they are that many |
| `repeat` | the repeat of the split for which the attacks were drawn |
| `is_for_train`, `is_for_validation`, `is_for_test` | the parts in which the row may be used |
| `is_of_test_dataset` | whether it comes from the experiment's `test_dataset` |
| `is_dormant` | whether it is a day with almost no true use |
| `mean_kwh`, `gap_share` | what the baselines rank by |

The series `kwh` has NaN where nothing was read, and `values` is filled and scaled for the models.
"""

from typing import Any

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.prepare.attack_settings import AttackSettings
from etd.prepare.attacked_days import WholeDays
from etd.prepare.examples import (
    Examples,
    longest_history,
    meter_examples,
    weekday_of_first_column,
    with_labels,
)
from etd.prepare.interpolate import filled_datasets
from etd.prepare.scale import scale_rows
from etd.prepare.settings import Protocol, Scaling
from etd.prepare.table import StepTable

# Twins are many (meters that only read zero, say) when they exceed both of these.
MANY_TWINS, MANY_TWINS_SHARE = 10, 0.02


def make_examples(
    filled: StepTable,
    *,
    attacks: dict[str, Any] | None,
    scale: Scaling,
    protocol: Protocol,
    repeats: int,
    seed: int,
) -> StepTable:
    """Examples of labelled meters or, given the settings of `attacks`, of attacked days."""
    datasets = filled_datasets(filled)
    about: dict[str, Any]
    if attacks is None:
        datasets = [with_labels(*dataset) for dataset in datasets]
        length = min(longest_history(meters) for meters, _ in datasets)
        length = min(length, filled.about["max_readings"] or length)
        if not length:
            raise EtdError("No labelled meter has a reading from before its inspection.")
        weekday = weekday_of_first_column(datasets[0][0], length)
        by_dataset = [[meter_examples(*dataset, length, weekday)] for dataset in datasets]
        about = {"unit": "meter", "first_weekday": weekday, "unseen_attacks": []}
    else:
        settings = AttackSettings(**attacks)
        by_dataset = [
            [days.examples(protocol, seed, repeat) for repeat in range(repeats)]
            for days in (WholeDays(*dataset, settings) for dataset in datasets)
        ]
        about = {"unit": "day", "first_weekday": None, "unseen_attacks": settings.unseen_kinds}
    frame, kwh, read = _join(by_dataset)
    is_read = ~np.isnan(read)
    frame["mean_kwh"] = np.nansum(read, axis=1) / np.maximum(is_read.sum(axis=1), 1)
    frame["gap_share"] = 1 - is_read.mean(axis=1)
    about |= {name: filled.about[name] for name in ("interval", "max_gap")}
    about |= {"scale": scale, "length": kwh.shape[1]}
    return StepTable(frame, {"kwh": read, "values": scale_rows(kwh, scale)}, about)


def _join(by_dataset: list[list[Examples]]) -> Examples:
    frames = [
        _with_groups(pd.concat(part.frame for part in parts)).assign(is_of_test_dataset=place > 0)
        for place, parts in enumerate(by_dataset)
    ]
    parts = [part for parts in by_dataset for part in parts]
    return Examples(
        frame=pd.concat(frames, ignore_index=True),
        filled=np.concatenate([part.filled for part in parts]),
        read=np.concatenate([part.read for part in parts]),
    )


def _with_groups(frame: pd.DataFrame) -> pd.DataFrame:
    meters = frame.drop_duplicates("meter_id").sort_values("meter_id")
    twins = meters.groupby("twin_group")["meter_id"].agg(["first", "size"])
    sizes, first_ids = (frame["twin_group"].map(twins[name]) for name in ("size", "first"))
    has_many = (sizes > max(MANY_TWINS, MANY_TWINS_SHARE * len(meters))).to_numpy()
    return frame.assign(
        has_many_twins=has_many, group=np.where(has_many, frame["meter_id"], first_ids)
    )
