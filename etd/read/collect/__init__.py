"""Batches in any order in; numbered meters, and their readings in order, out.

`intake` takes every batch once. Ids go to the `roster`, with their `details`. Readings and dated
`facts` go to a `sorter`, which keeps them in a `scratch` file. `stamps` and `steps` then tell what
the stamps show: strays, the zone, and each meter's interval.
"""
