"""Finds ground hidden behind a ridge. Such a shadow can fill the ping from the start, so no background shows it."""

import numpy as np

from sonarseg_ros.core.arithmetic import INF, NAN, ONE, ZERO, f32, greater, lesser, within
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.fitted import Fitted
from sonarseg_ros.core.rows import LONGEST_PIECE, TILE
from sonarseg_ros.core.seabed.strips import first_tile

_KEEP = 0.97
_LONGEST = LONGEST_PIECE // TILE
"""Strips."""
_DEEP = f32(np.log(10))
"""A fall of 20 dB is into shadow, whatever the water's level."""
_SHADOW = f32(np.log(2))
"""How far below the background a cell is labelled shadow, near enough."""


@kernel
def _fill_unlit(
    levels: np.ndarray,
    bottom: np.ndarray,
    seabed: np.ndarray,
    limits: tuple[float, ...],
    water: np.ndarray,
    ages: np.ndarray,
    lit: np.ndarray,
) -> None:
    """`water` is a fading sum and count of its level. `ages` counts the strips for which each tile has been dark."""
    above_water, fall, range_loss, below_water = f32(limits[0]), f32(limits[1]), f32(limits[2]), f32(limits[3])
    water[0], water[1] = water[0] * _KEEP, water[1] * _KEEP
    for strip in range(len(levels)):
        level, out, quietest = levels[strip], lit[strip], INF
        first = first_tile(bottom[strip], len(level))
        for tile in range(first):
            out[tile] = NAN
            if tile >= first // 3:  # The receiver may be muted at first.
                quietest = lesser(level[tile], quietest)
        if quietest < INF:
            water[0], water[1] = water[0] + quietest, water[1] + 1
        silence = greater(f32(water[0] / water[1]), -INF)

        ridge, bank, before, darkest = -INF, -INF, -INF, INF
        for tile in range(0 if first else len(level) - 2):  # A crop may start in shadow or water, behind no ridge.
            ridge = greater(lesser(level[tile], lesser(level[tile + 1], level[tile + 2])) - _SHADOW, ridge)
        ridge = ridge if level[0] < ridge - _DEEP + _SHADOW else -INF
        for tile in range(np.uint64(first), np.uint64(len(level))):
            # What stays dark for long is a dark sediment, unless it is quieter than the water.
            own, margin = level[tile], above_water * within(f32(2) - ages[tile] * f32(2 / _LONGEST), ZERO, ONE)
            edge, fallen = greater(silence + margin, ridge - _DEEP), own < ridge - fall
            bank = greater(ridge, bank) if own < ridge - _SHADOW else bank
            ageing = ONE if own < bank - _SHADOW else f32(-2)
            ages[tile] = within(ages[tile] + ageing, ZERO, f32(2 * _LONGEST))
            # A shadow also ends where the level rises to that of known seabed, however dim.
            risen = (own > darkest + _SHADOW) & (own > seabed[tile] - _SHADOW / f32(2))
            if fallen & (own < edge) & ~risen:
                filled, darkest = lesser(ridge, edge + _SHADOW), lesser(own, darkest)
            else:  # The ridge fades as fast as range loss could. Nothing is hidden for being darker than a wreck.
                faded = own if risen else ridge - range_loss / f32(np.int32(tile) + 1)
                ridge = greater(lesser(seabed[tile] + _SHADOW / f32(2), lesser(own, before)), faded)
                filled, darkest = own, INF
            # Ground that is quieter than the water is unlit, however gradually it got there.
            out[tile], before = greater(silence - below_water, filled), own


class Relief:
    def __init__(self, tiles: int, fitted: Fitted) -> None:
        self._limits = fitted.above_water, fitted.fall, fitted.range_loss, fitted.below_water
        self._water, self._ages = np.zeros(2), np.zeros(tiles, f32)

    def fill(self, levels: np.ndarray, bottom: np.ndarray, seabed: np.ndarray, on: bool, lit: np.ndarray) -> None:
        """The levels with NaN in the water and, if `on`, with hidden tiles as they would be if they were lit.

        `seabed` is the latest background, or NaN.
        """
        limits = self._limits if on else (0.0, np.inf, 0.0, np.inf)
        _fill_unlit(levels, bottom, seabed, limits, self._water, self._ages, lit)
