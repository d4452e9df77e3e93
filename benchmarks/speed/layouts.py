"""`etd ingest` of the same number of readings in each layout and container."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.measure import ETD, each
from etd.files import atomic_path

SLOTS, DAYS = 48, 25
COLUMNS = SLOTS * DAYS
STAMPS = pd.date_range("2024-01-01", periods=COLUMNS, freq="30min")
MONTHS = pd.date_range("2023-01-01", periods=12, freq="MS")


def _ids(count: int) -> pd.Index:
    return pd.Index([f"M{number:09}" for number in range(count)], name="meter_id")


def _readings(kwh: np.ndarray, spelling: str = "%Y-%m-%d %H:%M:%S") -> pd.DataFrame:
    table = pd.DataFrame(kwh, _ids(len(kwh)), STAMPS.strftime(spelling).rename("timestamp"))
    return table.stack().rename("kwh").reset_index()


def _registers(kwh: np.ndarray) -> pd.DataFrame:
    """The first read is the start, so the total is kept by moving its energy to the second."""
    totals = kwh.cumsum(axis=1)
    totals[:, 0] = 0
    return _readings((1000 + totals).round(3)).rename(columns={"kwh": "register_kwh"})


def _day_rows(kwh: np.ndarray) -> pd.DataFrame:
    days = pd.MultiIndex.from_product([_ids(len(kwh)), STAMPS[::SLOTS].rename("date")])
    return pd.DataFrame(
        kwh.reshape(-1, SLOTS), days, STAMPS[:SLOTS].strftime("%H:%M")
    ).reset_index()


def _date_columns(kwh: np.ndarray) -> pd.DataFrame:
    dates = pd.date_range("2020-01-01", periods=COLUMNS).astype(str)
    return pd.DataFrame(kwh, _ids(len(kwh)), dates).reset_index()


def _months(kwh: np.ndarray, names: object) -> pd.DataFrame:
    return pd.DataFrame(kwh.reshape(-1, len(MONTHS)), _ids(kwh.size // len(MONTHS)), names)


def _bills(kwh: np.ndarray) -> pd.DataFrame:
    bills = _months(kwh, MONTHS.rename("from")).stack().rename("kwh").reset_index()
    return bills.assign(to=bills["from"] + pd.offsets.MonthEnd())


def _months_before(kwh: np.ndarray) -> pd.DataFrame:
    table = _months(kwh, [f"{back}_anterior" for back in range(len(MONTHS), 0, -1)])
    return table.assign(fecha_inspeccion="2024-01-15").reset_index()


def _write_workbook(kwh: np.ndarray, path: Path) -> None:
    with path.open("wb") as file:
        _day_rows(kwh).to_excel(file, index=False, engine="openpyxl")


def _write_nem12(kwh: np.ndarray, path: Path) -> None:
    lines = ["100,NEM12,202402010000,MDP,RETAILER"]
    for meter_id, days in zip(_ids(len(kwh)), kwh.reshape(-1, DAYS, SLOTS), strict=True):
        lines.append(f"200,{meter_id},E1,1,E1,N1,9,KWH,30,")
        for date, day in zip(STAMPS[::SLOTS], days.tolist(), strict=True):
            lines.append(f"300,{date:%Y%m%d},{','.join(map(str, day))},A,,,20240201000000,")
    path.write_text("\n".join([*lines, "900\n"]))


Writer = Callable[[np.ndarray, Path], None]


def _csv(table: Callable[[np.ndarray], pd.DataFrame], **dialect: str) -> Writer:
    return lambda kwh, path: table(kwh).to_csv(path, index=False, **dialect)


WRITERS: dict[str, Writer] = {
    "readings.csv": _csv(_readings),
    "readings.csv.gz": _csv(_readings, compression="gzip"),
    "readings.parquet": lambda kwh, path: _readings(kwh).to_parquet(path),
    "shuffled.csv": _csv(lambda kwh: _readings(kwh).sample(frac=1, random_state=0)),
    "european.csv": _csv(lambda kwh: _readings(kwh, "%d/%m/%Y %H:%M"), sep=";", decimal=","),
    "offsets.csv": _csv(lambda kwh: _readings(kwh, "%Y-%m-%dT%H:%M:%S+01:00")),
    "registers.csv": _csv(_registers),
    "bills.csv": _csv(_bills),
    "day_rows.csv": _csv(_day_rows),
    "day_rows.xlsx": _write_workbook,
    "date_columns.csv": _csv(_date_columns),
    "months_before.csv": _csv(_months_before),
    "nem12.csv": _write_nem12,
}


def every_layout(folder: Path, scale: float) -> None:
    """12,000 readings, then six million."""
    out = folder / "layout.parquet"
    for meters in (10, round(5000 * scale)):
        kwh = np.random.default_rng(0).gamma(2, 0.2, (meters, COLUMNS)).round(3)
        print(f" {kwh.size:,} readings")
        for name, write in WRITERS.items():
            if not (path := folder / f"layouts{meters}" / name).exists():
                with atomic_path(path) as scratch:
                    write(kwh, scratch)
            each({name: [ETD, "ingest", path, "-o", out]})
            np.testing.assert_allclose(pd.read_parquet(out)["kwh"].sum(), kwh.sum())
