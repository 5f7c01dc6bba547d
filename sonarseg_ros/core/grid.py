"""The grids on which the stages work, and how far each stage trails the newest ping.

A cell is a power of two of neighbouring samples. A strip is TILE rows, and a tile is TILE cells of a strip.
Arrays that roll are indexed by row (or strip) number modulo their length.
"""

TILE = 8
BLOCK = 32
"""Rows taken in, and given out, by one step."""
STRIPS = BLOCK // TILE

STRIP_LAG = 2
"""The background of a strip needs this many beyond it."""
CONTRAST_LAG = STRIP_LAG * TILE + TILE // 2
"""Rows are interpolated between the middles of strips."""
MARK_LAG = 24
"""Pooling needs a few rows more."""
LABEL_LAG = 32
"""What is left lets regions grow backward and contacts close."""

RECENT_ROWS = 128
RECENT_STRIPS = RECENT_ROWS // TILE
LONGEST_PIECE = 1024
"""Rows after which a contact that has not ended is reported as a piece."""
HISTORY_ROWS = LONGEST_PIECE + 256

# What is known of a cell, as bits.
BRIGHT, DARK, SEED, GROWN, WATER, MISSING, DIM = 1, 2, 4, 8, 16, 32, 64


def history_slots(rows: range) -> slice:
    """Where rows of one block lie in an array of HISTORY_ROWS."""
    return slice(rows.start % HISTORY_ROWS, rows.start % HISTORY_ROWS + len(rows))
