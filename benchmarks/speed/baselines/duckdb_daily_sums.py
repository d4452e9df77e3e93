"""Each meter's kWh on each day, with one DuckDB query. It checks nothing and saves nothing."""

import sys

import duckdb

duckdb.execute(
    "CREATE TABLE days AS SELECT meter_id, timestamp::DATE AS day, sum(kwh) AS kwh "
    "FROM read_parquet(?) GROUP BY ALL",
    [sys.argv[1]],
)
