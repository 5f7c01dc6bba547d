"""The rolling waterfall: the latest pings, averaged along range into cells."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, RECENT_ROWS, TILE

_SHORTEST_PADDING = 16


@kernel
def _halve(values: np.ndarray, count: int, sums: np.ndarray) -> int:
    for index in range(count // 2):
        sums[index] = values[2 * index] + values[2 * index + 1]
    if count % 2:
        sums[count // 2] = 2 * values[count - 1]
    return (count + 1) // 2


@kernel
def _bin_rows(samples: np.ndarray, cell_size: int, cells: np.ndarray, first_row: int, scratch: np.ndarray) -> None:
    for row in range(len(samples)):
        ping, out = samples[row], cells[(first_row + row) % len(cells)]
        count = len(ping)
        while count and ping[count - 1] == 0:
            count -= 1
        if count and len(ping) - count < _SHORTEST_PADDING:
            count = len(ping)
        if cell_size == 1:
            for cell in range(count):
                out[cell] = ping[cell]
        else:
            count = _halve(ping, count, scratch[0])
            size, turn = 2, 0
            while size < cell_size:
                count = _halve(scratch[turn], count, scratch[1 - turn])
                size, turn = 2 * size, 1 - turn
            sums = scratch[turn]
            for cell in range(count):
                out[cell] = sums[cell]
        out[count:] = np.nan


@kernel
def _lift(cells: np.ndarray, floor: float) -> float:
    """Make the cells non-negative, and infinities missing. Many negative cells mean decibels or an offset."""
    values = cells.reshape(-1)
    negative = np.int32(0)
    for index in range(len(values)):
        negative = np.int32(negative + np.int32(values[index] < 0))
    if negative > len(values) // 50:
        for value in values:
            if -np.inf < value < floor:
                floor = value
    offset, zero = np.float32(floor), np.float32(0)
    for index in range(len(values)):
        value = values[index] - offset
        values[index] = (zero if value < zero else value) if abs(value) < np.float32(np.inf) else np.float32(np.nan)
    return floor


class Waterfall:
    """NaN marks cells with no data: lost samples, zero padding, and rows before the first or after the last."""

    def __init__(self, samples: int, max_cells: int) -> None:
        self.cell_size = 1 << ((samples - 1) // max_cells).bit_length()
        self.width = -(-samples // (self.cell_size * TILE)) * TILE
        self.cells = np.full((RECENT_ROWS, self.width), np.nan, np.float32)
        self.rows = 0
        self._floor = 0.0
        self._scratch = np.empty((2, self.width * self.cell_size // 2), np.float32)

    @property
    def room(self) -> int:
        """Rows until the block is full."""
        return BLOCK - self.rows % BLOCK

    def add(self, samples: np.ndarray) -> None:
        """Take up to `room` rows of contiguous float32."""
        # One signature serves writable and read-only input, so nothing compiles in mid-dive.
        samples = samples.view()
        samples.flags.writeable = False
        _bin_rows(samples, self.cell_size, self.cells, self.rows, self._scratch)
        self.rows += len(samples)

    def pad(self) -> None:
        """Fill the block with missing rows."""
        start = self.rows % RECENT_ROWS
        self.cells[start : start + self.room] = np.nan
        self.rows += self.room

    def newest_block(self) -> np.ndarray:
        """The block just filled, made non-negative. Later stages change it in place."""
        start = (self.rows - BLOCK) % RECENT_ROWS
        block = self.cells[start : start + BLOCK]
        self._floor = _lift(block, self._floor)
        return block
