"""Evens out the gain from ping to ping, and with it the scale of the samples."""

import numpy as np

from sonarseg_ros.core.arithmetic import INF, NAN, ONE, ZERO, exp, f32, greater, lesser, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import BLOCK

_MOST_SEGMENTS, _FEWEST_SEGMENTS = 16, 6
_MEMORY = f32(8)
# The mean root creeps back to 1, so that small errors cannot add up over a dive.
_LEAK = f32(1 / 2000)


@helper
def _common_change(changes: np.ndarray, count: int, ranked: np.ndarray) -> float:
    """The change that nearly all segments share. An object or a long shadow changes only some."""
    low = middle = high = INF
    for index in range(_MOST_SEGMENTS):  # Counting has no branch to mispredict, as sorting would.
        rank = np.int32(0)
        for other in range(_MOST_SEGMENTS):
            rank = np.int32(rank + (changes[other] <= changes[index]))
        ranked[0, index] = changes[index] if rank > count // 6 else INF
        ranked[1, index] = changes[index] if rank > count // 2 else INF
        ranked[2, index] = changes[index] if rank >= count - count // 6 else INF
    for index in range(_MOST_SEGMENTS):
        low, middle, high = lesser(ranked[0, index], low), lesser(ranked[1, index], middle), lesser(ranked[2, index], high)
    return lesser(greater(middle, lesser(high + high, ZERO)), greater(low + low, ZERO))


@kernel
def _even_out(roots: np.ndarray, follow: bool, gain: float, usual: np.ndarray, scratch: np.ndarray) -> float:
    """`gain` and each segment's `usual` level are logarithms, and NaN until there is data."""
    length = -(-roots.shape[1] // (BLOCK * _MOST_SEGMENTS)) * BLOCK
    levels, changes, gain = scratch[0], scratch[1], f32(gain)
    for row in range(len(roots)):
        cells, mean, filled, compared = roots[row], ZERO, 0, 0
        for segment in range(_MOST_SEGMENTS):
            total, part = ZERO, cells[segment * length : (segment + 1) * length]
            for cell in range(len(part)):
                total += part[cell]
            levels[segment] = total / f32(length) if total > 0 else NAN
            mean, filled = mean + greater(levels[segment], ZERO), filled + (total > 0)
        for segment in range(len(levels)):
            levels[segment] = log(levels[segment])
            change = levels[segment] - usual[segment] - gain
            changes[segment], compared = lesser(change, INF), compared + (change == change)
        mean = log(mean / f32(filled))
        own = gain = gain if gain == gain else mean
        if follow and filled:
            change = _common_change(changes, compared, scratch[2:]) if compared >= _FEWEST_SEGMENTS else ZERO
            own, gain = gain + change, gain + change / f32(2) + _LEAK * (mean - gain)
            for segment in range(len(levels)):
                level, old = levels[segment] - own, usual[segment]
                blend = old + (level - old) / _MEMORY
                usual[segment] = blend if blend == blend else level if level == level else old
        scale = exp(-own) if own == own else ONE
        for cell in range(len(cells)):
            cells[cell] *= scale
    return gain


class Flicker:
    def __init__(self) -> None:
        self._gain = float("nan")
        self._usual = np.full(_MOST_SEGMENTS, np.nan, f32)
        self._scratch = np.empty((5, _MOST_SEGMENTS), f32)

    def remove(self, roots: np.ndarray, follow: bool) -> None:
        """Divide each row by its gain; without `follow`, by one fixed scale."""
        self._gain = _even_out(roots, follow, self._gain, self._usual, self._scratch)
