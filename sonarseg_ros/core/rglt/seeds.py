"""Pools the cells, and marks those that seed a region and those that a region may grow through.

It all stays in 16-bit integers, of which a vector holds twice as many as of floats.
"""

import numpy as np

from sonarseg_ros.core.compiled import helper, kernel
from sonarseg_ros.core.regions import SEED, SURE
from sonarseg_ros.core.rglt.laws import BAND
from sonarseg_ros.core.rows import BLOCK, PATCH, POOL_REACH, TILE, aligned
from sonarseg_ros.core.seabed.levelling import UNIT
from sonarseg_ros.core.types import Label

i16 = np.int16
POOLED = (2 * POOL_REACH + 1) ** 2
_HIGHLIGHT, _SHADOW, _NEVER = i16(Label.HIGHLIGHT), i16(Label.SHADOW), np.iinfo(i16).max
# Rows of scratch.
_NARROW, _WIDE, _TESTED, _GROWN, _BRIGHT_SEED, _DARK_SEED, _BRIGHT, _DARK, _SURE, _LIMIT = range(10)


def new_scratch(width: int) -> np.ndarray:
    scratch = aligned((_LIMIT + 1, width + BLOCK), i16)
    scratch.fill(0)
    return scratch


@helper
def _pool(rows: np.ndarray, scratch: np.ndarray, tested: np.ndarray) -> None:
    """For the middle of five rows, POOLED times the mean over 5 x 5, and a mean that favours the inner 3 x 3.

    The first is tested. The second grows, as it keeps edges. The limit keeps a glint from spreading.
    """
    narrow, wide, grown, limits = scratch[_NARROW], scratch[_WIDE], scratch[_GROWN], scratch[_LIMIT]
    if not limits[0]:
        for cell in range(rows.shape[1]):
            tested[cell] = grown[cell] = i16(POOLED * rows[POOL_REACH, cell])
        return
    for cell in range(rows.shape[1]):
        inner, outer, top = i16(0), i16(0), limits[cell]
        for row in range(2 * POOL_REACH + 1):
            value = i16(max(min(rows[row, cell], top), i16(-top)))
            inner, outer = i16(inner + value * (0 < row < 2 * POOL_REACH)), i16(outer + value)
        narrow[cell + POOL_REACH], wide[cell + POOL_REACH] = inner, outer
    for cell in range(rows.shape[1]):
        coarse = i16(wide[cell] + wide[cell + 1] + wide[cell + 2] + wide[cell + 3] + wide[cell + 4])
        fine = i16(narrow[cell + 1] + narrow[cell + 2] + narrow[cell + 3])
        # 2 x 9 + 25 / 4 + 3 / 4 makes 25.
        tested[cell], grown[cell] = coarse, i16(2 * fine + i16(i16(coarse + narrow[cell + 2]) >> 2))


@kernel
def pool_middles(contrasts: np.ndarray, limit: float, scratch: np.ndarray, out: np.ndarray) -> None:
    """The tested value along the middle of each strip. `contrasts` has POOL_REACH rows more at each end."""
    for cell in range(scratch.shape[1]):
        scratch[_LIMIT, cell] = limit * UNIT
    for strip in range(len(out)):
        row = strip * TILE + TILE // 2
        _pool(contrasts[row : row + 2 * POOL_REACH + 1], scratch, out[strip])


@helper
def _similar(levels: np.ndarray, floors: tuple[float, ...], sure: int) -> tuple[int, int, int, int]:
    """The paper grows beyond one deviation. However rough the seabed, most of the limit is enough."""
    (bright, dark, limit), scale = floors, POOLED * UNIT
    most = 0.75 * limit or _NEVER / scale
    high, low = min(max(levels[0, -1], bright), most), min(max(-levels[1, -1], dark), most)
    if sure and limit:
        high, low = min(bright * levels[0, -1], most), dark
    return int(high * scale), int(-low * scale), sure, int(limit * UNIT)


@helper
def _fill(scratch: np.ndarray, start: int, end: int, values: tuple[int, int, int, int]) -> None:
    for index in range(4):
        row, value = scratch[_BRIGHT + index, start:end], values[index]
        for cell in range(len(row)):
            row[cell] = value


@kernel
def mark(
    contrasts: np.ndarray,
    levels: np.ndarray,
    floors: tuple[tuple[float, ...], tuple[float, ...]],
    certain: float,
    hints: np.ndarray,
    scratch: np.ndarray,
    marks: np.ndarray,
) -> None:
    """`levels` is that of `Laws`.

    `floors` has, outside objects and within them, the least contrasts of highlight and shadow that grow, and the limit
    to what a cell counts for when pooled. An edge stays in its place where that is twice the floor. No limit is no
    pooling. The floor of a highlight within an object is in deviations of the speckle.

    `hints` has, by patch, the detector's log odds of an object, and of an echo from no seabed. Whatever is similar
    in an object is a sure seed, and such an echo is no highlight. The floors fall as the log odds rise to `certain`.
    """
    tested, grown, bright_seed, dark_seed = (
        scratch[_TESTED],
        scratch[_GROWN],
        scratch[_BRIGHT_SEED],
        scratch[_DARK_SEED],
    )
    bright, dark, sure, width = scratch[_BRIGHT], scratch[_DARK], scratch[_SURE], marks.shape[1]
    outside, inside = _similar(levels, floors[0], np.int64(0)), _similar(levels, floors[1], np.int64(SURE | SEED))
    greatest = (POOLED - 2) * outside[3] or _NEVER  # A neighbourhood at the limit passes on any seabed.
    for band in range(levels.shape[1] - 1):
        high, low = min(levels[0, band] * POOLED * UNIT, greatest), max(levels[1, band] * POOLED * UNIT, -greatest)
        for cell in range(np.uint64(band * BAND), np.uint64(min((band + 1) * BAND, width))):
            bright_seed[cell], dark_seed[cell] = high, low
    hinted = np.int32(1)
    for row in range(len(marks)):
        if row % PATCH == 0:
            _fill(scratch, np.int64(0), width if hinted else 0, outside)
            objects, strays, hinted = hints[0, row // PATCH], hints[1, row // PATCH], np.int32(0)
            for patch in range(len(objects)):
                hinted = np.int32(hinted + ((objects[patch] > 0) | (strays[patch] > 0)))
            for patch in range(len(objects) if hinted else 0):
                if objects[patch] > 0:
                    share = min(objects[patch] / certain, 1.0)
                    high, low = (
                        outside[0] + share * (inside[0] - outside[0]),
                        outside[1] + share * (inside[1] - outside[1]),
                    )
                    _fill(scratch, PATCH * patch, PATCH * patch + PATCH, (int(high), int(low), inside[2], inside[3]))
                elif strays[patch] > 0:
                    values = np.int64(_NEVER), outside[1], outside[2], outside[3]
                    _fill(scratch, PATCH * patch, PATCH * patch + PATCH, values)
        _pool(contrasts[row : row + 2 * POOL_REACH + 1], scratch, tested)
        out = marks[row]
        for cell in range(width):
            lit, unlit = grown[cell] > bright[cell], grown[cell] < dark[cell]
            # Pooling spreads a seed beyond its object, so only one that is similar too will grow.
            passes = ((tested[cell] > bright_seed[cell]) & ~unlit) | ((tested[cell] < dark_seed[cell]) & ~lit)
            kind = _HIGHLIGHT if lit else _SHADOW if unlit else i16(0)
            out[cell] = i16(kind | sure[cell] | (i16(SEED) if passes else i16(0)))
