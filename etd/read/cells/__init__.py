"""The text of a cell in, its meaning out. Nothing here knows of files or tables.

`names` is the table of header words, and `codes` that of coded cells. `numbers` reads numbers,
`dates` reads one date or time of day, and `stamps` reads whole columns of them.
"""
