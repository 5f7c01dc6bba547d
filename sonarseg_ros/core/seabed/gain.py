"""TVG re-compensation: the three-term range gain, by running normal equations that forget, and the beam pattern."""

import numpy as np

from sonarseg_ros.core.arithmetic import ZERO, f32, lesser
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.rows import BLOCK, TILE
from sonarseg_ros.core.seabed.strips import first_tile

# Tiles further than this from the curve, in log amplitude, are more likely objects than seabed, and count for less.
_OUTLIER = f32(0.5)
_ANGLES = 48
# The beam pattern belongs to the sonar, so it is learnt in small steps over thousands of pings.
_BEAM_STEP, _BEAM_MEMORY, _BEAM_DOUBT = f32(0.4), f32(128), f32(2)


@helper
def _solve(system: np.ndarray, rows: np.ndarray) -> tuple[float, float, float]:
    """Gauss-Jordan on 3 x 4. Numba's own solver would need SciPy on the vehicle."""
    for row in range(3):
        for column in range(4):
            rows[row, column] = system[row, column] + (row == column) * (1e-9 + (row < 2) * 1e-5 * system[2, 2])
    for pivot in range(3):
        for row in range(3):
            factor = rows[row, pivot] / rows[pivot, pivot] if row != pivot else 0.0
            for column in range(4):
                rows[row, column] -= factor * rows[pivot, column]
    return rows[0, 3] / rows[0, 0], rows[1, 3] / rows[1, 1], rows[2, 3] / rows[2, 2]


@kernel
def _refit(levels: np.ndarray, keep: float, terms: np.ndarray, system: np.ndarray, curve: np.ndarray) -> None:
    """`system` holds the normal equations, and room to solve them."""
    fitted, equations = system[0, 2, 2] > 0, system[0]
    for row in range(3):
        for column in range(4):
            equations[row, column] *= keep
    for tile in range(len(curve)):
        weights = total = ZERO
        for strip in range(len(levels)):
            level = levels[strip, tile]
            away = (level - curve[tile]) / _OUTLIER if fitted else ZERO
            weight = f32(1) / (f32(1) + away * away)
            if level == level:
                weights, total = weights + weight, total + weight * level
        for row in range(3):
            for column in range(3):
                equations[row, column] += weights * terms[tile, row] * terms[tile, column]
            equations[row, 3] += total * terms[tile, row]
    spreading, absorption, offset = _solve(equations, system[1])
    for tile in range(len(curve)):
        curve[tile] = spreading * terms[tile, 0] + absorption * terms[tile, 1] + offset


@kernel
def _expect(
    levels: np.ndarray, bottom: np.ndarray, curve: np.ndarray, with_beam: bool, beam: np.ndarray, expected: np.ndarray
) -> None:
    """`beam` holds the pattern by the sine of the grazing angle, and how often each angle was seen."""
    for strip in range(len(levels)):
        out, first = expected[strip], first_tile(bottom[strip], len(curve) - 1)
        nadir = f32(bottom[strip] * (_ANGLES / TILE)) if with_beam and bottom[strip] < TILE * first + 1 else ZERO
        pattern, seen = beam[0], beam[1]
        for tile in range(np.uint64(first), np.uint64(len(curve))):
            angle = lesser(nadir / (f32(np.int32(tile)) + f32(0.5)), f32(_ANGLES - 0.5))
            lower = np.uint32(np.int32(angle))
            between = pattern[lower] + (angle - f32(np.int32(angle))) * (pattern[lower + 1] - pattern[lower])
            out[tile] = curve[tile] + (between if nadir else ZERO)
        for tile in range(first, len(curve) if nadir and strip == len(levels) - 1 else 0):
            away = levels[strip, tile] - out[tile]
            step = away / (f32(1) + (away / _BEAM_STEP) ** 2)  # An object pulls less than a lobe does.
            if step == step:
                nearest = np.uint64(lesser(nadir / (f32(tile) + f32(0.5)) + f32(0.5), f32(_ANGLES)))
                seen[nearest] = lesser(seen[nearest] + f32(1), _BEAM_MEMORY)
                pattern[nearest] += step / (seen[nearest] + _BEAM_DOUBT)
        for tile in range(first):
            out[tile] = out[first]


class RangeGain:
    def __init__(self, tiles: int, nadir: bool) -> None:
        # A crop starts at an unknown range, where the logarithmic term is no longer steep.
        start = 0.0 if nadir else tiles / 2
        ranges = (start + np.arange(tiles) + 0.5) / (start + tiles)
        self._terms = np.column_stack([np.log(ranges), ranges - 1, np.ones(tiles)])
        self._system = np.zeros((2, 3, 4))
        self._beam = np.zeros((2, _ANGLES + 1), f32)
        self._curve = np.zeros(tiles, f32)

    def expect(self, levels: np.ndarray, bottom: np.ndarray, memory: int, beam: bool, expected: np.ndarray) -> None:
        """Learn from these strips, and give the log level that average seabed would have in each of their tiles.

        Older strips fade over `memory` rows. The water gets the level of the first seabed.
        """
        _refit(levels, 1 - BLOCK / memory, self._terms, self._system, self._curve)
        _expect(levels, bottom, self._curve, beam, self._beam, expected)
