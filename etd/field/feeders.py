"""Feeder balance for any number of meters: a ranked table of transformers, and of suspects."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np
import pandas as pd

from etd.errors import EtdError
from etd.field.balance import Balance, balance
from etd.field.network import FeederNetwork
from etd.files import marked_kind, table_kind
from etd.meters import DAY, MONTH, Meters, is_among

MAX_PERIODS = 2400
WORKING_HOURS = (1, 2, 3, 4, 6, 8, 12)
NEGATIVE_TOLERANCE = 0.02
ESTIMATES = ["missing_kwh", "missing_kwh_low", "missing_kwh_high"]
SUSPECT_COLUMNS = ["meter_id", "transformer", "probability", "start_date", *ESTIMATES, "reasons"]
FEEDER_FILES = {
    "transformer_losses.csv": marked_kind("a table of losses", r"^rank,transformer,.*?,caution\n"),
    "feeder_suspects.csv": table_kind("a table of suspects", SUSPECT_COLUMNS),
}
UNDER_RECORDING = "under-recording"


@dataclass(frozen=True)
class FeederReport:
    transformers: pd.DataFrame
    """A row for each transformer, the largest unexplained loss first."""
    suspects: pd.DataFrame
    """The meters whose readings explain a loss, the likeliest first."""

    def text(self) -> str:
        """The worst transformers, for the terminal."""
        table = self.transformers
        lines = [
            f"  {row['transformer']}: {row['unexplained_kwh']:,.0f} kWh unexplained "
            f"({row['unexplained_share']:.1%}), suspected meters: {row['suspects']}"
            for row in table[table["unexplained_kwh"] > 0].head(5).to_dict("records")
        ]
        head = (
            f"Balanced {(table['coverage'] > 0).sum():,} of {len(table):,} transformers. "
            f"Suspected meters: {table['suspects'].sum():,}. "
            f"Transformers with a caution: {(table['caution'] != '').sum():,}."
        )
        return "\n".join([head, *lines])

    def tables(self) -> dict[str, pd.DataFrame]:
        """By file name."""
        return dict(zip(FEEDER_FILES, (self.transformers, self.suspects), strict=True))

    def agreeing_with(self, meters: pd.DataFrame) -> Self:
        """The report with the dates and estimates that `raise_suspects` settled on."""
        suspects = self.suspects.set_index("meter_id")
        suspects.update(meters.set_index("meter_id")[["start_date", *ESTIMATES]])
        return replace(self, suspects=suspects.reset_index())


def _working_interval(*both: Meters) -> np.timedelta64:
    """The finest that both have and that keeps the calendar short."""
    if any(meters.is_monthly for meters in both):
        return MONTH
    for hours in WORKING_HOURS:
        interval, periods = np.timedelta64(3600 * hours, "s"), len(both[0].dates) * 24 // hours
        if periods <= MAX_PERIODS and not any(interval % meters.interval for meters in both):
            return interval
    return DAY


def _spill(
    chunks: Iterable[Meters], network: FeederNetwork, file: IO[bytes]
) -> tuple[Meters, pd.Series]:
    """Put mapped meters on disk, as chunks cut across feeders. Gives a calendar and their ids."""
    mapped = []
    for chunk in chunks:
        meters = chunk.measured().to_interval(_working_interval(chunk, network.transformers))
        found = network.transformer_of.reindex(meters.ids)
        file.write(meters.kwh[found.notna().to_numpy()].tobytes())
        mapped.append(found.dropna())
    if not sum(map(len, mapped)):
        example = network.transformer_of.index[0]
        raise EtdError(f"No meter of the feeder map, such as '{example}', is in the readings.")
    return meters, pd.concat(mapped)


def _read_rows(file: IO[bytes], rows: Iterable[int], periods: int) -> np.ndarray:
    size, parts = periods * np.dtype(np.float32).itemsize, []
    for row in rows:
        file.seek(row * size)
        parts.append(np.frombuffer(file.read(size), np.float32))
    return np.array(parts)


def _supplied(network: FeederNetwork, calendar: Meters) -> pd.DataFrame:
    transformers = network.transformers.to_interval(calendar.interval)
    supplied = pd.DataFrame(transformers.kwh, transformers.ids, transformers.timestamps)
    supplied = supplied.reindex(columns=calendar.timestamps)
    if supplied.isna().all(axis=None):
        raise EtdError(
            f"The transformers were read from {transformers.dates[0]} to {transformers.dates[-1]}"
            f", and the meters from {calendar.dates[0]} to {calendar.dates[-1]}: no date has both."
        )
    return supplied


def _transformer_row(name: str, meters: int, unread: int, result: Balance) -> dict[str, object]:
    share = result.unexplained_kwh / result.supplied_kwh if result.supplied_kwh else np.nan
    cautions = {
        "Too few periods in which both it and its meters were read.": not result.coverage,
        f"{unread} of its meters have no readings: their use counts as loss.": unread > 0,
        "Its meters show more than it supplied: check the map.": share < -NEGATIVE_TOLERANCE,
        "Most of its energy is unmetered: check the map and the units.": share > 0.6,
    }
    energies = ("unexplained_kwh", "supplied_kwh", "metered_kwh", "technical_kwh")
    return {
        "transformer": name,
        "unexplained_share": round(share, 4),
        **{energy: round(getattr(result, energy), 1) for energy in energies},
        "coverage": round(result.coverage, 3),
        "meters": meters,
        "suspects": sum(culprit.probability >= 0.5 for culprit in result.culprits),
        "caution": " ".join(text for text, is_true in cautions.items() if is_true),
    }


def _suspect_rows(name: str, ids: pd.Index, result: Balance, calendar: Meters) -> list[tuple]:
    return [
        (
            *(ids[culprit.row], name, round(culprit.probability, 4)),
            calendar.dates[culprit.first_period // calendar.slots_per_day],
            *result.estimates_kwh(culprit).round(1),
            f"The loss on transformer {name} rises and falls with this meter's readings "
            f"(correlation {culprit.correlation:.2f})."
            + (
                ""
                if culprit.first_period
                else " It may be older than the readings: expect no drop."
            ),
        )
        for culprit in result.culprits
    ]


def feeder_report(
    chunks: Iterable[Meters], network: FeederNetwork, technical_loss: float
) -> FeederReport:
    """Balance every transformer of the map against chunks of meters that share one calendar."""
    transformers, suspects = [], []
    with tempfile.TemporaryFile() as file:
        calendar, mapped = _spill(chunks, network, file)
        supplied, rows_of = _supplied(network, calendar), mapped.groupby(mapped.to_numpy()).indices
        for name, size in network.transformer_of.value_counts().items():
            rows, result, unread = rows_of.get(name, []), Balance(), size
            if len(rows):
                kwh = _read_rows(file, rows, supplied.shape[1])
                unread = size - np.isfinite(kwh).any(axis=1).sum()
            if len(rows) and name in supplied.index:
                supply = supplied.loc[name].to_numpy()
                result = balance(kwh, supply, calendar.slots_per_day, technical_loss)
                suspects += _suspect_rows(name, mapped.index[rows], result, calendar)
            transformers.append(_transformer_row(name, size, unread, result))
    table = pd.DataFrame(transformers).sort_values(
        ["unexplained_kwh", "transformer"], ascending=[False, True], ignore_index=True
    )
    table.insert(0, "rank", table.index + 1)
    types = dict.fromkeys(["probability", *ESTIMATES], "float64") | {"start_date": "M8[s]"}
    found = pd.DataFrame(suspects, columns=SUSPECT_COLUMNS).astype(types)
    order = ["probability", "missing_kwh", "meter_id"]
    return FeederReport(table, found.sort_values(order, ascending=[False, False, True]))


def raise_suspects(meters: pd.DataFrame, suspects: pd.DataFrame) -> pd.DataFrame:
    """Add the balance's evidence to the detector's. Either one alone can make a meter suspect.

    The balance measures the energy that the detector can only infer. Its figure therefore stands
    where it is sure, or surer than the detector, and `is_from_balance` marks those meters.
    """
    meters = meters.set_index("meter_id").assign(is_from_balance=False)
    found = suspects.set_index("meter_id")
    found = found[is_among(found.index, meters.index)]
    own = meters.loc[found.index]
    is_measured = found["probability"] > own["probability"].clip(upper=0.5)
    both = own.assign(
        probability=1 - (1 - own["probability"]) * (1 - found["probability"]),
        is_from_balance=is_measured,
    )
    dated = ["start_date", *ESTIMATES]
    both.loc[is_measured, dated] = found.loc[is_measured, dated]
    both.loc[is_measured & (own["probability"] < 0.5), ["kind", "reasons"]] = [UNDER_RECORDING, ""]
    both["reasons"] = (found["reasons"].astype("str") + " " + both["reasons"]).str.strip()
    return pd.concat([meters.drop(found.index), both]).reset_index()
