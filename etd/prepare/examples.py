"""The rows that models learn from and are judged on: labelled meters, or attacked days.

Columns: `meter_id`, `twin_group`, `date`, `label`, `attack`, `is_for_training`, `is_for_scoring`,
`is_dormant`, `mean_kwh`, `gap_share`. Series: `kwh` (NaN where not read) and `values` (for models).
"""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import DAY, Meters
from etd.prepare.interpolate import unfilled_meters
from etd.prepare.scale import scale_rows
from etd.prepare.settings import AttackSettings, Protocol, Scaling
from etd.prepare.table import Table
from etd.simulate.attacks import apply_attack, reading_steps


def twin_groups(kwh: np.ndarray) -> np.ndarray:
    """A number for each row, shared by identical rows and independent of ids and order."""
    # Gaps and zeros each have several bit patterns.
    digests = [
        hashlib.sha256(np.where(np.isnan(row), np.nan, row + 0).data).hexdigest() for row in kwh
    ]
    return np.unique(digests, return_inverse=True)[1]


def meter_examples(filled: Table, scaling: Scaling) -> Table:
    """A row for each meter that has a label."""
    meters = unfilled_meters(filled)
    is_labelled = ~np.isnan(meters.labels)
    if not is_labelled.any():
        raise EtdError("No meter has a label. Name the labels, or give the experiment `attacks`.")
    meters, kwh = meters.take(is_labelled), filled.series["kwh"][is_labelled]
    is_gap, date = np.isnan(meters.kwh), meters.dates[0]
    if not np.isnat(meters.inspected_on).all():
        kwh, is_gap = _before_inspection(meters, kwh)
    frame = pd.DataFrame(
        {
            "meter_id": meters.ids,
            "twin_group": twin_groups(np.where(is_gap, np.nan, kwh)),
            "date": date,
            "label": meters.labels.astype(np.int8),
            "attack": "",
            "is_for_training": True,
            "is_for_scoring": True,
            "is_dormant": False,
        }
    )
    is_daily = not meters.is_monthly and meters.interval == DAY
    weekday = date.tolist().weekday() if is_daily else None
    return _finish(frame, kwh, is_gap, scaling, {"unit": "meter", "first_weekday": weekday})


def _before_inspection(meters: Meters, kwh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Series that end at their inspection: later readings show what the visit changed."""
    column = np.arange(-kwh.shape[1], 0) + meters.columns_before(meters.inspected_on)[:, None]
    read, filled = (
        np.where(column < 0, np.nan, np.take_along_axis(series, column, axis=1))
        for series in (meters.kwh, kwh)
    )
    first = np.isfinite(read).any(axis=0).argmax()
    return filled[:, first:], np.isnan(read[:, first:])


def day_examples(
    filled: Table, attacks: AttackSettings, scaling: Scaling, protocol: Protocol, seed: int
) -> Table:
    """For training, each day and a copy under each attack; for scoring, each day once.

    Under the paper's protocol the training rows are also the rows to score.
    """
    meters = unfilled_meters(filled)
    if meters.slots_per_day < 2:
        raise EtdError("Attacks on days need several readings a day. Set `attacks: null`.")
    all_days = filled.series["kwh"].reshape(meters.by_day.shape)
    is_whole = np.isfinite(all_days).all(axis=2) & (meters.labels != 1)[:, None]
    meter, day = np.nonzero(is_whole)
    days, steps = all_days[is_whole], reading_steps(meters.kwh)[meter]
    is_dormant = days.sum(axis=1) <= attacks.dormant_kwh
    rng = np.random.default_rng(seed)

    names = np.array(["", *attacks.kinds])
    copies = [(days, ~is_dormant)]
    for name in attacks.kinds:
        reported, is_theft = apply_attack(name, days, steps, rng)
        copies.append((reported, is_theft & ~is_dormant))
    versions, is_usable = (np.stack(parts) for parts in zip(*copies, strict=True))
    version, row = np.nonzero(is_usable)
    is_for_training = np.ones(len(row), dtype=bool)
    is_for_scoring = is_for_training
    if protocol == "honest":
        every_day = np.arange(len(days))
        drawn = rng.integers(1, len(names), len(days)) * (rng.random(len(days)) < attacks.share)
        drawn *= is_usable[drawn, every_day]
        is_past_warm_up = day - is_whole.argmax(axis=1)[meter] >= attacks.warm_up_days
        is_for_scoring = np.r_[~is_for_training, is_past_warm_up]
        is_for_training = np.r_[is_for_training, np.zeros(len(days), dtype=bool)]
        version, row = np.r_[version, drawn], np.r_[row, every_day]
    if not (is_for_scoring & ~is_dormant[row]).any():
        raise EtdError(
            f"No whole day of over {attacks.dormant_kwh} kWh follows a meter's first "
            f"{attacks.warm_up_days} days. Add readings, or lower `attacks.warm_up_days`."
        )

    frame = pd.DataFrame(
        {
            "meter_id": meters.ids[meter[row]],
            "twin_group": twin_groups(meters.kwh)[meter[row]],
            "date": meters.dates[day[row]],
            "label": (version > 0).astype(np.int8),
            "attack": names[version],
            "is_for_training": is_for_training,
            "is_for_scoring": is_for_scoring,
            "is_dormant": is_dormant[row],
        }
    )
    is_gap = np.isnan(meters.by_day[is_whole])[row]
    about = {"unit": "day", "first_weekday": None}
    return _finish(frame, versions[version, row], is_gap, scaling, about)


def _finish(
    frame: pd.DataFrame, kwh: np.ndarray, is_gap: np.ndarray, scaling: Scaling, about: dict
) -> Table:
    read = np.where(is_gap, np.nan, kwh)
    frame["mean_kwh"] = np.nansum(read, axis=1) / np.maximum((~is_gap).sum(axis=1), 1)
    frame["gap_share"] = is_gap.mean(axis=1)
    return Table(frame, {"kwh": read, "values": scale_rows(kwh, scaling)}, about)


def reported_meters(meters: Meters, examples: Table) -> Meters:
    """`meters` as the utility would see them: with the attacks of the days to be scored."""
    is_attacked = (~examples.frame["is_for_training"] & (examples.frame["label"] == 1)).to_numpy()
    attacked = examples.frame[is_attacked]
    by_day = meters.by_day.copy()
    by_day[locate(meters, attacked)] = examples.series["kwh"][is_attacked]
    return replace(meters, kwh=by_day.reshape(meters.kwh.shape))


def locate(meters: Meters, examples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each example's meter and date, as positions in `meters`."""
    return (
        pd.Index(meters.ids).get_indexer(examples["meter_id"]),
        np.searchsorted(meters.dates, examples["date"].to_numpy().astype("M8[D]")),
    )
