"""Theft that is labelled as honest use, as it is in the training data of a real utility."""

import numpy as np
import pandas as pd

from etd.prepare.draws import uniform_for


def hide_theft(
    train: pd.DataFrame, share: float, is_by_day: bool, seed: int, repeat: int
) -> pd.DataFrame:
    """The training examples, with some theft labelled 0.

    Among labelled meters, `share` of the thieves are labelled as honest. Among attacked days,
    `share` of the meters each keep up one attack from a day in the first half of their record.
    Those attacked days then stand in for the meter's honest days.
    """

    def draw(purpose: str) -> np.ndarray:
        return uniform_for(train[["meter_id"]], purpose, seed, repeat)

    candidates = train["meter_id"] if is_by_day else train["meter_id"][train["label"] == 1]
    in_order = candidates.drop_duplicates().to_frame()
    in_order = in_order.iloc[np.argsort(uniform_for(in_order, "hidden", seed, repeat))]
    hidden = in_order["meter_id"][: max(1, round(share * len(in_order)))]
    is_hidden = train["meter_id"].isin(hidden)
    if not is_by_day:
        return train.assign(label=train["label"].mask(is_hidden, 0))

    kinds = np.unique(train["attack"][train["label"] == 1])
    is_own_attack = train["attack"] == kinds[(draw("hidden kind") * len(kinds)).astype(int)]
    way_through = train.groupby("meter_id")["date"].rank(pct=True, method="max")
    is_stealing = is_hidden & (way_through > draw("hidden start") / 2)
    kept = train[~(is_stealing & (train["label"] == 0))]
    return kept.assign(label=kept["label"].mask(is_stealing & is_own_attack, 0))
