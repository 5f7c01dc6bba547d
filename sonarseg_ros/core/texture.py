"""The contrast pooled at two scales, and how much bare seabed varies at each."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, HISTORY_ROWS, STRIPS, TILE
from sonarseg_ros.core.medians import fill_gaps, running_rank, sort_columns, stretch_tiles

_SCALES = 2
# Above the median, so that the edge of a patch of ripples counts as ripples.
_RANK = 0.6


@kernel
def _pool(recent: np.ndarray, end: int, pooled: np.ndarray) -> None:
    size, width = recent.shape
    narrow, wide = np.zeros(width + 2, np.float32), np.zeros(width + 6, np.float32)
    for index in range(BLOCK + 2):
        row = end - BLOCK - 1 + index
        a, b, c, d = recent[(row - 3) % size], recent[(row - 2) % size], recent[(row - 1) % size], recent[row % size]
        e, f, g = recent[(row + 1) % size], recent[(row + 2) % size], recent[(row + 3) % size]
        for cell in range(width):
            narrow[cell + 1] = (c[cell] + d[cell] + d[cell] + e[cell]) * np.float32(1 / 16)
        for cell in range(width):
            wide[cell + 3] = (a[cell] + b[cell] + c[cell] + d[cell] + e[cell] + f[cell] + g[cell]) * np.float32(1 / 49)
        fine, coarse = pooled[0, index], pooled[1, index]
        for cell in range(width):
            fine[cell] = narrow[cell] + narrow[cell + 1] + narrow[cell + 1] + narrow[cell + 2]
        for cell in range(width):
            total = wide[cell]
            for shift in range(1, 7):
                total += wide[cell + shift]
            coarse[cell] = total


@kernel
def _measure(pooled: np.ndarray, marks: np.ndarray, end: int, energy: np.ndarray) -> None:
    """Each tile's mean square, from every other row. It is NaN where the tile touches water or missing data."""
    squares = np.empty(pooled.shape[1], np.float32)
    for index in range(STRIPS):
        row = end - BLOCK + index * TILE
        a, b, c, d = (
            pooled[index * TILE + 2],
            pooled[index * TILE + 4],
            pooled[index * TILE + 6],
            pooled[index * TILE + 8],
        )
        for cell in range(len(squares)):
            squares[cell] = a[cell] * a[cell] + b[cell] * b[cell] + c[cell] * c[cell] + d[cell] * d[cell]
        out = energy[row // TILE % len(energy)]
        top, foot = marks[row % HISTORY_ROWS].view(np.uint64), marks[(row + TILE - 1) % HISTORY_ROWS].view(np.uint64)
        for tile in range(len(out)):
            total = np.float32(0)
            for cell in range(TILE):
                total += squares[tile * TILE + cell]
            out[tile] = np.float32(np.nan) if top[tile] | foot[tile] else total * np.float32(2 / TILE**2)


@kernel
def _local_deviation(energy: np.ndarray, end: int, out: np.ndarray) -> None:
    """From this block and the last. Quantiles keep objects out of it."""
    tiles = energy.shape[1]
    stack, known = np.empty((2 * STRIPS, tiles), np.float32), np.zeros(tiles, np.int32)
    for index in range(len(stack)):
        strip = energy[(end // TILE - 1 - index) % len(energy)]
        for tile in range(tiles):
            stack[index, tile] = strip[tile] if strip[tile] == strip[tile] else np.float32(np.inf)
            known[tile] += strip[tile] == strip[tile]
    sort_columns(stack)
    middle, local = np.empty(tiles, np.float32), np.empty(tiles, np.float32)
    for tile in range(tiles):
        middle[tile] = np.sqrt(stack[known[tile] // 2, tile]) if known[tile] else np.nan
    if fill_gaps(middle):
        running_rank(middle, _RANK, local)
        stretch_tiles(local, out)


@kernel
def _update(
    recent: np.ndarray, marks: np.ndarray, end: int, pooled: np.ndarray, energy: np.ndarray, deviations: np.ndarray
) -> None:
    _pool(recent, end, pooled)
    for scale in range(_SCALES):
        _measure(pooled[scale], marks, end, energy[scale])
        _local_deviation(energy[scale], end, deviations[scale])


class Texture:
    """The first index of each array is the scale: 3 x 3 cells weighted to the centre, then 7 x 7."""

    def __init__(self, width: int) -> None:
        self.pooled = np.empty((_SCALES, BLOCK + 2, width), np.float32)
        """The latest block, with a row more at each end."""
        self.energy = np.full((_SCALES, HISTORY_ROWS // TILE, width // TILE), np.nan, np.float32)
        """For each tile of seabed, the mean square of `pooled`."""
        self.deviations = np.ones((_SCALES, width), np.float32)
        """For each cell along range, the deviation of `pooled` on the seabed nearby."""

    def update(self, recent: np.ndarray, marks: np.ndarray, end: int) -> None:
        """Take in the block of rows before `end`, before its seeds are marked."""
        _update(recent, marks, end, self.pooled, self.energy, self.deviations)
