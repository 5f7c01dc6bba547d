"""Evens out the gain from ping to ping, and with it the scale of the samples."""

import numpy as np

from sonarseg_ros.core.compiled import kernel

_SEGMENTS = 12
_MEMORY = 8
# The gain creeps back to its first value, so that small errors cannot add up over a dive.
_LEAK = 1 / 2000


@kernel
def _common_change(ratios: np.ndarray) -> float:
    """The change that nearly all segments share. An object or a long shadow changes only some."""
    count = len(ratios)
    for last in range(1, count):
        for index in range(last, 0, -1):
            low, high = min(ratios[index - 1], ratios[index]), max(ratios[index - 1], ratios[index])
            ratios[index - 1], ratios[index] = low, high
    if count < 4:
        return 1.0
    low, middle, high = ratios[count // 6], ratios[count // 2], ratios[count - 1 - count // 6]
    return min(max(middle, min(high * high, 1.0)), max(low * low, 1.0))


@kernel
def _even_out(block: np.ndarray, usual: np.ndarray, gains: np.ndarray, follow: bool) -> None:
    width = block.shape[1]
    means, ratios = np.empty(_SEGMENTS), np.empty(_SEGMENTS)
    for row in range(len(block)):
        cells = block[row]
        count = 0
        for segment in range(_SEGMENTS):
            part = cells[segment * width // _SEGMENTS : (segment + 1) * width // _SEGMENTS]
            total = np.float32(0)
            for cell in range(len(part)):
                total += part[cell]
            means[segment] = total
            if total > 0 and usual[segment] > 0:
                ratios[count] = total / (usual[segment] * gains[0])
                count += 1
        if gains[1] == 0:
            for cell in range(width):
                if cells[cell] > gains[1]:
                    gains[:] = cells[cell]
            if gains[1] == 0:
                continue
        change = _common_change(ratios[:count]) if follow else 1.0
        gain = gains[0] * change
        gains[0] *= change**0.5 * (gains[1] / gains[0]) ** _LEAK
        for segment in range(_SEGMENTS):
            level = means[segment] / gain
            if 0 < level < np.inf:
                usual[segment] += (level - usual[segment]) / (_MEMORY if usual[segment] else 1)
        scale = np.float32(1 / gain)
        for cell in range(width):
            cells[cell] *= scale


class Flicker:
    def __init__(self) -> None:
        self._usual = np.zeros(_SEGMENTS)
        self._gains = np.zeros(2)  # The present gain, and the first.

    def remove(self, block: np.ndarray, follow: bool) -> None:
        """Divide each row by its gain; without `follow`, by one fixed scale."""
        _even_out(block, self._usual, self._gains, follow)
