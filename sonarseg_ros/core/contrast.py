"""Each cell against its background, as (x - b) / (x + b).

That is half the logarithm of their ratio while they are close, but it stays within -1 and 1, so neither a glint
nor a zero can outweigh its neighbours.
"""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import BLOCK, HISTORY_ROWS, MISSING, RECENT_ROWS, RECENT_STRIPS, TILE, WATER

_TAPER = 2


@kernel
def _compare(
    cells: np.ndarray,
    surface: np.ndarray,
    bottom: np.ndarray,
    end: int,
    response: float,
    recent: np.ndarray,
    level: np.ndarray,
    marks: np.ndarray,
    first_cells: np.ndarray,
) -> None:
    boost, one, zero = np.float32(max(1 / response, 1)), np.float32(1), np.float32(0)
    for row in range(end - BLOCK, end):
        strip, offset = divmod(row - TILE // 2, TILE)
        before, after, share = strip % RECENT_STRIPS, (strip + 1) % RECENT_STRIPS, np.float32((offset + 0.5) / TILE)
        first_cells[row % HISTORY_ROWS] = bottom[before] + share * (bottom[after] - bottom[before])
        if max(bottom[before], bottom[after]) >= cells.shape[1]:  # No slope leads out of open water.
            first_cells[row % HISTORY_ROWS] = cells.shape[1]
        first = int(first_cells[row % HISTORY_ROWS] + 0.5)
        values, earlier, later = cells[row % RECENT_ROWS], surface[before], surface[after]
        out, grey, mark = recent[row % len(recent)], level[row % HISTORY_ROWS], marks[row % HISTORY_ROWS]
        for cell in range(len(values)):
            seabed = earlier[cell] + share * (later[cell] - earlier[cell])
            contrast = boost * (values[cell] - seabed) / (values[cell] + seabed)
            contrast = one if contrast > one else contrast
            out[cell] = -one if contrast < -one else contrast
        for cell in range(len(values) if response > 1 else 0):  # At 2, this is the contrast of the square roots.
            out[cell] /= one + np.float32(response - 1) * np.sqrt(abs(one - out[cell] * out[cell]))
        for cell in range(len(values)):
            contrast = out[cell]
            known = contrast == contrast
            grey[cell] = np.int32((contrast if known else -one) * np.float32(127) + np.float32(128.5))
            mark[cell] = 0 if known else MISSING
            out[cell] = contrast if known else zero
        for cell in range(min(first, len(values))):
            out[cell] = 0
            mark[cell] |= WATER
        # The first return rises over a few cells, more on a slope, and some sonars taper the last few.
        fringe = 3 + int(abs(bottom[after] - bottom[before]) / 4) + first // 50 if first else 0
        for cell in range(first, min(first + fringe, len(values))):
            out[cell] = 0
        out[-_TAPER:] = 0


class Contrast:
    def __init__(self, width: int) -> None:
        self.recent = np.zeros((2 * BLOCK, width), np.float32)
        """The latest rows, with 0 in the water column and where data is missing."""
        self.level = np.zeros((HISTORY_ROWS, width), np.uint8)
        """The contrast as a picture: 128 is the background."""
        self.marks = np.zeros((HISTORY_ROWS, width), np.uint8)
        self.first_cells = np.zeros(HISTORY_ROWS)
        """For each row, where the seabed begins."""

    def update(self, cells: np.ndarray, surface: np.ndarray, bottom: np.ndarray, end: int, response: float) -> None:
        """Work out the block of rows before `end`."""
        _compare(cells, surface, bottom, end, response, self.recent, self.level, self.marks, self.first_cells)
