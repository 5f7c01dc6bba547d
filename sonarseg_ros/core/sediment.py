"""Tells a lone highlight or shadow from a sediment or a null of the beam, which carries on where its label ends."""

import numpy as np

from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.grid import GROWN, HISTORY_ROWS, TILE
from sonarseg_ros.core.grouping import LIT, UNLIT, WHOLE, is_long_line

_LONE = 0.85
_THINNEST = 5
# Of the natural log level.
_CLEAR_STEP, _NO_STEP = 0.35, 0.08
# A true shadow can fade into the noise far out, and a shallow one is soon learnt in part. A large one must still count.
_IF_A_SHADOW_FADES, _LONGEST_FADING = 0.35, 200
_DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))
_FAR = 3
_NULL_ALTITUDES = 3
# In the level picture: 17 dB below the seabed, on average. A pipe's shadow can be darker.
_DARKEST_NULL = 32


@kernel
def _seabed_level(levels: np.ndarray, first_cells: np.ndarray, strip: int, tile: int) -> float:
    if strip < 0 or tile >= levels.shape[1] or tile * TILE < first_cells[strip * TILE % HISTORY_ROWS]:
        return np.nan
    return levels[strip % len(levels), tile]


@kernel
def _step_out(
    box: np.void, kind: int, down: int, across: int, marks: np.ndarray, levels: np.ndarray, first_cells: np.ndarray
) -> float:
    """By how much, on average, the level returns to the seabed's beyond the outline on one side. NaN if unseen."""
    top, foot = box["first_row"] // TILE, box["last_row"] // TILE
    left, right = box["first_cell"] // TILE, box["last_cell"] // TILE
    sign, total, count = 1 if kind == LIT else -1, 0.0, 0
    for lane in range(left, right + 1) if down else range(top, foot + 1):
        strip, tile = (foot if down > 0 else top, lane) if down else (lane, right if across > 0 else left)
        while top <= strip <= foot and left <= tile <= right:
            middle = marks[(strip * TILE + TILE // 2) % HISTORY_ROWS, tile * TILE + TILE // 2]
            if middle & (kind | GROWN) == kind | GROWN:
                edge = sign * _seabed_level(levels, first_cells, strip, tile)
                inner = sign * _seabed_level(levels, first_cells, strip - down, tile - across)
                outer = sign * _seabed_level(levels, first_cells, strip + 2 * down, tile + 2 * across)
                step = (inner if inner > edge else edge) - outer
                if step == step:
                    total, count = total + step, count + 1
                break
            strip, tile = strip - down, tile - across
    return total / count if count > 1 else np.nan


@kernel
def isolation(
    candidates: np.ndarray,
    closed: np.ndarray,
    marks: np.ndarray,
    levels: np.ndarray,
    first_cells: np.ndarray,
    response: float,
) -> np.ndarray:
    """For each candidate, from 0 if it is closed, nearly all of one kind, and like the ground on one side, to 1."""
    shares = np.ones(len(candidates))
    for index in range(len(candidates)):
        box = candidates[index, WHOLE]
        kind = LIT if candidates[index, LIT]["area"] > candidates[index, UNLIT]["area"] else UNLIT
        if not closed[index] or candidates[index, kind]["area"] <= _LONE * box["area"]:
            continue
        steps = [
            _step_out(box, kind, down, across, marks, levels, first_cells) / response for down, across in _DIRECTIONS
        ]
        if is_long_line(box):
            # A null of the beam is a dark line near nadir. Unlike the shadow of a hull there, it has no two ends.
            near_nadir = box["last_cell"] < _NULL_ALTITUDES * first_cells[box["last_row"] % HISTORY_ROWS]
            bare = candidates[index, LIT]["area"] < box["area"] / 20 and box["grey"] > _DARKEST_NULL * box["area"]
            if near_nadir and bare and not (steps[0] > _CLEAR_STEP and steps[1] > _CLEAR_STEP):
                shares[index] = 0
        elif box["area"] >= _THINNEST * max(box["runs"], box["tops"]):
            short = box["last_row"] - box["first_row"] < _LONGEST_FADING
            for side, step in enumerate(steps):
                if step == step:
                    least = _IF_A_SHADOW_FADES if kind == UNLIT and (side == _FAR or short) else 0.0
                    shares[index] = min(shares[index], max((step - _NO_STEP) / (_CLEAR_STEP - _NO_STEP), least))
    return shares
