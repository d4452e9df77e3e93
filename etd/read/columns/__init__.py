"""A table's header and first rows in, the role of each column out.

`choose` is the one way to choose a column. The other modules each find one role, and read it from
a block: `times` (with `slots`), `ids`, `channels`, `values`, `details` and dated `facts`.
"""
