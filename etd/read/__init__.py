"""Meter files in, `Meters` or a parquet dataset out, with an account of every row.

Callers use `load` (check, ingest, open_meters and read_meters), `parts` (a dataset built file by
file), `tables` (small tables that users type) and `options`.

Data moves through the stages in this order, and each imports only those above it:

    cells/      one cell's text to a date, a number, a code or the meaning of a header
    files/      paths to tables of cells, a block of rows at a time
    columns/    which column of a table is which
    layouts/    blocks of cells to raw readings
    collect/    ids, details and dated facts; the readings sorted by meter
    energy/     raw readings to kWh in the intervals of one calendar
    quality/    the account of every row, and findings

`readings` and `tally` hold what passes between the stages. `collection` runs the last three over
each group of meters, and the results go to `dataset_file` or to `chunks`.
"""
