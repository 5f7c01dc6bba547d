"""Finds ground hidden behind a ridge. Such a shadow can fill the ping from the start, so no background shows it."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIP_LAG, STRIPS, TILE

# Differences of natural log level.
_BELOW_RIDGE_TO_START = 1.6
_BELOW_RIDGE_TO_GO_ON = 1.2
_ABOVE_WATER = 1.3
_BELOW_SEABED = 0.15
_FALL = 1.0
_FALL_TILES = 5
# Within a shadow, the range gain lifts the noise by up to _DRIFT a tile.
_RISE_AT_THE_END, _DRIFT = 0.1, 0.02
# What stays dark for longer is taken for a dark sediment.
_LONGEST_STRIPS = 128
_KEEP = 0.97


@kernel
def _water_level(levels: np.ndarray, count: int, bottom: np.ndarray, sums: np.ndarray) -> float:
    """The fading mean of the water column, clear of the transmit pulse: the level of no echo."""
    sums *= _KEEP
    for strip in range(count - STRIPS, count):
        slot = strip % RECENT_STRIPS
        first = min(int(bottom[slot] / TILE), levels.shape[1])
        for level in levels[slot, first // 3 : first]:
            if level == level:
                sums[0], sums[1] = sums[0] + level, sums[1] + 1
    return sums[0] / sums[1]


@kernel
def _falls(level: np.ndarray, first: int, tile: int, ridge: float) -> bool:
    """Range loss is gradual. Only a sudden fall from well-lit ground starts a shadow."""
    dim, found = ridge - _BELOW_RIDGE_TO_START, False
    for nearer in range(max(tile - _FALL_TILES, first), tile):
        found |= level[nearer] > max(level[tile] + _FALL, dim)
    return found and level[tile] < dim


@kernel
def _find_unlit(
    levels: np.ndarray,
    count: int,
    bottom: np.ndarray,
    seabed: np.ndarray,
    sums: np.ndarray,
    ages: np.ndarray,
    unlit: np.ndarray,
) -> None:
    silence = _water_level(levels, count, bottom, sums) + _ABOVE_WATER
    level = np.empty(levels.shape[1], np.float32)
    for strip in range(count - STRIPS - STRIP_LAG, count - STRIP_LAG):
        before, slot, after = (strip - 1) % RECENT_STRIPS, strip % RECENT_STRIPS, (strip + 1) % RECENT_STRIPS
        for tile in range(len(level)):
            mean = (levels[before, tile] + levels[slot, tile] + levels[after, tile]) * np.float32(1 / 3)
            level[tile] = mean if mean == mean else levels[slot, tile]
        unlit[slot] = False
        first = int(np.ceil(bottom[slot] / TILE))
        ridge, darkest, hidden = -np.inf, np.inf, False
        for tile in range(first + 3, len(level)):
            ridge = max(ridge, min(level[tile - 3], level[tile - 2], level[tile - 1]))
            darkest = min(darkest + _DRIFT, level[tile]) if hidden else level[tile]
            # Seabed that was this dark before starts no shadow, and ends one if the level rises to it.
            judged = tile if hidden else min(tile + 2, len(level) - 1)
            darker = not level[judged] > seabed[judged] - _BELOW_SEABED
            plausible = darker or ages[judged] > 0 or (hidden and level[tile] < darkest + _RISE_AT_THE_END)
            if not (plausible and level[tile] < min(ridge - _BELOW_RIDGE_TO_GO_ON, silence)):
                hidden = False
            elif not hidden:
                hidden = (darker and unlit[before, tile]) or _falls(level, first, tile, ridge)
            ages[tile] = min(ages[tile] + 1, _LONGEST_STRIPS + 64) if hidden else max(ages[tile] - 2, 0)
            unlit[slot, tile] = hidden and ages[tile] < _LONGEST_STRIPS


class Relief:
    def __init__(self, tiles: int) -> None:
        self.unlit = np.zeros((RECENT_STRIPS, tiles), np.bool_)
        """For each tile, whether it is hidden. Like the background, it trails the strips by two."""
        self._ages = np.zeros(tiles, np.int32)
        self._water_sums = np.zeros(2)

    def update(self, levels: np.ndarray, count: int, bottom: np.ndarray, seabed: np.ndarray, locked: bool) -> None:
        """`seabed` is the last known log level of lit ground, or NaN."""
        if locked:
            _find_unlit(levels, count, bottom, seabed, self._water_sums, self._ages, self.unlit)
        else:  # In open water everything is as dark as water, and any fish would be a ridge.
            self.unlit[:] = False
