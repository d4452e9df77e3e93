"""A house file to half-hourly kWh with one DuckDB query."""

import sys

import duckdb

house = duckdb.read_csv(sys.argv[1])
half_hour = "time_bucket(INTERVAL 30 MINUTE, Date_Time)"
house.aggregate(f"{half_hour} AS timestamp, avg(Usage_kW) / 2 AS kwh", half_hour).order(
    "timestamp"
).write_parquet(sys.argv[2])
