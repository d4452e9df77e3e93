"""Examples from meters without theft: their days as they were, and under simulated attacks."""

from itertools import pairwise

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.meters import Meters
from etd.prepare.attack_settings import AttackSettings
from etd.prepare.draws import generator_for, uniform_for
from etd.prepare.examples import Examples, twin_groups
from etd.prepare.settings import Protocol
from etd.settings import import_named
from etd.simulate.attacks import ATTACKS, as_reported, reading_steps

UNCHANGED = 0
"""The version of a day that no attack has touched. Version N is the day under the Nth attack."""


class WholeDays:
    """Every day without an open gap, of the meters that are not labelled as thieves."""

    def __init__(self, meters: Meters, filled: np.ndarray, settings: AttackSettings) -> None:
        if meters.slots_per_day < 2:
            raise EtdError("Attacks on days need several readings a day. Set `attacks: null`.")
        by_day = filled.reshape(meters.by_day.shape)
        is_whole = np.isfinite(by_day).all(axis=2) & (meters.labels != 1)[:, None]
        meter, day = np.nonzero(is_whole)
        self.settings, self.kwh = settings, by_day[is_whole]
        self.is_gap = np.isnan(meters.by_day[is_whole])
        self.steps = reading_steps(meters.kwh)[meter]
        self.is_dormant = self.kwh.sum(axis=1) <= settings.dormant_kwh
        self.is_past_warm_up = day - is_whole.argmax(axis=1)[meter] >= settings.warm_up_days
        self.frame = pd.DataFrame(
            {
                "meter_id": meters.ids[meter],
                "twin_group": twin_groups(meters.kwh)[meter],
                "date": meters.dates[day],
                "is_dormant": self.is_dormant,
            }
        )
        bounds = np.searchsorted(meter, np.arange(len(meters) + 1))
        self._days_of_meter = {
            meter_id: slice(first, stop)
            for meter_id, (first, stop) in zip(meters.ids, pairwise(bounds), strict=True)
            if first < stop
        }

    def attacked(self, kind: str, seed: int, repeat: int) -> tuple[np.ndarray, np.ndarray]:
        """Every day as reported under one attack, and whether that attack changed it."""
        attack = ATTACKS.get(kind) or import_named(kind)
        attacked = np.empty(self.kwh.shape)
        # One meter at a time, because an attack such as `replay` follows a meter through its days.
        for meter_id, days in self._days_of_meter.items():
            true = self.kwh[days].copy()
            result = attack(true, generator_for(meter_id, kind, seed, repeat))
            if np.shape(result) != true.shape or np.isinf(result).any():
                raise EtdError(
                    f"The attack {kind} must return finite readings in the shape that it was "
                    f"given, {true.shape}. It returned the shape {np.shape(result)}."
                )
            attacked[days] = result
        reported, is_theft = as_reported(attacked, self.kwh, self.steps)
        return reported, is_theft & ~self.is_dormant

    def examples(self, protocol: Protocol, seed: int, repeat: int) -> Examples:
        """For training, each day and a copy under each attack. For scoring, each day once.

        Under the paper's protocol, the training rows are also the rows to score.
        """
        settings = self.settings
        names = ["", *settings.kinds, *settings.unseen_kinds]
        copies = [(self.kwh, ~self.is_dormant)]
        copies += [self.attacked(kind, seed, repeat) for kind in names[1:]]
        versions, is_usable = (np.stack(parts) for parts in zip(*copies, strict=True))

        # Each of these masks is versions by days.
        is_for_train = is_usable & ~np.isin(names, settings.unseen_kinds)[:, None]
        is_for_validation = is_for_test = is_for_train
        if protocol == "honest":
            is_for_validation, is_for_test = (
                self._one_version_a_day(list(map(names.index, kinds)), is_usable, seed, repeat)
                for kinds in (settings.kinds, settings.test_kinds or settings.kinds)
            )
        if not is_for_test[:, ~self.is_dormant].any():
            raise EtdError(
                f"No whole day of over {settings.dormant_kwh} kWh follows a meter's first "
                f"{settings.warm_up_days} days. Add readings, or lower `attacks.warm_up_days`."
            )
        version, day = cells = np.nonzero(is_for_train | is_for_validation | is_for_test)
        frame = self.frame.iloc[day].assign(
            label=(version != UNCHANGED).astype(np.int8),
            attack=np.array(names)[version],
            repeat=repeat,
            is_for_train=is_for_train[cells],
            is_for_validation=is_for_validation[cells],
            is_for_test=is_for_test[cells],
        )
        return Examples(frame, versions[cells], np.where(self.is_gap[day], np.nan, versions[cells]))

    def _one_version_a_day(
        self, choices: list[int], is_usable: np.ndarray, seed: int, repeat: int
    ) -> np.ndarray:
        """Marks one version of each day after the warm-up: on a share of days, one of `choices`."""
        keys = self.frame[["meter_id", "date"]]
        is_attacked = uniform_for(keys, "attacked", seed, repeat) < self.settings.share
        drawn = np.take(
            choices, (uniform_for(keys, "kind", seed, repeat) * len(choices)).astype(int)
        )
        is_attacked &= is_usable[drawn, np.arange(len(keys))]
        version = np.where(is_attacked, drawn, UNCHANGED)
        return (np.arange(len(is_usable))[:, None] == version) & self.is_past_warm_up
