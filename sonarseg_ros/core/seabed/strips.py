"""The thinned view of the waterfall on which the seabed is modelled.

Means are taken of square roots: a glint moves them little, and unlike logarithms they bear zeros.
"""

import numpy as np

from sonarseg_ros.core.arithmetic import ZERO, exp, f32, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import TILE

LEAST_ROOT = f32(0.02)
"""Added before a logarithm, where the mean root is 1: anything 68 dB down is alike."""


@kernel
def summarise(roots: np.ndarray, means: np.ndarray, levels: np.ndarray) -> None:
    """For each strip, the mean root of each cell, and the log amplitude of each tile. NaN where there is no data."""
    for strip in range(len(means)):
        rows, mean, level = roots[strip * TILE : (strip + 1) * TILE], means[strip], levels[strip]
        for cell in range(len(mean)):
            total = count = ZERO
            for row in range(TILE):
                value = rows[row, cell]
                total, count = total + (value if value == value else ZERO), count + f32(value == value)
            mean[cell] = total / count
        for tile in range(len(level)):
            total = count = ZERO
            for cell in range(TILE):
                value = mean[tile * TILE + cell]
                total, count = total + (value if value == value else ZERO), count + f32(value == value)
            level[tile] = total / count
        for tile in range(len(level)):
            level[tile] = f32(2) * log(level[tile] + LEAST_ROOT)


@helper
def first_tile(bottom: float, tiles: int) -> int:
    """The first tile that holds only seabed, or `tiles`."""
    return min(int(np.ceil(bottom / TILE)), tiles)


@kernel
def levelling_factors(levels: np.ndarray, factors: np.ndarray) -> None:
    """For each cell, what brings the root of these tiles' log levels to 1. It is interpolated between their middles."""
    tiles = np.empty(levels.shape[1], f32)
    for strip in range(len(levels)):
        level, out = levels[strip], factors[strip]
        for tile in range(len(level)):
            tiles[tile] = exp(f32(-0.5) * level[tile])
        inner = out[TILE // 2 :]
        for tile in range(len(level) - 1):
            start, end = tiles[tile], tiles[tile + 1]
            for cell in range(TILE):
                inner[TILE * tile + cell] = start + (end - start) * f32((cell + 0.5) / TILE)
        for cell in range(TILE // 2):
            out[cell], out[len(out) - 1 - cell] = tiles[0], tiles[-1]
