"""TVG re-compensation: the three-term range gain, fitted by running normal equations that forget."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIPS, TILE

# Tiles this far from the curve, in nepers, are more likely objects or shadows than seabed.
_OUTLIER = 1.0
_OUTLIER_WEIGHT = 0.05


@kernel
def _solve(system: np.ndarray) -> np.ndarray:
    """Gauss-Jordan on 3 x 4. Numba's own solver would need SciPy on the vehicle."""
    rows = system.copy()
    for pivot in range(3):
        rows[pivot, pivot] += 1e-9 * rows[pivot, pivot] + 1e-9
    for pivot in range(3):
        for row in range(3):
            factor = rows[row, pivot] / rows[pivot, pivot] if row != pivot else 0.0
            for column in range(4):
                rows[row, column] -= factor * rows[pivot, column]
    return np.array([rows[0, 3] / rows[0, 0], rows[1, 3] / rows[1, 1], rows[2, 3] / rows[2, 2]])


@kernel
def _refit(
    levels: np.ndarray,
    count: int,
    bottom: np.ndarray,
    keep: float,
    terms: np.ndarray,
    system: np.ndarray,
    curve: np.ndarray,
) -> None:
    fitted = system[2, 2] > 0
    system *= keep
    for strip in range(count - STRIPS, count):
        slot = strip % RECENT_STRIPS
        for tile in range(int(np.ceil(bottom[slot] / TILE)), len(curve)):
            level = levels[slot, tile]
            if level == level:
                weight = _OUTLIER_WEIGHT if fitted and abs(level - curve[tile]) > _OUTLIER else 1.0
                for row in range(3):
                    for column in range(3):
                        system[row, column] += weight * terms[tile, row] * terms[tile, column]
                    system[row, 3] += weight * terms[tile, row] * level
    spreading, absorption, offset = _solve(system)
    for tile in range(len(curve)):
        curve[tile] = spreading * terms[tile, 0] + absorption * terms[tile, 1] + offset


class RangeGain:
    def __init__(self, tiles: int, first_tile: float = 0.0) -> None:
        """`first_tile` is the range of the first sample, in tiles."""
        ranges = (first_tile + np.arange(tiles) + 0.5) / (first_tile + tiles)
        self._terms = np.column_stack([np.log(ranges), ranges, np.ones(tiles)])
        self._system = np.zeros((3, 4))
        self.curve = np.zeros(tiles, np.float32)
        """For each tile along range, the natural logarithm of the seabed's level."""

    def update(self, levels: np.ndarray, count: int, bottom: np.ndarray, memory: int) -> None:
        """Learn from the seabed tiles of the newest strips. Older ones fade over `memory` rows."""
        _refit(levels, count, bottom, 1 - STRIPS * TILE / memory, self._terms, self._system, self.curve)
