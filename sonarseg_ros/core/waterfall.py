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
def _add_differences(ping: np.ndarray, cells: np.ndarray, cell_size: int, sums: np.ndarray) -> None:
    """Of single samples, and of cells, two cells apart."""
    sums *= 0.95
    for cell in range(0, len(ping) // cell_size - 2, 2):
        single = abs(ping[(cell + 2) * cell_size] - ping[cell * cell_size])
        averaged = abs(cells[cell + 2] - cells[cell]) / cell_size
        if single + averaged < np.inf:
            sums[0], sums[1] = sums[0] + single, sums[1] + averaged


class Waterfall:
    """NaN marks cells with no data: lost samples, zero padding, and rows before the first or after the last."""

    def __init__(self, samples: int, max_cells: int) -> None:
        self.cell_size = 1 << ((samples - 1) // max_cells).bit_length()
        self.width = -(-samples // (self.cell_size * TILE)) * TILE
        self.cells = np.full((RECENT_ROWS, self.width), np.nan, np.float32)
        self.rows = 0
        self._differences = np.zeros(2)
        self._scratch = np.empty((2, self.width * self.cell_size // 2), np.float32)

    @property
    def room(self) -> int:
        """Rows until the block is full."""
        return BLOCK - self.rows % BLOCK

    @property
    def smoothing(self) -> float:
        """How many times more the samples vary than the cells do. Near 1 if the sonar oversamples."""
        single, averaged = self._differences.tolist()
        return min(max(single / averaged, 1), self.cell_size**0.5) if averaged else 1.0

    def add(self, samples: np.ndarray) -> None:
        """Take up to `room` rows of contiguous float32."""
        # One signature serves writable and read-only input, so nothing compiles in mid-dive.
        samples = samples.view()
        samples.flags.writeable = False
        _bin_rows(samples, self.cell_size, self.cells, self.rows, self._scratch)
        if self.cell_size > 1 and self.room == BLOCK:
            _add_differences(samples[0], self.cells[self.rows % RECENT_ROWS], self.cell_size, self._differences)
        self.rows += len(samples)

    def pad(self) -> None:
        """Fill the block with missing rows."""
        start = self.rows % RECENT_ROWS
        self.cells[start : start + self.room] = np.nan
        self.rows += self.room

    def newest_block(self) -> np.ndarray:
        """The block just filled. Later stages change it in place."""
        start = (self.rows - BLOCK) % RECENT_ROWS
        return self.cells[start : start + BLOCK]
