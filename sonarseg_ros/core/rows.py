"""The grids on which the stages work, how far each trails the newest ping, and the one type that keeps old rows.

A cell is a power of two of neighbouring samples. A strip is TILE rows, and a tile is TILE cells of a strip.
A patch, which is what the detector resolves, is PATCH rows by PATCH cells.
"""

from math import prod
from typing import Any

import numpy as np

TILE = 8
PATCH = 4
BLOCK = 32
"""Rows taken in, and given out, by one step. A row's width is a multiple of it too."""
STRIPS = BLOCK // TILE
PATCHES = BLOCK // PATCH

STRIP_LAG = 2
"""The background of a strip is a median over this many on each side."""
CONTRAST_LAG = STRIP_LAG * TILE + TILE // 2
"""Rows are interpolated between the middles of strips."""
POOL_REACH = 2
MARK_LAG = 24
"""Pooling needs POOL_REACH rows more, and the detector's hints come in whole strips."""
LABEL_LAG = 32
"""What is left lets regions grow backward."""
SCORE_LAG = 72
"""The detector's scores wait for more of the surroundings. With a block and an object's margin, it is under 128."""

LONGEST_PIECE = 1536
"""Rows after which a contact that has not ended is reported as a piece: 100 m at 1.5 m/s and 20 pings a second."""
HISTORY_ROWS = LONGEST_PIECE + 256
_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `np.empty`, but on a cache line. A vector that straddles two takes twice as long to load."""
    size = prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -room.__array_interface__["data"][0] % _CACHE_LINE)


class History:
    """The latest rows of a stream, by their numbers. Any run of them is contiguous, so no kernel sees a ring.

    At least `kept` rows stay before those last added. The stream starts at row `-lag`, after a few rows of `fill`.
    With no `dtype` the rows are any objects, and a run of them is a copy.
    """

    def __init__(self, kept: int, fill: Any, dtype: Any = None, width: int | None = None, lag: int = 0) -> None:
        length, before = 2 * kept + (BLOCK if width else 8 * BLOCK), min(kept, BLOCK)
        self._rows: Any = [fill] * length if dtype is None else aligned((length, width) if width else (length,), dtype)
        if dtype is not None:
            self._rows[:before] = fill
        self._kept, self._first = kept, -lag - before
        self.end = -lag
        """The number of the next row."""

    def grow(self, count: int) -> Any:
        """Add at most BLOCK rows, and return them to be filled."""
        start = self.end - self._first
        if start + count > len(self._rows):
            self._rows[: self._kept] = self._rows[start - self._kept : start]
            self._first, start = self.end - self._kept, self._kept
        self.end += count
        return self._rows[start : start + count]

    def append(self, rows: Any) -> None:
        self.grow(len(rows))
        self._rows[self.end - self._first - len(rows) : self.end - self._first] = rows

    def replace(self, start: int, rows: Any) -> None:
        self._rows[start - self._first : start - self._first + len(rows)] = rows

    def latest(self, count: int, lag: int = 0) -> Any:
        """The `count` rows before the last `lag`."""
        stop = self.end - lag - self._first
        return self._rows[stop - count : stop]

    def between(self, start: int, stop: int) -> Any:
        if not self._first <= start <= stop <= self.end:
            raise IndexError(f"rows {start} to {stop} are not among those kept, {self._first} to {self.end}")
        return self._rows[start - self._first : stop - self._first]

    def __getitem__(self, row: int) -> Any:
        return self.between(row, row + 1)[0]
