"""The level that bare seabed would have: the range gain, plus what a wide median says is left."""

import numpy as np

from sonarseg_ros.core.arithmetic import NAN, ZERO, f32, median3, median5, within
from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.fitted import Fitted
from sonarseg_ros.core.rows import PATCH, STRIP_LAG, TILE

_REACH = 7
"""Tiles of range to each side of the median."""
# For each strip, how much of a change becomes usual. Even a held one creeps in, as it may be a new sediment.
_FOLLOW, _BRIGHT_CREEP, _DARK_CREEP = f32(1 / 8), f32(1 / 50), f32(1 / 200)


@helper
def _known(value: float, otherwise: float) -> float:
    return value if value == value else otherwise


@helper
def _middle(a: float, b: float, c: float, d: float, e: float, scatter: float) -> float:
    """The mean of those near the median. It keeps an edge, but depends less than a median on where tiles fall."""
    median = median5(a, b, c, d, e)
    low, high = median - scatter, median + scatter
    total = within(a, low, high) + within(b, low, high) + within(c, low, high) + within(d, low, high)
    return (total + within(e, low, high)) * f32(1 / 5)


@helper
def _along_range(padded: np.ndarray, thirds: np.ndarray, scatter: float, out: np.ndarray) -> None:
    """Five medians of three, which keep an edge as a median of fifteen does. Gaps and ends repeat their neighbours."""
    last = ZERO
    for tile in range(len(out) + _REACH - 1, _REACH - 1, -1):
        last = _known(padded[tile], last)
    for tile in range(len(padded)):
        last = _known(padded[tile], last) if _REACH <= tile < len(out) + _REACH else last
        padded[tile] = last
    for tile in range(len(padded) - 2):
        a, b, c = padded[tile], padded[tile + 1], padded[tile + 2]
        median = median3(a, b, c)
        low, high = median - scatter, median + scatter
        thirds[tile] = (within(a, low, high) + within(b, low, high) + within(c, low, high)) * f32(1 / 3)
    for tile in range(len(out)):
        out[tile] = _middle(
            thirds[tile], thirds[tile + 3], thirds[tile + 6], thirds[tile + 9], thirds[tile + 12], scatter
        )


@kernel
def _follow(
    levels: np.ndarray,
    expected: np.ndarray,
    hinted: np.ndarray,
    steps: tuple[float, float],
    usual: np.ndarray,
    scratch: np.ndarray,
    background: np.ndarray,
) -> None:
    """All but `background` are reckoned from the expected level, so they move with the altitude."""
    padded, thirds, limit, scatter = scratch[0], scratch[1], f32(steps[0]), f32(steps[1])
    for strip in range(len(background)):
        middle, out, values = strip + STRIP_LAG, background[strip], padded[_REACH:]
        for tile in range(len(out)):
            own = levels[middle, tile] - expected[middle, tile]
            first, second = (
                levels[strip, tile] - expected[strip, tile],
                levels[strip + 1, tile] - expected[strip + 1, tile],
            )
            third, last = (
                levels[strip + 3, tile] - expected[strip + 3, tile],
                levels[strip + 4, tile] - expected[strip + 4, tile],
            )
            values[tile] = _middle(
                _known(first, own), _known(second, own), _known(third, own), _known(last, own), own, scatter
            )
        hints = hinted[strip * (TILE // PATCH) + 1]
        for tile in range(len(out)):
            level, change = values[tile], values[tile] - usual[tile]
            # A return to the expected level is no object, however sudden.
            sudden = (abs(change) > limit) & (level * change > limit * abs(change) / f32(2))
            is_object = (hints[2 * tile] > 0) | (hints[2 * tile + 1] > 0)
            creep = ZERO if is_object else _BRIGHT_CREEP if change > 0 else _DARK_CREEP
            held = usual[tile] + creep / _FOLLOW * change
            values[tile] = held if sudden | is_object else level
        _along_range(padded, thirds, scatter, out)
        for tile in range(len(out)):
            usual[tile] += _FOLLOW * (out[tile] - usual[tile])
            out[tile] += expected[middle, tile]
    for tile in range(len(usual)):
        seen = levels[len(levels) - 1, tile] == levels[len(levels) - 1, tile]
        scratch[2, tile] = usual[tile] + expected[len(levels) - 1, tile] if seen else NAN


class Background:
    def __init__(self, tiles: int, fitted: Fitted) -> None:
        self._steps = fitted.sediment_step, fitted.scatter
        self._usual = np.zeros(tiles, f32)
        self._scratch = np.full((3, tiles + 2 * _REACH), np.nan, f32)

    @property
    def latest(self) -> np.ndarray:
        """The usual log level of each tile of the newest strip; NaN where that had no seabed."""
        return self._scratch[2]

    def follow(self, levels: np.ndarray, expected: np.ndarray, hinted: np.ndarray, background: np.ndarray) -> None:
        """The log level of all but STRIP_LAG strips at each end. Nothing is learnt from patches that are `hinted`."""
        _follow(levels, expected, hinted, self._steps, self._usual, self._scratch, background)
