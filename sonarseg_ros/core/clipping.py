"""Gives clipped highlights some of their height back."""

import numpy as np

from sonarseg_ros.core.compiled import kernel

_BOOST = 3.0
_INFINITY_BITS = 0x7F800000


@kernel
def _highest(values: np.ndarray) -> float:
    # Floats that are not negative order as their bits do, and a maximum of integers vectorises.
    bits, highest = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        highest = np.int32(max(highest, bits[index] if bits[index] < _INFINITY_BITS else np.int32(0)))
    return np.array([highest], np.int32).view(np.float32)[0]


@kernel
def _restore(block: np.ndarray, ceiling: float, rate: float, usual: np.ndarray) -> float:
    values = block.reshape(-1)
    ceiling = max(ceiling, _highest(values))
    top, near_top = np.float32(0.998 * ceiling), np.float32(0.97 * ceiling)
    at = near = np.int32(0)
    for index in range(len(values)):
        at, near = np.int32(at + np.int32(values[index] >= top)), np.int32(near + np.int32(values[index] >= near_top))
    if at < 8 or 3 * at < near:  # Levels pile up at the ceiling only if they clip.
        usual *= np.float32(1 - rate)
        return ceiling
    # A lone clipped cell is speckle that barely reached the ceiling. A run of them is far above it.
    runs, share = np.zeros(block.shape, np.float32), np.zeros(len(usual), np.float32)
    for row in range(len(block)):
        cells, run = block[row], runs[row]
        for cell in range(len(cells) - 2):
            run[cell + 1] = (cells[cell] >= near_top) & (cells[cell + 1] >= near_top) & (cells[cell + 2] >= near_top)
        for cell in range(len(cells)):
            share[cell] += run[cell] / np.float32(len(block))
    for cell in range(len(usual)):
        # Where the seabed itself clips, a run is no news.
        before = share[cell] if rate == 1 else usual[cell]
        usual[cell] += rate * (share[cell] - usual[cell])
        share[cell] = (_BOOST - 1) * max(1 - 2 * before, 0)
    for row in range(len(block)):
        cells, run = block[row], runs[row]
        for cell in range(len(cells)):
            cells[cell] *= np.float32(1) + run[cell] * share[cell]
    return ceiling


class Clipping:
    def __init__(self, width: int) -> None:
        self._ceiling = 0.0
        self._usual = np.zeros(width, np.float32)
        self._blocks = 0

    def restore(self, block: np.ndarray) -> None:
        self._blocks += 1
        self._ceiling = _restore(block, self._ceiling, max(1 / self._blocks, 0.2), self._usual)
