"""Generated inputs, made once for each folder and size."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from etd.datasets.demo import FIRST_DAY, demo_consumers, demo_homes, write_sgcc_table
from etd.files import atomic_path

APPLIANCES = ("AC_DR_kW", "UPS_kW", "LR_kW", "Kitchen_kW")
CELLS_PER_BLOCK = 4_000_000


def per_second_house(folder: Path, days: int) -> Path:
    """A PRECON house with six columns."""
    path = folder / f"House{days}.csv"
    if not path.exists():
        rng = np.random.default_rng(0)
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            for day in range(days):
                stamps = FIRST_DAY + np.timedelta64(day, "D") + np.arange(86_400).astype("m8[s]")
                kw = {
                    name: rng.gamma(2, 0.4, 86_400).round(4) for name in ("Usage_kW", *APPLIANCES)
                }
                options = pyarrow.csv.WriteOptions(include_header=day == 0)
                pyarrow.csv.write_csv(pa.table({"Date_Time": stamps} | kw), file, options)
    return path


def sgcc_table(folder: Path, consumers: int) -> Path:
    path = folder / f"sgcc{consumers}.csv"
    if not path.exists():
        write_sgcc_table(demo_consumers(consumers, 1035, 0), path)
    return path


def utility_year(folder: Path, meters: int, slots_per_day: int) -> Path:
    """A year of readings, a row each. One block of homes is repeated at other levels of use."""
    path = folder / f"year{meters}x{slots_per_day}.parquet"
    if not path.exists():
        homes = demo_homes(
            min(meters, CELLS_PER_BLOCK // (365 * slots_per_day)), 365, slots_per_day, 0
        )
        rng, width = np.random.default_rng(0), homes.kwh.shape[1]
        schema = pa.schema(
            {"meter_id": pa.string(), "timestamp": pa.timestamp("s"), "kwh": pa.float64()}
        )
        with atomic_path(path) as scratch, pq.ParquetWriter(scratch, schema) as writer:
            for first in range(0, meters, len(homes)):
                count = min(len(homes), meters - first)
                ids = pa.array([f"demo{number:08}" for number in range(first, first + count)])
                kwh = (homes.kwh[:count] * rng.uniform(0.5, 2, (count, 1))).round(3)
                columns = [
                    ids.take(np.repeat(np.arange(count), width)),
                    np.tile(homes.timestamps, count),
                    kwh.ravel(),
                ]
                writer.write_table(pa.table(columns, schema=schema))
    return path


def weekly_exports(folder: Path, meters: int) -> list[Path]:
    """The half-hourly `utility_year` as CSV files, one for each week. The last is a whole week."""
    exports = folder / f"weeks{meters}"
    paths = [exports / f"week{week:02}.csv" for week in range(53)]
    if not exports.exists():
        scratch = exports.with_suffix(".partial")
        scratch.mkdir(exist_ok=True)
        year = pq.ParquetFile(utility_year(folder, meters, 48))
        schema = year.schema_arrow.set(1, pa.field("timestamp", pa.timestamp("s")))
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        with ExitStack() as stack:
            writers = [
                stack.enter_context(
                    pyarrow.csv.CSVWriter(scratch / path.name, schema, write_options=options)
                )
                for path in paths
            ]
            for batch in year.iter_batches(CELLS_PER_BLOCK):
                days = batch["timestamp"].to_numpy().astype("M8[D]") - FIRST_DAY
                weeks = (days.astype(int) + 6) // 7
                for week, writer in enumerate(writers):
                    writer.write_batch(batch.filter(weeks == week).cast(schema))
        scratch.rename(exports)
    return paths
