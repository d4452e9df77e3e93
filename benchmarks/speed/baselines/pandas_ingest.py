"""A house file to half-hourly kWh with pandas."""

import sys

import pandas as pd

house = pd.read_csv(
    sys.argv[1], usecols=["Date_Time", "Usage_kW"], parse_dates=["Date_Time"], date_format="ISO8601"
)
kwh = house.set_index("Date_Time")["Usage_kW"].resample("30min").mean() / 2
kwh.rename("kwh").to_frame().to_parquet(sys.argv[2])
