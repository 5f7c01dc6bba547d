"""The level that bare seabed would have: the range gain, plus what a wide median says is left."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import RECENT_STRIPS, STRIP_LAG, STRIPS, TILE
from sonarseg_ros.core.medians import REACH, fill_gaps, running_rank, sort_columns, stretch_tiles
from sonarseg_ros.core.strips import Strips

# Differences of natural log level. Sediments seldom differ by more; shadows and wrecks do.
_SHADOW_DROP, _HIGHLIGHT_RISE = 1.0, 1.1
# For each strip, how much of such a difference is accepted as seabed, so that a new sediment is learnt in the end.
_CREEP = 0.005
_END_RATE = 0.06
_TOP_TILES, _WIDEST_SHADOW_TILES = 3, 64


@kernel
def _along_track(levels: np.ndarray, strip: int, bottom: np.ndarray, out: np.ndarray, extremes: np.ndarray) -> None:
    """The median and extremes over neighbouring strips. Water and missing tiles count as the strip's own."""
    own = levels[strip % RECENT_STRIPS]
    stack = np.empty((2 * STRIP_LAG + 1, len(own)), np.float32)
    for row in range(len(stack)):
        slot = (strip - STRIP_LAG + row) % RECENT_STRIPS
        first = np.int32(np.ceil(bottom[slot] / TILE))
        for tile in range(len(own)):
            level, fallback = levels[slot, tile], own[tile]
            stack[row, tile] = level if (level == level) & (tile >= first) else fallback
    sort_columns(stack)
    for tile in range(len(own)):
        out[tile] = stack[STRIP_LAG, tile] if own[tile] == own[tile] else own[tile]
        extremes[0, tile], extremes[1, tile] = stack[0, tile], stack[-1, tile]


@kernel
def _middle(values: np.ndarray) -> float:
    """The median of a few values, odd in number."""
    for candidate in values:
        below = above = 0
        for other in values:
            below, above = below + (other < candidate), above + (other > candidate)
        if 2 * max(below, above) < len(values):
            return candidate
    return values[0]


@kernel
def _along_range(residual: np.ndarray, from_nadir: bool, rate: float, ends: np.ndarray, out: np.ndarray) -> None:
    """A running median. Its window stops short of each end, and would miss a slope there.

    A window that narrows toward the end follows slopes, but objects too. So `ends` learns slowly how the two differ.
    Just beyond the first return the beam pattern changes too fast for that, and the narrow window serves alone.
    """
    running_rank(residual, 0.5, out)
    for inward in range(min(REACH, len(residual) // 2)):
        for end, tile in enumerate((inward, len(residual) - 1 - inward)):
            excess = _middle(residual[tile - inward : tile + inward + 1]) - out[tile]
            ends[end, inward] += (1.0 if from_nadir and end == 0 else rate) * (excess - ends[end, inward])
            out[tile] += ends[end, inward]


@kernel
def _hold_objects(
    levels: np.ndarray, extremes: np.ndarray, last: np.ndarray, curve: np.ndarray, response: float
) -> None:
    """Where the level has left both the last background and the range gain behind, keep the last background."""
    drop, rise = _SHADOW_DROP * response, _HIGHLIGHT_RISE * response
    since_shadow = len(levels)
    for tile in range(len(levels) - 1, 1, -1):
        change, level = levels[tile] - last[tile], levels[tile]
        # A strip that an object half covers would be a step by which the background could follow it.
        extreme = extremes[int(change > 0), tile]
        if abs(change) > drop / 4 and abs(extreme - level) > drop / 3 and tile > REACH:
            level = extreme
        held = level < last[tile] - drop and level < curve[tile] - drop / 2
        since_shadow = 0 if held else since_shadow + 1
        if change > rise / 4 and tile > REACH // 2:
            if (
                since_shadow <= _TOP_TILES and change > rise / 3
            ):  # What casts a shadow is an object, even if it is not very bright.
                held, since_shadow = True, 1
            elif level > last[tile] + rise and level > curve[tile] + 0.7 * rise and tile > REACH:
                # Seabed that comes out of a long shadow is no brighter than that nearer in.
                held = True
                for nearer in range(max(tile - _WIDEST_SHADOW_TILES, REACH), tile):
                    held &= not last[nearer] - curve[nearer] > level - curve[tile] - rise / 2
        if held:
            levels[tile] = last[tile] + _CREEP * change


@kernel
def _follow_seabed(
    levels: np.ndarray,
    extremes: np.ndarray,
    curve: np.ndarray,
    from_nadir: bool,
    rate: float,
    response: float,
    ends: np.ndarray,
    last: np.ndarray,
) -> None:
    """Move `last` on by one strip. All arrays begin at the first tile of seabed."""
    _hold_objects(levels, extremes, last, curve, response)
    if from_nadir:  # A crop may hold anything, even the first return, and then the curve does harm.
        levels -= curve
    if fill_gaps(levels):
        _along_range(levels, from_nadir, rate, ends, last)
        if from_nadir:
            last += curve


@kernel
def _update(
    levels: np.ndarray,
    count: int,
    bottom: np.ndarray,
    curve: np.ndarray,
    unlit: np.ndarray,
    local: bool,
    response: float,
    ends: np.ndarray,
    last: np.ndarray,
    surface: np.ndarray,
) -> None:
    tiles, extremes = np.empty(len(curve), np.float32), np.empty((2, len(curve)), np.float32)
    for strip in range(count - STRIPS - STRIP_LAG, count - STRIP_LAG):
        slot = strip % RECENT_STRIPS
        first = min(int(np.ceil(bottom[slot] / TILE)), len(tiles) - 1)
        if local:
            _along_track(levels, strip, bottom, tiles, extremes)
            rate = max(1 / max(strip + 1, 1), _END_RATE)
            _follow_seabed(
                tiles[first:], extremes[:, first:], curve[first:], bottom[slot] > 0, rate, response, ends, last[first:]
            )
            last[:first] = np.nan
        for tile in range(first, len(tiles)):
            level = last[tile] if last[tile] == last[tile] else curve[tile]
            if unlit[slot, tile]:
                level = max(level, levels[slot, tile] + np.float32(2 * _SHADOW_DROP * response))
            tiles[tile] = np.exp(min(max(level, np.float32(-60)), np.float32(60)))
        tiles[:first] = tiles[first]
        stretch_tiles(tiles, surface[slot])
        if strip == 0:  # The first rows lie before the middle of the first strip.
            for cell in range(surface.shape[1]):
                surface[-1, cell] = surface[0, cell]


class Background:
    def __init__(self, width: int) -> None:
        self._surface = np.ones((RECENT_STRIPS, width), np.float32)
        self._ends = np.zeros((2, REACH))
        self.latest = np.full(width // TILE, np.nan, np.float32)
        """For each tile along range, the log level of the latest strip's background."""

    def update(
        self, strips: Strips, bottom: np.ndarray, curve: np.ndarray, unlit: np.ndarray, local: bool, response: float
    ) -> np.ndarray:
        """For each cell, the seabed's level midway through each strip but the last STRIP_LAG."""
        _update(
            strips.levels, strips.count, bottom, curve, unlit, local, response, self._ends, self.latest, self._surface
        )
        return self._surface
