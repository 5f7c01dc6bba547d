"""Tells the seabed's echo from noise that a range gain has made as bright.

Neighbouring pings hear much of the same seabed, and so are alike. Their noise is not.
"""

import numpy as np

from sonarseg_ros.core.arithmetic import ONE, ZERO, f32, log, within
from sonarseg_ros.core.compiled import helper
from sonarseg_ros.core.rows import BLOCK, TILE

BAND = 8
"""Tiles that are judged together."""
_MEMORY = f32(6)
_UNLIKE, _SURELY_ALIKE = f32(0.05), f32(0.17)
"""Correlations. Noise stays under the first, and the plainest real seabed has twice that."""
_LEAST_CLIMB = f32(0.4)
"""The power of range by which noise climbs under even a weak range gain."""
_LIKENESS, _LEVEL, _BLOCKS, _ECHOES = range(4)


def new_bands(tiles: int) -> np.ndarray:
    return np.zeros((_ECHOES + 1, max(tiles // BAND, 1)), f32)


@helper
def measure_bands(picture: np.ndarray, levels: np.ndarray, first_band: int, bands: np.ndarray) -> None:
    """Follow each band's correlation and level. Pings half a block apart show what unlike ones differ by."""
    for band in range(first_band, bands.shape[1]):
        near, apart, pairs, cells = 0, 0, 0, slice(band * BAND * TILE, (band + 1) * BAND * TILE)
        for row in range(BLOCK // 2):
            own, following, other = picture[row, cells], picture[row + 1, cells], picture[row + BLOCK // 2, cells]
            if own[0] and following[0] and other[0]:
                one = two = np.int32(0)
                for cell in range(len(own)):
                    a, b = np.int16(own[cell] - np.int16(following[cell])), np.int16(own[cell] - np.int16(other[cell]))
                    one, two = np.int32(one + a * a), np.int32(two + b * b)
                near, apart, pairs = near + int(one), apart + int(two), pairs + 1
        total = count = ZERO
        for strip in range(len(levels)):
            for level in levels[strip, band * BAND : (band + 1) * BAND]:
                total, count = total + (level if level == level else ZERO), count + f32(level == level)
        if pairs > BLOCK // 4 and apart:
            # Limited, so that a passing object or burst counts for little.
            likeness = within(ONE - f32(near / apart), -_UNLIKE, 2 * _SURELY_ALIKE)
            blocks = min(bands[_BLOCKS, band] + ONE, _MEMORY)
            bands[_LIKENESS, band] += (likeness - bands[_LIKENESS, band]) / blocks
            bands[_LEVEL, band] += (total / count - bands[_LEVEL, band]) / blocks
            bands[_BLOCKS, band] = blocks
            bands[_ECHOES, band] = min(bands[_LIKENESS, band], 2 * likeness) > _SURELY_ALIKE


@helper
def surely_echoes(bands: np.ndarray, tile: int) -> bool:
    """However quiet it is. Without a range gain the far seabed can be quieter than the water near the transducer."""
    return bands[_ECHOES, min(tile // BAND, bands.shape[1] - 1)] > 0


@helper
def first_noisy_tile(bands: np.ndarray, first_band: int, tiles: int) -> int:
    """From where to the far end the pings are unlike, though nearer ones are alike or the level climbs steadily."""
    likeness, level, end = bands[_LIKENESS], bands[_LEVEL], bands.shape[1]
    while end and not bands[_BLOCKS, end - 1]:
        end -= 1
    unlike = climbing = end
    while unlike > first_band + 2 and likeness[unlike - 1] < _UNLIKE:
        unlike -= 1
        if climbing == unlike + 1 and level[unlike] - level[unlike - 2] > _LEAST_CLIMB * log(
            f32(1 + 2 / (unlike - 1.5))
        ):
            climbing = unlike
    alike = 0
    for band in range(first_band, unlike):
        alike += likeness[band] > 2 * _UNLIKE
    noisy = (climbing - 2) * BAND if climbing < end else tiles
    return min((unlike - 1) * BAND, noisy) if unlike < end and alike > max(0.6 * (unlike - first_band), 1) else noisy
