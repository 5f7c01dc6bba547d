"""Evens out the gain from ping to ping, and with it the scale of the samples."""

import numpy as np

from sonarseg_ros.core.compiled import kernel

_SEGMENTS = 12
_MEMORY = 8
# The mean level creeps back to this, so that small errors cannot add up over a dive.
_MEAN_LEVEL = 0.2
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
def _even_out(block: np.ndarray, usual: np.ndarray, gain: float, follow: bool) -> float:
    width = block.shape[1]
    means, ratios = np.empty(_SEGMENTS), np.empty(_SEGMENTS)
    for row in range(len(block)):
        cells = block[row]
        compared, filled, level = 0, 0, 0.0
        for segment in range(_SEGMENTS):
            part = cells[segment * width // _SEGMENTS : (segment + 1) * width // _SEGMENTS]
            total = np.float32(0)
            for cell in range(len(part)):
                total += part[cell]
            means[segment] = total / len(part)
            if 0 < means[segment] < np.inf:
                filled, level = filled + 1, level + means[segment]
                if usual[segment] > 0:
                    ratios[compared] = means[segment] / (usual[segment] * gain)
                    compared += 1
        gain = gain or level / max(filled, 1) / _MEAN_LEVEL
        own = gain or 1.0
        if follow and filled:
            change = _common_change(ratios[:compared])
            own = gain * change
            gain *= np.sqrt(change) * (level / filled / own / _MEAN_LEVEL) ** _LEAK
            for segment in range(_SEGMENTS):
                if 0 < means[segment] < np.inf:
                    usual[segment] += (means[segment] / own - usual[segment]) / (_MEMORY if usual[segment] else 1)
        scale = np.float32(1 / own)
        for cell in range(width):
            cells[cell] *= scale
    return gain


class Flicker:
    def __init__(self) -> None:
        self._usual = np.zeros(_SEGMENTS)
        self._gain = 0.0

    def remove(self, block: np.ndarray, follow: bool) -> None:
        """Divide each row by its gain; without `follow`, by one fixed scale."""
        self._gain = _even_out(block, self._usual, self._gain, follow)
