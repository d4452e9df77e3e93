"""A row for each meter and no readings, such as PRECON's Metadata.csv."""

import numpy as np

from etd.read.arrays import distinct
from etd.read.cells import columns, names
from etd.read.cells.facts import fact_columns
from etd.read.files.table import Block, Table
from etd.read.options import ReadOptions
from etd.read.readings import Batch, Understood

ORDER = 70


def recognise(table: Table, options: ReadOptions) -> Understood | None:
    every = range(len(table.names))
    id_column = columns.chosen(table, options.id_column)
    if id_column is None:
        id_column = columns.known_id_column(table, every)
    if id_column is None:
        id_column = columns.row_id_column(table, every)
    if id_column is None or len(every) < 2 or not table.names[id_column]:
        return None
    facts = fact_columns(table, options, [c for c in every if c != id_column], True)
    if facts.label is None and not columns.is_unique(table, id_column):
        return None

    def read(block: Block) -> Batch:
        for line, cells in block.ragged:
            if sum(map(bool, cells)) > 1:
                raise table.error(f"{table.misfit(cells)}.", line)
        ids, keys = distinct(block.columns[id_column])
        is_id = np.array([bool(text) and text not in names.TOTALS for text in ids], bool)[keys]
        return Batch(ids, facts=facts.read(block, keys, is_id), are_meters=False)

    description = {"file": table.place(), "layout": "labels and attributes"}
    description |= {"id": table.name(id_column)} | facts.describe()
    return Understood([description], table.map_blocks([id_column, *facts.wanted], read), False)
