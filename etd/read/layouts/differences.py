"""What tells apart a meter's rows for one stamp, so that a question about them can name it."""

from collections.abc import Callable

import numpy as np

from etd.read.arrays import distinct, map_distinct
from etd.read.columns import choose
from etd.read.columns.channels import SeriesColumns
from etd.read.columns.ids import folded
from etd.read.files.table import Block, CellTable
from etd.read.tally import Tally


def _holds_amounts(table: CellTable, column: int) -> bool:
    """Numbers that differ on most rows, such as costs or row numbers, tell no rows apart."""
    is_varied = choose.variety(table, column) > max(12, len(table.sample) / 2)
    is_fraction = choose.mostly(table, column, lambda text: "." in text or "," in text)
    return choose.holds_numbers(table, column) and (is_varied or is_fraction)


def differences(
    series: SeriesColumns,
    stamps: Callable[[Block], np.ndarray],
    taken: list[int],
    meter_id: str,
    stamp_s: int,
) -> dict[str, list[str]]:
    """Read the table again, for the columns other than `taken` in which those rows differ."""
    table = series.table
    others = choose.without(choose.every(table), taken)
    others = [c for c in others if table.names[c] and not _holds_amounts(table, c)]

    def cells(block: Block) -> list[list[str]]:
        block = series.row_filter.keep(block, 0, Tally())
        if len(block):
            is_wanted = np.ones(len(block), bool) & (stamps(block) == stamp_s).any(axis=1)
            if series.id is not None:
                is_wanted &= map_distinct(block.columns[series.id], folded) == folded(meter_id)
            block = block.filter(is_wanted)
        return [distinct(block.columns[column])[0] for column in others]

    blocks = list(table.map_blocks(choose.every(table), cells))
    found = ({text for block in blocks for text in block[at]} for at in range(len(others)))
    pairs = zip(others, found, strict=True)
    return {table.name(column): sorted(texts) for column, texts in pairs if len(texts) > 1}
