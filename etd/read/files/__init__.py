"""Paths in, tables of text cells out, a block of rows at a time.

`folders` and `inputs` find the files. `containers` opens each as a `table.CellTable`: through
`parquet_table`, or through `text_table`, which takes blocks from `lines`, finds the `header`, and
has a quick scan for `loggers`.
"""
