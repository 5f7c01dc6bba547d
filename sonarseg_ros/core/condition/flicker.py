"""Evens out the gain from ping to ping, and with it the scale of the samples."""

from math import isnan

import numpy as np

from sonarseg_ros.core.arithmetic import INF, NAN, ONE, ZERO, exp, f32, greater, lesser, log, within
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import BLOCK

_MOST_SEGMENTS, _FEWEST_SEGMENTS = 12, 6
_ROWS = 16
"""That are compared with the same usual levels, in one vector."""
_FOLLOW = f32(3 / 4)
# The mean root creeps back to 1, so that small errors cannot add up over a dive.
_LEAK = f32(1 / 2000)
_LOW, _MIDDLE, _HIGH, _MEAN, _COUNT, _GAIN = range(6)


@helper
def _summarise(levels: np.ndarray, usual: np.ndarray, changes: np.ndarray, out: np.ndarray) -> None:
    """For each row, the median of its segments' changes and those a sixth from each end. Counting has no branch."""
    for row in range(_ROWS):
        total = filled = count = ZERO
        for segment in range(_MOST_SEGMENTS):
            mean = levels[segment, row]
            total, filled = total + greater(mean, ZERO), filled + f32(mean > 0)
            levels[segment, row] = log(mean) if mean > 0 else NAN
            changes[segment, row] = lesser(levels[segment, row] - usual[segment], INF)
            count += f32(changes[segment, row] < INF)
        out[_LOW, row] = out[_MIDDLE, row] = out[_HIGH, row] = INF
        out[_MEAN, row], out[_COUNT, row] = log(total / filled), count
    for segment in range(_MOST_SEGMENTS):
        for row in range(_ROWS):
            value, rank, count = changes[segment, row], ZERO, out[_COUNT, row]
            for other in range(_MOST_SEGMENTS):
                rank += f32(changes[other, row] <= value)
            out[_LOW, row] = lesser(value if f32(6) * rank > count else INF, out[_LOW, row])
            out[_MIDDLE, row] = lesser(value if f32(2) * rank > count else INF, out[_MIDDLE, row])
            out[_HIGH, row] = lesser(value if f32(6) * rank >= f32(5) * count else INF, out[_HIGH, row])


@kernel
def _even_out(roots: np.ndarray, follow: bool, gain: float, usual: np.ndarray, scratch: np.ndarray) -> float:
    """`gain` and each segment's `usual` level are logarithms, and NaN until there is data."""
    length = -(-roots.shape[1] // (BLOCK * _MOST_SEGMENTS)) * BLOCK
    levels, found, gain = scratch[0], scratch[2], f32(gain)
    for first in range(0, len(roots), _ROWS):
        for row in range(_ROWS):
            for segment in range(_MOST_SEGMENTS):
                total, part = ZERO, roots[first + row, segment * length : (segment + 1) * length]
                for cell in range(len(part)):
                    total += part[cell]
                levels[segment, row] = total / f32(len(part))
        _summarise(levels, usual, scratch[1], found)
        for row in range(_ROWS):
            own = gain = gain if gain == gain else found[_MEAN, row]
            if follow and found[_COUNT, row] >= _FEWEST_SEGMENTS:
                # Only a change that nearly all segments share is of the gain. An object or its shadow changes some.
                low, high = f32(2) * (found[_LOW, row] - gain), f32(2) * (found[_HIGH, row] - gain)
                change = within(found[_MIDDLE, row] - gain, lesser(high, ZERO), greater(low, ZERO))
                own, gain = gain + change, gain + change / f32(2) + _LEAK * (found[_MEAN, row] - gain)
            found[_GAIN, row], scale, cells = own, exp(-own) if own == own else ONE, roots[first + row]
            for cell in range(len(cells)):
                cells[cell] *= scale
        for segment in range(_MOST_SEGMENTS):
            total = count = ZERO
            for row in range(_ROWS):
                level = levels[segment, row] - found[_GAIN, row]
                total, count = total + (level if level == level else ZERO), count + f32(level == level)
            if count:
                old = usual[segment]
                usual[segment] = old + _FOLLOW * (total / count - old) if old == old else total / count
    return gain


class Flicker:
    def __init__(self) -> None:
        self._gain = float("nan")
        self._usual = np.full(_MOST_SEGMENTS, np.nan, f32)
        self._scratch = np.empty((3, _MOST_SEGMENTS, _ROWS), f32)

    def remove(self, roots: np.ndarray, follow: bool) -> None:
        """Divide each row by its gain; without `follow`, by one fixed scale."""
        if follow and isnan(self._gain):  # The first rows have none before them, so they are compared with themselves.
            self._gain = _even_out(roots[:_ROWS].copy(), False, self._gain, self._usual, self._scratch)
        self._gain = _even_out(roots, follow, self._gain, self._usual, self._scratch)
