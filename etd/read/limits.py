"""Limits far above real use. Past them a file is refused before it can exhaust memory or disk."""

MAX_LINE_BYTES = 4 << 20
MAX_COLUMNS = 200_000
MAX_UNPACKED_BYTES = 1 << 40
MAX_UNPACKED_RATIO = 500
RATIO_APPLIES_FROM_BYTES = 64 << 20
MAX_WORKBOOK_BYTES = 1 << 30
MAX_WORKBOOK_CELLS = 50_000_000
MAX_SPAN_YEARS = 30
"""For daily or finer readings. Monthly ones take little room, and bills go back further."""
MAX_BILL_MONTHS = 120
MAX_CELLS_IN_MEMORY = 2_000_000_000

MAX_GARBLED_SHARE = 0.05
GARBLED_ALWAYS_ALLOWED = 2
MAX_CONFLICT_SHARE = 1 / 5000
CONFLICTS_ALLOWED_FROM_ROWS = 100_000


def conflict_limit(rows: int) -> float:
    """Stamps that may have two values. A large export is not refused for a few: they are gaps."""
    return rows * MAX_CONFLICT_SHARE if rows >= CONFLICTS_ALLOWED_FROM_ROWS else 0


def unpacked_limit(packed_bytes: int) -> int:
    """The most that a compressed file of this size may unpack to."""
    by_ratio = max(RATIO_APPLIES_FROM_BYTES, packed_bytes * MAX_UNPACKED_RATIO)
    return min(by_ratio, MAX_UNPACKED_BYTES)
