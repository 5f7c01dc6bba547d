"""How far a candidate stands out from the seabed around it."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import TILE
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE

_SURROUND = 6


@kernel
def _clutter(energy: np.ndarray, whole: np.void, end: int) -> float:
    """The root mean square of one scale's pooled contrast around the box."""
    top, foot = whole["first_row"] // TILE, whole["last_row"] // TILE
    left, right = whole["first_cell"] // TILE, whole["last_cell"] // TILE
    total, count = 0.0, 0
    for strip in range(max(top - _SURROUND - 2, 0), min(foot + _SURROUND + 1, end // TILE)):
        for tile in range(max(left - _SURROUND, 0), min(right + _SURROUND + 1, energy.shape[1])):
            value = energy[strip % len(energy), tile]
            if value == value and not (top - 1 <= strip <= foot + 1 and left - 1 <= tile <= right + 1):
                total, count = total + value, count + 1
    return np.sqrt(total / count) if count else 1.0


def features(candidate, energy, end):
    whole, lit, unlit = candidate[WHOLE], candidate[LIT], candidate[UNLIT]
    return _clutter(energy[0], whole, end), _clutter(energy[1], whole, end)


def weigh(candidates, closed, energy, end):
    out = np.zeros(len(candidates))
    for index in np.flatnonzero(closed):
        candidate = candidates[index]
        fine, coarse = features(candidate, energy, end)
        z = []
        for part in (candidate[LIT], candidate[UNLIT]):
            area = part["area"]
            noise = max(coarse, 0.02) * (49 / max(area, 1)) ** 0.35
            z.append(abs(part["grey"] / max(area, 1) - 128) / 127 / noise if area else 0)
        out[index] = np.hypot(*z) * (1.3 if min(z) > 0 else 1) / 10
    return out
