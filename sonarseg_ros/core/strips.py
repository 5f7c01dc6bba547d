"""The thinned view of the waterfall on which everything is estimated."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import HISTORY_ROWS, RECENT_STRIPS, STRIPS, TILE
from sonarseg_ros.core.stdf import stdf_row

FILTERED_ROW = 2
"""The row of each strip on which STDF is centred."""


@kernel
def _tile_means(values: np.ndarray, out: np.ndarray) -> None:
    for tile in range(len(out)):
        total = count = np.float32(0)
        for cell in range(TILE):
            value = values[tile * TILE + cell]
            total += value if value == value else np.float32(0)
            count += np.float32(value == value)
        out[tile] = total / count


@kernel
def _summarise(
    block: np.ndarray, first: int, roots: np.ndarray, filtered: np.ndarray, levels: np.ndarray, textures: np.ndarray
) -> None:
    for index in range(STRIPS):
        slot, rows = (first + index) % RECENT_STRIPS, block[index * TILE : (index + 1) * TILE]
        root = roots[slot]
        for cell in range(len(root)):
            total = count = np.float32(0)
            for row in range(TILE):
                value = rows[row, cell]
                total += np.sqrt(value if value == value else np.float32(0))
                count += np.float32(value == value)
            root[cell] = total / count
        _tile_means(root, levels[slot])
        stdf_row(rows[FILTERED_ROW - 1], rows[FILTERED_ROW], rows[FILTERED_ROW + 1], filtered[slot])
        _tile_means(filtered[slot], textures[slot])
        for tile in range(levels.shape[1]):
            level = (levels[slot, tile] + np.float32(1e-3)) ** 2
            levels[slot, tile], textures[slot, tile] = (
                np.log(level),
                np.log(textures[slot, tile] / level + np.float32(1e-3)),
            )


class Strips:
    """Means are taken of square roots: a glint moves them little, and unlike logarithms they bear zeros."""

    def __init__(self, width: int) -> None:
        self.roots = np.full((RECENT_STRIPS, width), np.nan, np.float32)
        """For each cell, the mean square root over the strip."""
        self.filtered = self.roots.copy()
        """For each cell, STDF."""
        self.levels = np.full((RECENT_STRIPS, width // TILE), np.nan, np.float32)
        """For each tile, the natural logarithm of its level."""
        self.textures = self.levels.copy()
        """For each tile, the natural logarithm of its mean STDF over its level."""
        self.history = np.full((HISTORY_ROWS // TILE, width // TILE), np.nan, np.float32)
        """The levels, as far back as a contact can reach."""
        self.count = 0

    def add(self, block: np.ndarray) -> None:
        _summarise(block, self.count, self.roots, self.filtered, self.levels, self.textures)
        slot, place = self.count % RECENT_STRIPS, self.count % len(self.history)
        self.history[place : place + STRIPS] = self.levels[slot : slot + STRIPS]
        self.count += STRIPS
