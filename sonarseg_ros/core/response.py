"""How strongly the samples respond to a change of echo, so that one set of thresholds serves any sonar.

Speckle is the measuring rod. In amplitudes its deviation, which STDF gives, grows with the level, and in intensities
it is twice as large. In logarithms it is the same in the water column as on the seabed, and small against the level.
"""

from math import exp

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIPS, TILE
from sonarseg_ros.core.strips import Strips

_KEEP = 0.95
# Deviation over mean: that of smooth amplitudes, of a few looks in logarithms, and of a single look.
_SMOOTH_AMPLITUDES, _FEW_LOOKS, _SINGLE_LOOK = 0.2, 0.3, 0.64
# How far the log amplitude usually rises from water to seabed.
_USUAL_RISE, _GREATEST_RISE = 3.0, 4.0


@kernel
def _accumulate(levels: np.ndarray, textures: np.ndarray, count: int, bottom: np.ndarray, sums: np.ndarray) -> None:
    tiles = spread = covariance = seabed_tiles = seabed_texture = np.float32(0)
    for strip in range(count - STRIPS, count):
        slot = strip % RECENT_STRIPS
        first = np.int32(bottom[slot] / TILE)
        n = x = y = xx = xy = np.float32(0)
        for tile in range(levels.shape[1]):
            # Clipped or muted tiles have no speckle, and the one at the first return has an edge instead.
            usable = (-5 < textures[slot, tile] < 5) & (tile != first)
            level = levels[slot, tile] if usable else np.float32(0)
            texture = textures[slot, tile] if usable else np.float32(0)
            n, x, y = n + np.float32(usable), x + level, y + texture
            xx, xy = xx + level * level, xy + level * texture
            seabed_tiles += np.float32(usable & (tile > first))
            seabed_texture += texture if tile > first else np.float32(0)
        if n:
            tiles, spread, covariance = tiles + n, spread + xx - x * x / n, covariance + xy - x * y / n
    for index, value in enumerate((tiles, spread, covariance, seabed_tiles, seabed_texture)):
        sums[index] = _KEEP * sums[index] + value


def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


class Response:
    def __init__(self) -> None:
        self.value = 1.0
        """The change of log level for a change of one in log amplitude: 1 for amplitudes, 2 for intensities."""
        self._sums = np.zeros(5)

    def update(self, strips: Strips, bottom: np.ndarray, rise: float | None, skew: float, smoothing: float) -> None:
        """`rise` is that of the log level from water to seabed, if both were seen; `skew` is that of the speckle."""
        _accumulate(strips.levels, strips.textures, strips.count, bottom, self._sums)
        tiles, spread, covariance, seabed_tiles, seabed_texture = self._sums.tolist()
        if seabed_tiles < 1:
            return
        speckle = exp(seabed_texture / seabed_tiles) * smoothing
        if rise and rise > 0:
            slope = covariance / (spread + 0.003 * tiles)
            logarithmic = _ramp(slope, -0.15, -0.4) * _ramp(speckle, 0.22, 0.14)
            # A sonar may smooth its speckle, but not the rise.
            least = max((1 - exp(-rise)) / _GREATEST_RISE, 0.05)
            as_amplitudes = max(speckle / _SMOOTH_AMPLITUDES, rise / _USUAL_RISE, 0.45)
            as_logarithms = max(min(speckle / _FEW_LOOKS, rise / _USUAL_RISE), speckle / _SINGLE_LOOK, least)
        else:  # With one level only, the one sign of logarithms is a long tail on the dark side.
            logarithmic = _ramp(skew, -0.1, -0.45)
            as_amplitudes, as_logarithms = max(speckle / _SMOOTH_AMPLITUDES, 0.8), max(speckle / _SINGLE_LOOK, 0.15)
        # Amplitudes hardly get rougher than a single look. If they do, the rise from the water is still theirs.
        squared = _ramp(speckle, 0.55, 0.7) * max(_ramp(rise or 0, 4, 5.5), _ramp(speckle, 0.8, 1))
        self.value = min(as_amplitudes + logarithmic * (as_logarithms - as_amplitudes), 1.0) + squared
