"""Cells against the seabed's model: a picture for people and the detector, and contrasts for RGLT."""

import numpy as np

from sonarseg_ros.core.arithmetic import ONE, ZERO, f32, lesser
from sonarseg_ros.core.compiled import kernel
from sonarseg_ros.core.rows import TILE
from sonarseg_ros.core.types import Label

SEABED_GREY = 112
"""That of average seabed in the picture. Only missing data is 0."""
_HALF_WHITE = f32(255 / SEABED_GREY - 1)
_WATER, _NO_DATA, _SEABED = np.uint8(Label.WATER), np.uint8(Label.NO_DATA), np.uint8(Label.SEABED)
UNIT = 256
"""A contrast of 1, in the 16-bit integers that hold contrasts."""
_GREATEST_ROOT = f32(5)


@kernel
def draw(roots: np.ndarray, factors: np.ndarray, picture: np.ndarray) -> None:
    """Grey rises with amplitude in the dark, and levels off so that a wreck keeps its detail."""
    for row in range(len(roots)):
        values, factor, out = roots[row], factors[row // TILE], picture[row]
        for cell in range(len(values)):
            root = values[cell] * factor[cell]
            grey = f32(255.5) - f32(254) * _HALF_WHITE / (root * root + _HALF_WHITE)
            out[cell] = np.int32(grey if grey == grey else ZERO)


def amplitudes(picture: np.ndarray) -> np.ndarray:
    """Undoes `draw`, to multiples of average seabed."""
    return _HALF_WHITE * (254 / (255 - np.clip(np.arange(256, dtype=f32), 1, 254)) - 1)[picture]


@kernel
def compare(
    roots: np.ndarray, factors: np.ndarray, bottom: np.ndarray, out: tuple[np.ndarray, np.ndarray, np.ndarray]
) -> None:
    """Rows that lie between the middles of strips, against the background and bottom of those strips.

    Gives each cell's contrast, which is the root of its ratio to the background less 1, and 0 where it is no seabed;
    whether it is seabed, water or no data; and each row's first cell of seabed.
    """
    contrasts, ground, first_cells = out
    width = roots.shape[1]
    for row in range(len(roots)):
        strip, share = row // TILE, f32((row % TILE + 0.5) / TILE)
        before, after = bottom[strip], bottom[strip + 1]
        # No slope leads out of open water.
        first_cells[row] = width if max(before, after) >= width else before + share * (after - before)
        first = np.int32(first_cells[row] + 0.5)
        # The first return rises over a few cells, and more on a slope.
        risen = np.int32(first + (TILE // 2 + abs(after - before) / 4 if first else 0))
        values, earlier, later, contrast, kind = (
            roots[row],
            factors[strip],
            factors[strip + 1],
            contrasts[row],
            ground[row],
        )
        for cell in range(width):
            ratio = lesser(_GREATEST_ROOT, values[cell] * (earlier[cell] + share * (later[cell] - earlier[cell])))
            contrast[cell] = np.int32((ratio if ratio == ratio else ONE) * f32(UNIT) + f32(0.5)) - UNIT
            kind[cell] = _SEABED if ratio == ratio else _NO_DATA
        for cell in range(min(risen, width)):
            contrast[cell] = 0
        for cell in range(min(first, width)):
            kind[cell] |= _WATER
