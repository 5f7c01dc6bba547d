"""The level that bare seabed would have: the range gain, plus what a wide median says is left."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIPS, TILE
from sonarseg_ros.core.medians import fill_gaps, running_rank, sort_columns, stretch_tiles

_STRIP_REACH = 2
_TILE_REACH = 7
# In nepers. Sediments seldom differ by more than this; shadows do.
_SHADOW_DROP = 1.0
# For each strip, how much of a lasting dark area is accepted as seabed.
_CREEP = 0.005


@kernel
def _along_track(levels: np.ndarray, strip: int, bottom: np.ndarray, out: np.ndarray) -> None:
    """The median over neighbouring strips. Water and missing tiles count as the strip's own."""
    own = levels[strip % RECENT_STRIPS]
    stack = np.empty((2 * _STRIP_REACH + 1, len(own)), np.float32)
    for row in range(len(stack)):
        slot = (strip - _STRIP_REACH + row) % RECENT_STRIPS
        first = np.int32(np.ceil(bottom[slot] / TILE))
        for tile in range(len(own)):
            level, fallback = levels[slot, tile], own[tile]
            stack[row, tile] = level if (level == level) & (tile >= first) else fallback
    sort_columns(stack)
    for tile in range(len(own)):
        out[tile] = stack[_STRIP_REACH, tile] + 0 * own[tile]


@kernel
def _along_range(residual: np.ndarray, from_nadir: bool, out: np.ndarray) -> None:
    running_rank(residual, _TILE_REACH, 0.5, out)
    if from_nadir:
        # The beam pattern changes fastest just beyond the first return, so the window narrows there.
        for tile in range(min(_TILE_REACH, (len(residual) + 1) // 2)):
            for candidate in residual[: 2 * tile + 1]:
                below = above = 0
                for other in residual[: 2 * tile + 1]:
                    below += other < candidate
                    above += other > candidate
                if max(below, above) <= tile:
                    out[tile] = candidate
                    break


@kernel
def _update(
    levels: np.ndarray,
    count: int,
    bottom: np.ndarray,
    curve: np.ndarray,
    unlit: np.ndarray,
    adaptive: bool,
    unit: float,
    last: np.ndarray,
    surface: np.ndarray,
) -> None:
    tiles = len(curve)
    residual, local = np.empty(tiles, np.float32), np.empty(tiles, np.float32)
    drop = _SHADOW_DROP * unit
    for strip in range(count - STRIPS - _STRIP_REACH, count - _STRIP_REACH):
        slot = strip % RECENT_STRIPS
        first = min(int(np.ceil(bottom[slot] / TILE)), tiles - 1)
        local[:] = 0
        if adaptive:
            _along_track(levels, strip, bottom, residual)
            for tile in range(first, tiles):
                level = residual[tile]
                if level < last[tile] - drop and level < curve[tile] - drop / 2 and tile > first + 1:
                    level = last[tile] + _CREEP * (level - last[tile])
                residual[tile] = level - curve[tile]
            if fill_gaps(residual[first:]):
                _along_range(residual[first:], bottom[slot] > 0, local[first:])
                last[:first] = np.nan
                for tile in range(first, tiles):
                    last[tile] = curve[tile] + local[tile]
            elif last[-1] == last[-1]:
                for tile in range(first, tiles):
                    local[tile] = last[tile] - curve[tile]
                fill_gaps(local[first:])
        for tile in range(first, tiles):
            level = local[tile] + curve[tile]
            if unlit[slot, tile]:
                level = max(level, levels[slot, tile] + 2 * drop)
            local[tile] = np.exp(min(max(level, -60), 60))
        local[:first] = local[first]
        stretch_tiles(local, surface[slot])


class Background:
    def __init__(self, width: int) -> None:
        self.surface = np.ones((RECENT_STRIPS, width), np.float32)
        """For each cell, the seabed's level midway through the strip. It trails the strips by two."""
        self._last = np.full(width // TILE, np.nan, np.float32)

    def update(
        self,
        levels: np.ndarray,
        count: int,
        bottom: np.ndarray,
        curve: np.ndarray,
        unlit: np.ndarray,
        adaptive: bool,
        unit: float,
    ) -> None:
        _update(levels, count, bottom, curve, unlit, adaptive, unit, self._last, self.surface)
