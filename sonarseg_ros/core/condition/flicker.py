"""Evens out the gain from ping to ping, and with it the scale of the samples."""

import numpy as np

from sonarseg_ros.core.arithmetic import INF, ONE, ZERO, exp, f32, greater, lesser, log
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import BLOCK

_MOST_SEGMENTS, _FEWEST_SEGMENTS = 16, 6
_MEMORY = f32(8)
# The mean root creeps back to 1, so that small errors cannot add up over a dive.
_LEAK = f32(1 / 2000)


@helper
def _common_change(changes: np.ndarray, count: int) -> float:
    """The change that nearly all segments share. An object or a long shadow changes only some."""
    low = middle = high = INF
    for index in range(count):  # Counting has no branch to mispredict, as sorting would.
        value, rank = changes[index], 0
        for other in range(_MOST_SEGMENTS):
            rank += changes[other] <= value
        low = lesser(value if rank > count // 6 else INF, low)
        middle = lesser(value if rank > count // 2 else INF, middle)
        high = lesser(value if rank >= count - count // 6 else INF, high)
    return lesser(greater(middle, lesser(high + high, ZERO)), greater(low + low, ZERO))


@kernel
def _even_out(roots: np.ndarray, follow: bool, gain: float, usual: np.ndarray, scratch: np.ndarray) -> float:
    """`gain` and each segment's `usual` level are logarithms, and NaN until there is data."""
    parts = roots.shape[1] // BLOCK
    length = -(-parts // _MOST_SEGMENTS)
    levels, changes, gain = scratch[0], scratch[1], f32(gain)
    for row in range(len(roots)):
        cells, mean, filled, compared = roots[row], ZERO, 0, 0
        for segment in range(_MOST_SEGMENTS):
            total = ZERO
            for part in range(segment * length, min((segment + 1) * length, parts)):
                for cell in range(BLOCK):
                    total += cells[np.uint64(part * BLOCK + cell)]
            levels[segment] = total / f32(length * BLOCK) if total > 0 else np.nan
            mean, filled = mean + greater(levels[segment], ZERO), filled + (total > 0)
        for segment in range(len(levels)):
            levels[segment] = log(levels[segment])
            changes[segment] = INF
        for segment in range(_MOST_SEGMENTS):
            change = levels[segment] - usual[segment] - gain
            changes[compared] = lesser(change, INF)
            compared += change == change
        mean = log(mean / f32(filled))
        own = gain = gain if gain == gain else mean
        if follow and filled:
            change = _common_change(changes, compared) if compared >= _FEWEST_SEGMENTS else ZERO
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
        self._scratch = np.empty((2, _MOST_SEGMENTS), f32)

    def remove(self, roots: np.ndarray, follow: bool) -> None:
        """Divide each row by its gain; without `follow`, by one fixed scale."""
        self._gain = _even_out(roots, follow, self._gain, self._usual, self._scratch)
