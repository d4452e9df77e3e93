"""The back-bill for a confirmed theft, by a method that a customer can check with a calculator.

Expected use is the meter's mean over a reference period, times the change that similar meters saw
between that period and each billed month. No trained model takes part.
"""

import datetime
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from etd.detector.features.totals import log_kwh, totals_kwh
from etd.detector.glitches import is_glitch
from etd.errors import EtdError
from etd.meters import DAY, Meters
from etd.settings import Frozen
from etd.windows import mean, median, ratio

SIMILAR_METERS, MIN_SIMILAR_METERS = 10, 5
MIN_TRIALS, MAX_TRIALS = 10, 200
RANGE_QUANTILES = (0.05, 0.95)
MIN_READ_SHARE = 0.8
BEFORE, AFTER, TYPICAL = "before", "after", "typical"


class Lengths(NamedTuple):
    """Of the reference, in periods."""

    least: int
    most: int


DAILY_LENGTHS, MONTHLY_LENGTHS = Lengths(14, 56), Lengths(3, 12)


class BillTerms(Frozen):
    theft_start: datetime.date
    theft_end: datetime.date | None = None
    """The day that the theft was stopped. None bills up to the last reading."""
    max_months: PositiveInt = 12


@dataclass(frozen=True)
class BackBill:
    terms: BillTerms
    first_day: np.datetime64
    last_day: np.datetime64
    is_limited: bool
    """Whether `max_months` cut off the start of the theft."""
    months: pd.DataFrame
    """`month`, `periods` billed, `change` of similar meters, `expected_kwh`, `recorded_kwh`,
    `missing_kwh` and `amount`. A month that recorded more than expected lowers the total."""
    basis: str
    """The reference: the meter's use BEFORE the theft or AFTER it, or a TYPICAL meter's."""
    reference_dates: np.ndarray
    reference_kwh: float
    """For one period, which is a day, or a month of monthly data."""
    similar_meters: int
    trials: int
    """How many unsuspected meters the method was tried on, to find its range."""
    missing_kwh: float
    missing_kwh_low: float
    missing_kwh_high: float
    tariff: float

    @property
    def amount(self) -> float:
        return max(round(self.months["amount"].sum(), 2), 0)


def _changes(
    own: np.ndarray, others: np.ndarray, reference: np.ndarray, months: list[np.ndarray]
) -> np.ndarray:
    """For each month, the median over similar meters of use then over use in the reference."""
    if len(others) < MIN_SIMILAR_METERS:
        return np.ones(len(months))
    distance = mean(np.abs(log_kwh(others[:, reference]) - log_kwh(own[reference])))
    similar = others[np.argsort(distance, kind="stable")[:SIMILAR_METERS]]
    usual = mean(similar[:, reference])
    changes = np.array([ratio(mean(similar[:, month]), usual) for month in months])
    return np.nan_to_num(median(changes).astype(float), nan=1).round(3)


def _trial_errors(pool: np.ndarray, reference: np.ndarray, months: list[np.ndarray]) -> np.ndarray:
    """Real over expected use, when the same dates are billed to meters that hide nothing."""
    sizes, billed, errors = [len(month) for month in months], np.concatenate(months), []
    for row, kwh in enumerate(pool[:MAX_TRIALS]):
        changes = _changes(kwh, np.delete(pool, row, axis=0), reference, months)
        errors.append(
            ratio(mean(kwh[billed]), mean(kwh[reference]) * np.average(changes, weights=sizes))
        )
    return np.array(errors)[np.isfinite(errors)]


def _reference(
    measured: np.ndarray, start: int, end: int, lengths: Lengths
) -> tuple[str, np.ndarray]:
    """The basis, and the periods of the reference."""
    read = np.flatnonzero(np.isfinite(measured))
    choices = {BEFORE: read[read < start][-lengths.most :], AFTER: read[read > end][: lengths.most]}
    for basis, periods in choices.items():
        if len(periods) >= lengths.least and np.median(measured[periods]) > 0:
            return basis, periods[~is_glitch(measured[None, periods])[0]]
    return TYPICAL, read[:0]


def back_bill(meter: Meters, pool_kwh: np.ndarray, terms: BillTerms, tariff: float) -> BackBill:
    """The energy that one meter failed to record, month by month.

    `pool_kwh` is the energy of unsuspected meters, meters by the meter's dates. Only whole periods
    between the theft's start and its end are billed, and only those with a reading.
    """
    recorded, dates = totals_kwh(meter.by_day)[0].astype(float), meter.dates
    ends = (dates.astype("M8[M]") + 1).astype("M8[D]") if meter.is_monthly else dates + DAY
    began = np.datetime64(terms.theft_start, "D")
    stopped = np.datetime64(terms.theft_end, "D") if terms.theft_end else ends[-1]
    limit = np.datetime64(pd.Timestamp(stopped) - pd.DateOffset(months=terms.max_months), "D")
    billed = np.flatnonzero(
        (dates >= max(began, limit)) & (ends <= stopped) & np.isfinite(recorded)
    )
    if not len(billed):
        raise EtdError(
            f"Meter {meter.ids[0]} has no readings to bill from {max(began, limit)} to {stopped}. "
            "Check --theft-start and --theft-end."
        )
    names, firsts = np.unique(dates[billed].astype("M8[M]"), return_index=True)
    months = np.split(billed, firsts[1:])
    sizes = np.array([len(month) for month in months])

    measured = totals_kwh(meter.measured().by_day)[0]
    start, end = (int(np.searchsorted(ends, day, "right")) for day in (began, stopped))
    basis, reference = _reference(
        measured, start, end, MONTHLY_LENGTHS if meter.is_monthly else DAILY_LENGTHS
    )
    reference = billed if basis == TYPICAL else reference
    shares_read = [np.isfinite(pool_kwh[:, each]).mean(axis=1) for each in (reference, billed)]
    pool = pool_kwh[np.minimum(*shares_read) >= MIN_READ_SHARE]
    if basis == TYPICAL:
        if len(pool) < MIN_TRIALS:
            raise EtdError(
                f"Meter {meter.ids[0]} has too few readings before or after the theft to tell its "
                "real use, and there are too few other meters. Add readings of either kind."
            )
        levels = mean(pool[:, billed])
        usual_kwh = float(median(levels))
        own, errors = np.full(len(dates), usual_kwh), levels / usual_kwh
    else:
        usual_kwh = float(mean(measured[reference]))
        own, errors = measured, _trial_errors(pool, reference, months)

    usual_kwh, changes = round(usual_kwh, 2), _changes(own, pool, reference, months)
    table = pd.DataFrame({"month": names.astype(str), "periods": sizes, "change": changes}).assign(
        expected_kwh=(usual_kwh * changes * sizes).round(1),
        recorded_kwh=np.add.reduceat(recorded[billed], firsts).round(1),
    )
    table["missing_kwh"] = (table["expected_kwh"] - table["recorded_kwh"]).round(1)
    table["amount"] = (table["missing_kwh"] * tariff).round(2)
    # With too few other meters, the reference's own low and high periods give the range.
    spread = errors if len(errors) >= MIN_TRIALS else measured[reference] / usual_kwh
    low, high = np.quantile(spread, RANGE_QUANTILES, method="weibull")
    factors = np.array([1, min(low, 1), max(high, 1)])
    totals = (table["expected_kwh"].sum() * factors - table["recorded_kwh"].sum()).clip(0).round(1)
    return BackBill(
        terms=terms,
        first_day=dates[billed[0]],
        last_day=ends[billed[-1]] - DAY,
        is_limited=bool(began < limit),
        months=table,
        basis=basis,
        reference_dates=dates[reference],
        reference_kwh=usual_kwh,
        similar_meters=min(len(pool), SIMILAR_METERS) if len(pool) >= MIN_SIMILAR_METERS else 0,
        trials=len(errors) if len(errors) >= MIN_TRIALS else 0,
        missing_kwh=float(totals[0]),
        missing_kwh_low=float(totals[1]),
        missing_kwh_high=float(totals[2]),
        tariff=tariff,
    )
