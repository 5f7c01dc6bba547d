"""The coverage of a whole dive as one picture of bounded size."""

from typing import NamedTuple

import numpy as np

from sonarseg_ros.survey.grid import CELL, TILE, CoverageGrid, Key

MOST_CELLS = 512 * 512
_COARSEST = 32
"""Cells to one of the overview's. Any coarser, and a swath would no longer fill one."""
_REACH = 63
"""Tiles to each side of the vehicle that fit at the coarsest."""


class Picture(NamedTuple):
    passes: np.ndarray
    """The fewest within each cell, so that no gap is hidden. Rows run north, and columns east."""
    west: float
    south: float
    cell: float


class Overview:
    def __init__(self) -> None:
        self.grid = CoverageGrid(bounded=True)
        self.changed = True
        self._shrink, self._here = 1, (0, 0)
        self._small: dict[Key, np.ndarray] = {}

    def add(self, quads: np.ndarray) -> set[Key]:
        """Returns the tiles that they touch."""
        for key in (touched := self.grid.add(quads)):
            self._small.pop(key, None)
            self._here, self.changed = key, True
        return touched

    def draw(self) -> Picture:
        keys, self.changed = np.array(list(self.grid) or [(0, 0)]), False
        if _cells(keys, _COARSEST) > MOST_CELLS:
            keys = keys[(np.abs(keys - self._here) <= _REACH).all(axis=1)]
        shrink = next(2**power for power in range(_COARSEST.bit_length()) if _cells(keys, 2**power) <= MOST_CELLS)
        known, self._shrink, self._small = self._small if shrink == self._shrink else {}, shrink, {}
        size, corner = TILE // shrink, keys.min(axis=0)
        passes = np.zeros((np.ptp(keys, axis=0)[::-1] + 1) * size, np.uint8)
        for (column, row), (left, foot) in zip(keys.tolist(), ((keys - corner) * size).tolist(), strict=True):
            if (small := known.get((column, row))) is None:
                small = self.grid.passes((column, row)).reshape(size, shrink, size, shrink).min(axis=1).min(axis=2)
            passes[foot : foot + size, left : left + size] = self._small[column, row] = small
        west, south = (corner * TILE * CELL).tolist()
        return Picture(passes, west, south, CELL * shrink)


def _cells(keys: np.ndarray, shrink: int) -> float:
    return float(np.prod(np.ptp(keys, axis=0) + 1.0)) * (TILE / shrink) ** 2
