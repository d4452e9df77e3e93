"""Tables in, batches of raw readings, details and dated facts out.

`recognise` tries the layouts in the order of its `LAYOUTS`: `dataset`, `nem`, `meter_rows`,
`day_rows` and `long`. It gives XML to `green_button`, and tables without readings to `meter_list`.

A tabular layout only says where the values, ids and times are. `grid` then reads the cells, with
the help of `periods`, `sections`, `bill_facts`, `minutes` and `differences`. The standard formats
share `streams`.
"""
